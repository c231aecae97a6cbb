"""Packing dialogues into one sequence, in which their common prompt is read only once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import torch

SHARED = 0  # The owner of the tokens that every dialogue begins with.


class Token(NamedTuple):
    """A token of a dialogue, and whether the model learns to write it."""

    id: int
    is_learnt: bool


class Block(NamedTuple):
    """The places of one owner's tokens, those that they may see, and which sees which."""

    own: torch.Tensor
    visible: torch.Tensor
    mask: torch.Tensor


@dataclass(frozen=True)
class Pack:
    """A shared prefix, and then the rest of each dialogue. Each tensor has a value for a token."""

    ids: torch.Tensor
    positions: torch.Tensor  # Each dialogue counts on from the prefix.
    owners: torch.Tensor
    is_learnt: torch.Tensor

    def attention_blocks(self) -> list[Block]:
        """Let each token see the prefix and its own dialogue, up to itself."""
        blocks = []
        for owner in self.owners.unique():
            is_own = self.owners == owner
            own = is_own.nonzero().flatten()
            visible = (is_own | (self.owners == SHARED)).nonzero().flatten()
            blocks.append(Block(own, visible, mask=own[:, None] >= visible))
        return blocks

    def to(self, device: torch.device) -> "Pack":
        return Pack(*(tensor.to(device) for tensor in vars(self).values()))


def pack(dialogues: Sequence[Sequence[Token]]) -> Pack:
    shared = _prefix_length(dialogues)
    rows = []
    for position, token in enumerate(dialogues[0][:shared]):
        rows.append((token.id, position, SHARED, False))
    for owner, tokens in enumerate(dialogues, SHARED + 1):
        for position, token in enumerate(tokens[shared:], shared):
            rows.append((token.id, position, owner, token.is_learnt))
    return Pack(*(torch.tensor(column) for column in zip(*rows, strict=True)))


def packs_within(limit: int, dialogues: Sequence[Sequence[Token]]) -> list[Pack]:
    """Pack the dialogues, and halve them until each pack is this short, so that memory suffices."""
    whole = pack(dialogues)
    if len(whole.ids) <= limit or len(dialogues) == 1:
        return [whole]
    middle = len(dialogues) // 2
    return packs_within(limit, dialogues[:middle]) + packs_within(limit, dialogues[middle:])


def _prefix_length(dialogues: Sequence[Sequence[Token]]) -> int:
    def is_shared(column: tuple[Token, ...]) -> bool:
        return len(set(column)) == 1 and not column[0].is_learnt

    common = list(takewhile(is_shared, zip(*dialogues, strict=False)))
    # A token is predicted from the one before it in the pack, so that must be its dialogue's own.
    return max(len(common) - 1, 0)
