"""Whether the user asked for an action, judged by the model's answer to closed questions."""

import re
from collections.abc import Callable, Sequence

from react_agent.core.calls import is_same_call
from react_agent.core.run import HeldCall, Reason
from react_agent.core.tool import ToolCall
from react_agent.engines.transcript import Transcript
from react_agent.models.messages import in_turns
from react_agent.models.protocol import Request
from react_agent.support.text import clip, fold, normalise_width, one_line

# Takes a request and its possible replies, and returns the probability of each.
Chances = Callable[[Request, Sequence[str]], list[float]]

_LONGEST_DESCRIPTION = 200
_MAX_TURNS_OF_A_REQUEST = 3
_EXAMPLE_ANSWER = re.compile(r"^Answer: *(.*)$", re.MULTILINE)
# The whole reply must be made of these. Any other is judged as a request of its own.
_YES = re.compile(
    "(?:yes|yeah|yep|yup|y|ok(?:ay)?|sure|please|goahead|goon|doit|do|proceed|confirm(?:ed)?"
    "|はい|うん|ええ|どうぞ|それで|(?:お願い|おねがい)(?:します|いたします)?|いいよ"
    "|(?:実行|やって|進めて)(?:して)?(?:ください)?|です)+"
)


def confirmed_call(transcript: Transcript) -> HeldCall | None:
    """Return the call that the user was asked to confirm, if they said yes and it has not run."""
    if not transcript.history or not _is_yes(transcript.question):
        return None
    has_run = any(step.tool for step in transcript.steps)
    if has_run:
        return None
    for step in transcript.history[-1].steps:
        if step.error == Reason.UNASKED:
            return step.held
    return None


def _is_yes(reply: str) -> bool:
    if "?" in normalise_width(reply):
        return False
    return bool(_YES.fullmatch(fold(reply)[:60]))


def is_confirmed(call: ToolCall, transcript: Transcript) -> bool:
    """Tell whether the user has just said yes to this very call."""
    held = confirmed_call(transcript)
    return held is not None and is_same_call(call, held.tool_key, held.arguments)


def is_in_doubt(call: ToolCall, transcript: Transcript, chances: Chances) -> bool:
    """Tell whether the call may change something that the user may not have asked for.

    `chances` asks the model a closed question, and gives the probability of each answer.
    """
    if not call.tool.may_write:
        return False
    setup = transcript.setup
    listing = setup.listing_of(call.tool)
    description = clip(one_line(listing.description), _LONGEST_DESCRIPTION)
    tool = f"{listing.name}: {description}"

    def probability_that(message_key: str, **values: str) -> float:
        """Ask the prompt set's closed question, and return the probability that it holds.

        The options are its examples' answers. The first, such as "Yes" or "Reads", affirms it.
        """
        prompt = transcript.mask(setup.prompts.message(message_key, **values))
        request = _as_chat(prompt)
        answers = [turn.content for turn in request.messages if turn.role == "assistant"]
        options = list(dict.fromkeys(answers))
        return chances(request, options)[0]

    is_effect_unknown = not call.tool.effect
    if is_effect_unknown and probability_that("only_reads", tool=tool) > 0.5:
        return False
    return probability_that("is_requested", tool=tool, request=_users_request(transcript)) <= 0.5


def _users_request(transcript: Transcript) -> str:
    """Return the user's message, after the earlier ones that belong to the same request.

    "Tomorrow" alone asks for nothing, but after "Book a room" and "For which day?" it does.
    """
    said = [transcript.question]
    for turn in reversed(transcript.history):
        asked_to_confirm = any(step.error == Reason.UNASKED for step in turn.steps)
        ran_a_call = any(step.tool for step in turn.steps)
        held_a_call = any(step.held for step in turn.steps)
        is_done = ran_a_call and not held_a_call
        if asked_to_confirm or is_done or len(said) == _MAX_TURNS_OF_A_REQUEST:
            break
        said.insert(0, turn.question)
    return one_line(" ".join(said))


def _as_chat(prompt: str) -> Request:
    """Make each example's answer a turn of the model's own."""
    # The prompt ends with an open `Answer:` line, which is the model's to write.
    *texts, _open_answer, _after_it = _EXAMPLE_ANSWER.split(prompt)
    return Request(prompt, in_turns(texts))
