"""The probability of each of several replies, read from a model's next-token probabilities."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

Tokens = tuple[int, ...]
# Given the tokens written so far, return the probability of each likely next token.
NextTokens = Callable[[Tokens], Mapping[int, float]]

_FLOOR = 1e-9  # The probability of a token that is too unlikely to be listed.
_NEGLIGIBLE = 1e-3  # A branch this light is split evenly, which saves a model call.


def option_chances(options: Sequence[Tokens], next_tokens: NextTokens) -> list[float]:
    """Walk the trie of the options' tokens, asking the model only where it forks.

    The chances sum to 1. One option may be the start of another, as `git_diff` is of
    `git_diff_staged`, so the end of an option is a branch too.
    """
    chances = [0.0] * len(options)

    def walk(members: list[int], depth: int, weight: float) -> None:
        branches: dict[int | None, list[int]] = defaultdict(list)
        for member in members:
            token = options[member][depth] if depth < len(options[member]) else None
            branches[token].append(member)
        if len(members) == 1 or weight < _NEGLIGIBLE or list(branches) == [None]:
            for member in members:
                chances[member] = weight / len(members)
            return
        shares: dict[int | None, float] = dict.fromkeys(branches, 1.0)
        if len(branches) > 1:
            listed = next_tokens(options[members[0]][:depth])
            tokens = (token for token in branches if token is not None)
            shares = {token: listed.get(token, 0) + _FLOOR for token in tokens}
            if None in branches:
                shares[None] = max(1 - sum(shares.values()), _FLOOR)
        for token, group in branches.items():
            walk(group, depth + 1, weight * shares[token] / sum(shares.values()))

    walk(list(range(len(options))), 0, 1.0)
    return chances
