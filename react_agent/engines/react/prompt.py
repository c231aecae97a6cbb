"""The text engine's prompt. Asking and dumping both come through here."""

import re
from collections.abc import Sequence

from react_agent.core.model import Request
from react_agent.core.run import Step
from react_agent.engines.react.keywords import defuse
from react_agent.engines.session import Session
from react_agent.support.text import clip

STOP = ("\nObservation:",)
_LONGEST_THOUGHT = 2000
# No outside text can begin a line so, as it is defused.
_REPLY = re.compile(r"^(Thought:.*(?:\n(?!Observation:|\n).*)*)", re.MULTILINE)


def next_request(session: Session, context: int | None = None) -> Request:
    prompt = _prompt(session, context)
    has_examples = session.setup.prompts.content.get("has_examples", False)
    return Request(prompt, session.deadline, STOP, turns=_turns(prompt, has_examples))


def _turns(prompt: str, has_examples: bool) -> list[str]:
    """Without examples, the lines above the question only describe the format: one turn."""
    start = 0 if has_examples else max(prompt.rfind("\nQuestion:"), 0)
    first, *rest = _REPLY.split(prompt[start:])
    turns = [text.strip() for text in (prompt[:start] + first, *rest)]
    return turns[:-1] if rest and not turns[-1] else [*turns, ""]


def _prompt(session: Session, context: int | None) -> str:
    prompts = session.setup.prompts
    question = defuse(session.question)
    if session.history:
        turns = [(defuse(run.question), defuse(run.answer or "")) for run in session.history]
        question = prompts.message("conversation", turns=turns, question=question)

    def render(steps: Sequence[Step]) -> str:
        # Rebuilt from the parsed steps, so nothing that the model invented comes back.
        scratchpad = "".join(
            prompts.message(
                "step",
                thought=defuse(clip(step.thought, _LONGEST_THOUGHT)),
                tool=step.tool,
                input=defuse(step.input or ""),
                observation=defuse(step.observation or ""),
            )
            for step in steps
        )
        if session.limit_reached:
            scratchpad += prompts.message("last_call")
        return prompts.prompt(session.setup.listings, question, scratchpad)

    return session.fit(render, context)
