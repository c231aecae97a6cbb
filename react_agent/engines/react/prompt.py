"""The text engine's prompt. Asking and dumping both come through here."""

from collections.abc import Sequence

from react_agent.engines.react.keywords import defuse
from react_agent.engines.session import Session
from react_agent.run import Step
from react_agent.support.text import clip

_LONGEST_THOUGHT = 2000


def next_prompt(session: Session, context: int | None = None) -> str:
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
