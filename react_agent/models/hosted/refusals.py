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
_HALF_WINDOWS = [window // 2 + 2 for window in _WINDOWS]
_COUNTS_AFTER_A_CUT = {*_WINDOWS, *_HALF_WINDOWS}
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
        """Return the first adjustment that this error calls for, and that is not yet made."""
        if self.status not in (None, 400, 422):
            return None
        for text in (self.labels, self.words):  # A named parameter is the surer sign.
            for adjustment, pattern in _TRIGGERS.items():
                if adjustment not in made and re.search(pattern, text, re.IGNORECASE):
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
    """Read the exception of any provider's SDK."""
    response = getattr(error, "response", None)
    http_status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    body = _body_of(error)
    if body is None and http_status:
        with suppress(Exception):  # a streamed response that nobody has read
            body = getattr(response, "text", None)
    fields = _innermost(body)
    words = _message_in(fields)
    if not words:
        words = str(body or _with_cause(error))
    code = str(fields.get("code", ""))
    labels = [str(fields.get(name) or "") for name in ("param", "code", "type")]
    failed_generation = None
    if code == "tool_use_failed":
        failed_generation = str(fields.get("failed_generation", ""))
    return Refusal(
        status=http_status or _as_status(code),
        words=one_line(words),
        labels=" ".join(labels),
        failed_generation=failed_generation,
        came_with_200=not http_status,
    )


def _body_of(error: Exception) -> Any:
    if body := getattr(error, "body", None):
        return body
    for argument in error.args:
        if isinstance(argument, dict):
            return argument
    return None


def _message_in(fields: dict[str, Any]) -> str:
    """Return an error's message, followed by that of the service behind it if it is a router's."""
    errors = [fields]
    metadata = fields.get("metadata")
    if isinstance(metadata, dict):
        errors.append(_innermost(metadata.get("raw")))
    texts = []
    for error in errors:
        for name in ("message", "detail"):
            if text := error.get(name):
                texts.append(str(text))
    return " ".join(texts)


def _as_status(code: str) -> int | None:
    """Return an error's code as an HTTP status, if it looks like one."""
    if re.fullmatch(r"[45]\d\d", code):
        return int(code)
    return None


def _innermost(body: Any) -> dict[str, Any]:
    """Unwrap an error, which services put in a list, under `error`, or both."""
    for _ in range(5):
        if isinstance(body, str):
            data = json_or_text(body)
            if data is body:
                return {"message": body}
            body = data
        elif isinstance(body, list) and body:
            body = body[0]
        elif isinstance(body, dict) and body.get("error") and not body.get("message"):
            body = body["error"]
    return body if isinstance(body, dict) else {}


def _with_cause(error: Exception) -> str:
    cause = root_cause(error)
    if str(error).rstrip(". ") in cause:
        return cause
    return f"{error} ({cause})"


def check_prompt_was_read(prompt: str, reported_tokens: int) -> None:
    """Raise ModelFailure if the server cut the prompt to fit its context window.

    Ollama does so with a status of 200. The only sign is the count of prompt tokens that it
    reports, which is the window (in older versions) or half the window and two.
    """
    text = " ".join(prompt.split())
    usual = estimate_tokens(text) * 0.9  # Erring low, so that a whole prompt is not taken for cut.
    # No tokenizer needs only half the usual tokens, unless the text repeats itself.
    is_under_half = _SMALLEST_CUT <= reported_tokens < usual / 2
    is_far_too_few = is_under_half and len(set(text.split())) > 100
    stops_at_a_window = reported_tokens in _COUNTS_AFTER_A_CUT and reported_tokens < usual
    if is_far_too_few or stops_at_a_window:
        raise ModelFailure(
            f"The server cut the prompt to fit its context: it read {reported_tokens:,} of about "
            f"{usual:,.0f} tokens. Raise its context (for Ollama, OLLAMA_CONTEXT_LENGTH), or offer "
            "fewer tools. With REACT_AGENT_CONTEXT set, long observations are shortened to fit."
        )
