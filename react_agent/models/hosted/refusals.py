"""Reading a service's refusal, whatever its shape, and knowing what to do about it.

A model's name says nothing reliable about what it accepts, so nothing here goes by vendor.
"""

import re
from contextlib import suppress
from enum import StrEnum
from typing import Any, NamedTuple

from react_agent.models.protocol import estimate_tokens
from react_agent.support.errors import ModelFailure, root_cause
from react_agent.support.secrets import without_parts_of_keys
from react_agent.support.text import clip, json_or_text, one_line

NO_TOOLS = "This model cannot call tools. Use --engine react, or another model."

_WINDOWS = [2**power for power in range(11, 19)]
_COUNTS_AFTER_A_CUT = {*_WINDOWS, *(window // 2 + 2 for window in _WINDOWS)}
_SMALLEST_CUT = 1000  # A lower count comes from a server that counts in some other way.


class Adjustment(StrEnum):
    """A change to our requests that a service turns out to need."""

    RESPONSES = "tools through /v1/responses"
    NO_JSON_SCHEMA = "no response_format"
    NO_USAGE = "no stream_options"
    NO_STREAM = "no streaming"
    NO_STOP = "no stop"
    NO_TEMPERATURE = "no temperature"
    NO_USER_AFTER_TOOL = "reminders inside the tool's message"
    NO_LIMIT = "no max_tokens"
    HIGHER_LIMIT = "a higher max_tokens"
    NO_EXTRAS = "its own fields not sent back"


Adjustments = frozenset[Adjustment]


# The words that call for each, in the order in which they are tried.
_TRIGGERS = {
    Adjustment.NO_JSON_SCHEMA: r"response_format|json_schema|structured outputs?",
    Adjustment.RESPONSES: r"reasoning_effort|/v1/responses",
    Adjustment.NO_USAGE: r"stream_options|include_usage",
    Adjustment.NO_STREAM: r"\bstream(ing)?\b",
    Adjustment.NO_STOP: r"\bstop(_?sequences)?\b",
    Adjustment.NO_TEMPERATURE: r"\btemperature\b",
    Adjustment.NO_LIMIT: r"\bmax_tokens\b",
    Adjustment.NO_USER_AFTER_TOOL: r"message_order|role\W+user\W+after role\W+tool",
    Adjustment.NO_EXTRAS: (
        r"(reasoning|extra_content)\w*\W+(is unsupported|extra input|not allowed)"
    ),
}
_TOOLS_REFUSED = re.compile(r"(?i)(not support|unsupported).{0,40}\b(tool|function)|tool.choice")


class Refusal(NamedTuple):
    """A service's error, in one shape."""

    status: int | None
    words: str
    labels: str  # its `param`, `code` and `type`
    failed_generation: str | None  # a malformed call, which some services refuse to pass on
    came_with_200: bool = False  # The SDK does not retry such an error.

    @property
    def is_transient(self) -> bool:
        status = self.status or 0
        return self.came_with_200 and (status in (408, 429) or status >= 500)

    def adjustment(self, made: Adjustments) -> Adjustment | None:
        if self.status not in (None, 400, 422):
            return None
        for text in (self.labels, self.words):  # A named parameter is the surer sign.
            for adjustment, words in _TRIGGERS.items():
                if adjustment not in made and re.search(words, text, re.IGNORECASE):
                    return adjustment
        return None

    def __str__(self) -> str:
        said = clip(without_parts_of_keys(self.words), 400)
        if self.status == 401:
            return f"The API key was refused. Check OPENAI_API_KEY, or your provider's key. {said}"
        if self.status == 404:
            return f"The model is unknown or retired. Check --model or REACT_AGENT_MODEL. {said}"
        if self.status == 400 and _TOOLS_REFUSED.search(said):
            return f"{NO_TOOLS} {said}"
        if self.status:
            return f"The model's API answered HTTP {self.status}: {said}"
        return f"The model could not answer: {said}"


def read(error: Exception) -> Refusal:
    response = getattr(error, "response", None)
    status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    dicts = (argument for argument in error.args if isinstance(argument, dict))
    body = getattr(error, "body", None) or next(dicts, None)
    if body is None and status:
        with suppress(Exception):  # a streamed response that nobody has read
            body = getattr(response, "text", None)
    fields = _innermost(body)
    metadata = fields.get("metadata")
    inner = _innermost(metadata.get("raw")) if isinstance(metadata, dict) else {}
    said = (part.get(name) for part in (fields, inner) for name in ("message", "detail"))
    words = " ".join(str(text) for text in said if text) or str(body or _with_cause(error))
    code = str(fields.get("code", ""))
    return Refusal(
        status or (int(code) if re.fullmatch(r"[45]\d\d", code) else None),
        one_line(words),
        " ".join(str(fields.get(name) or "") for name in ("param", "code", "type")),
        str(fields.get("failed_generation", "")) if code == "tool_use_failed" else None,
        came_with_200=not status,
    )


def _innermost(body: Any) -> dict[str, Any]:
    """Unwrap an error, which services put in a list, under `error`, or both."""
    for _ in range(5):
        if isinstance(body, str):
            if (data := json_or_text(body)) is body:
                return {"message": body}
            body = data
        elif isinstance(body, list) and body:
            body = body[0]
        elif isinstance(body, dict) and body.get("error") and not body.get("message"):
            body = body["error"]
    return body if isinstance(body, dict) else {}


def _with_cause(error: Exception) -> str:
    cause = root_cause(error)
    return cause if str(error).rstrip(". ") in cause else f"{error} ({cause})"


def check_prompt_was_read(prompt: str, reported_tokens: int) -> None:
    """Raise ModelFailure if the server cut the prompt to fit its context window.

    Ollama does so with a status of 200. The only sign is the count of prompt tokens that it
    reports, which is the window (in older versions) or half the window and two.
    """
    text = " ".join(prompt.split())
    usual = estimate_tokens(text) * 0.9  # Erring low, so that a whole prompt is not taken for cut.
    # No tokenizer is twice as thrifty as usual, unless the text repeats itself.
    is_far_too_few = _SMALLEST_CUT <= reported_tokens < usual / 2 and len(set(text.split())) > 100
    if is_far_too_few or (reported_tokens in _COUNTS_AFTER_A_CUT and reported_tokens < usual):
        raise ModelFailure(
            f"The server cut the prompt to fit its context: it read {reported_tokens:,} of about "
            f"{usual:,.0f} tokens. Raise its context (for Ollama, OLLAMA_CONTEXT_LENGTH), or offer "
            "fewer tools. With REACT_AGENT_CONTEXT set, long observations are shortened to fit."
        )
