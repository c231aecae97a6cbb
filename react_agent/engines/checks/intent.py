"""Whether the user asked for an action, judged by the model's answer to closed questions."""

import re
from collections.abc import Callable, Sequence

from react_agent.core.calls import is_same_call
from react_agent.core.run import HeldCall, Reason
from react_agent.core.tool import ToolCall
from react_agent.engines.transcript import Transcript
from react_agent.models.messages import in_turns
from react_agent.models.protocol import Request
from react_agent.support.text import clip, fold, narrow, one_line

# Given a request and its possible replies, this returns the probability of each.
Chances = Callable[[Request, Sequence[str]], list[float]]

_LONGEST_DESCRIPTION = 200
_EXAMPLE_ANSWER = re.compile(r"^Answer: *(.*)$", re.MULTILINE)
# The whole reply must be made of these. Any other is judged as a request of its own.
_YES = re.compile(
    "(?:yes|yeah|yep|yup|y|ok(?:ay)?|sure|please|goahead|goon|doit|do|proceed|confirm(?:ed)?"
    "|はい|うん|ええ|どうぞ|それで|(?:お願い|おねがい)(?:します|いたします)?|いいよ"
    "|(?:実行|やって|進めて)(?:して)?(?:ください)?|です)+"
)


def confirmed_call(transcript: Transcript) -> HeldCall | None:
    """Return the call that we asked about last turn, if the user said yes and it has yet to run."""
    last_turn = transcript.history[-1].steps if transcript.history else []
    asked_about = next((step.held for step in last_turn if step.error == Reason.UNASKED), None)
    has_run = any(step.tool for step in transcript.steps)
    reply = transcript.question
    is_yes = _YES.fullmatch(fold(reply)[:60]) and "?" not in narrow(reply)
    return asked_about if is_yes and not has_run else None


def is_confirmed(call: ToolCall, transcript: Transcript) -> bool:
    held = confirmed_call(transcript)
    return held is not None and is_same_call(call, held.tool_key, held.arguments)


def is_in_doubt(call: ToolCall, transcript: Transcript, chances: Chances) -> bool:
    """Tell whether the call may change something that the user may not have asked for."""
    setup = transcript.setup
    listing = setup.listing_of(call.tool)
    tool = f"{listing.name}: {clip(one_line(listing.description), _LONGEST_DESCRIPTION)}"

    def chance(key: str, **values: str) -> float:
        request = _request(transcript.mask(setup.prompts.message(key, **values)))
        answers = (turn.content for turn in request.messages if turn.role == "assistant")
        return chances(request, list(dict.fromkeys(answers)))[0]

    if not call.tool.may_write or (not call.tool.effect and chance("only_reads", tool=tool) > 0.5):
        return False
    return chance("is_requested", tool=tool, request=_request_of(transcript)) <= 0.5


def _request_of(transcript: Transcript) -> str:
    """Return what the user wants. An answer to a question about a value continues a request."""
    said = [transcript.question]
    for turn in reversed(transcript.history):
        was_asked = any(step.error == Reason.UNASKED for step in turn.steps)
        is_done = any(s.tool for s in turn.steps) and not any(s.held for s in turn.steps)
        if was_asked or is_done or len(said) == 3:
            break
        said.insert(0, turn.question)
    return one_line(" ".join(said))


def _request(prompt: str) -> Request:
    """Make each example's answer a turn of the model's own."""
    *texts, _, _ = _EXAMPLE_ANSWER.split(prompt)
    return Request(prompt, in_turns(texts))
