"""What the editor shows under a description: how its edit moved the scores, on each model."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from react_agent.lab.manifest import StoredVariant
from react_agent.lab.report.data import base_of, row_changes
from react_agent.lab.scoring.comparing import NOTABLE_CHANGE
from react_agent.lab.scoring.figures import ModelFigures
from react_agent.lab.scoring.results import Results
from react_agent.prompting.prompt_set import tool_of


class Move(NamedTuple):
    change: float | None
    broke: int = 0  # Given only where other questions healed, so that the mean hides them.


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[tuple[str, list[Move]]]
    note: str


def moves(results: Results, group: list[StoredVariant], variant: StoredVariant, key: str) -> Table:
    """Compare an edit with its parent and with the baseline: its own tool first, then the rest."""
    bases = {base.wording: base for base in (base_of(variant, group), group[0])}
    changes = [row_changes(results, variant, base) for base in bases.values()]
    groups = results.rows_by_tool()
    scored = results.scores(variant).keys()
    own = scored & groups.get(tool_of(key, groups), ())

    def moves_in(rows: set[str]) -> list[Move]:
        found = []
        for by_row in changes:
            compared = rows & by_row.keys()
            found.append(_move([by_row[row] for row in compared]))
        return found

    own_moves = moves_in(own)
    rows = [
        (f"This tool's questions ({len(own)} scored)", own_moves),
        (f"The other questions ({len(scored - own)} scored)", moves_in(scored - own)),
    ]
    for tool, expecting in groups.items():
        found = moves_in(set(expecting) - own)
        if any(move.broke or (move.change or 0) <= -NOTABLE_CHANGE for move in found):
            rows.append((f"Of those, {tool}", found))
    has_gained = variant.tuned and any((move.change or 0) > 0 for move in own_moves)
    note = "This gain is on questions that you were looking at." if has_gained else ""
    return Table("Points against", list(bases), rows, note)


def sentence_worth(model: ModelFigures, wording: str, key: str) -> Iterator[Table]:
    """Yield a table of what each sentence is worth, if the description has been ablated."""
    worth = {
        each.sentence: each.overall if each.own is None else each.own
        for each in model.sentences
        if (each.whole, each.key) == (wording, key)
    }
    if not worth:
        return
    most = max(worth, key=lambda sentence: worth[sentence] or 0)
    if not all(each.is_complete for each in model.sentences if each.sentence in worth):
        note = "These weights are incomplete, since some questions have not been scored for them."
    elif None in worth.values():
        note = ""
    elif (worth[most] or 0) >= NOTABLE_CHANGE:
        note = f"The sentence that matters most is “{most}”"
    else:
        note = "No one sentence carries this description."
    rows = [(sentence, [Move(value)]) for sentence, value in worth.items()]
    yield Table("Points that each sentence is worth", [""], rows, note)


def _move(changes: list[float]) -> Move:
    has_healed = any(change >= NOTABLE_CHANGE for change in changes)
    broke = sum(change <= -NOTABLE_CHANGE for change in changes)
    mean = fmean(changes) if changes else None
    return Move(mean, broke if has_healed else 0)
