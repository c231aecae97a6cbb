"""Whether a reply is whole. Only an ending that is known to mean so counts."""

from collections.abc import Mapping
from typing import Any

_WHERE = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_WHOLE = {
    *("stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed"),
    *("tool_calls", "tool_call", "tool_use", "function_call"),
}


def unfinished(about: Mapping[str, Any], *, must_say: bool) -> str | None:
    """Why the reply is not whole, if it is not. A kind of model that never says is believed."""
    ending = next((about[name] for name in _WHERE if about.get(name)), None)
    if ending is None:
        return "no ending given" if must_say else None
    return None if str(ending).lower().rpartition(".")[2] in _WHOLE else str(ending)
