"""Noticing that a server cut the prompt to fit its context window.

Ollama does so with a status of 200. The only sign is the count of prompt tokens that it reports,
which is the window (in older versions) or half the window and two.
"""

from react_agent.models.protocol import estimate_tokens
from react_agent.support.errors import ModelFailure

_WINDOWS = [2**power for power in range(11, 19)]
_COUNTS_AFTER_A_CUT = {*_WINDOWS, *(window // 2 + 2 for window in _WINDOWS)}
_SMALLEST_CUT = 1000  # A lower count comes from a server that counts in some other way.


def check_prompt_was_read(prompt: str, reported_tokens: int) -> None:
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
