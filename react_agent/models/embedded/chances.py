"""The probability of each of several replies, read from a model's next-token probabilities."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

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
            option = options[member]
            token = option[depth] if depth < len(option) else None
            branches[token].append(member)
        all_end_here = list(branches) == [None]
        if len(members) == 1 or weight < _NEGLIGIBLE or all_end_here:
            for member in members:
                chances[member] = weight / len(members)
            return
        if len(branches) > 1:
            written = options[members[0]][:depth]
            shares = _shares_at_fork(branches, next_tokens(written))
        else:
            shares = dict.fromkeys(branches, 1.0)
        total = sum(shares.values())
        for token, group in branches.items():
            branch_weight = weight * shares[token] / total
            walk(group, depth + 1, branch_weight)

    every_option = list(range(len(options)))
    walk(every_option, depth=0, weight=1.0)
    return chances


def _shares_at_fork(
    branches: Collection[int | None], listed: Mapping[int, float]
) -> dict[int | None, float]:
    """Return each branch's probability. None, the end of an option, gets what the others leave."""
    shares: dict[int | None, float] = {}
    for token in branches:
        if token is not None:
            shares[token] = listed.get(token, 0) + _FLOOR
    if None in branches:
        left = 1 - sum(shares.values())
        shares[None] = max(left, _FLOOR)
    return shares
