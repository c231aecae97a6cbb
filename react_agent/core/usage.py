"""What a run, or one reply of a model, has cost."""

from dataclasses import dataclass


@dataclass
class Usage:
    """Calls, tokens and time. The input counts cached tokens, and the output counts reasoning."""

    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    total_tokens: int = 0
    cache_read_tokens: int = 0
    reasoning_tokens: int = 0
    tool_calls: int = 0

    def __post_init__(self) -> None:
        self.total_tokens = self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        sums = {name: value + getattr(other, name) for name, value in vars(self).items()}
        return Usage(**sums)
