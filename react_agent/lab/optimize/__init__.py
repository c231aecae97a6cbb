"""Improving descriptions, and testing the gain on questions that the search never saw."""

import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from react_agent.agent.runner import Runner
from react_agent.batch.journal import open_journal
from react_agent.batch.questions import Question
from react_agent.lab import experiment
from react_agent.lab import folder as files
from react_agent.lab.labels import label_of, unit
from react_agent.lab.optimize.budget import Budget
from react_agent.lab.optimize.rewriter import Rewriter
from react_agent.lab.optimize.search import MINIBATCH, Search
from react_agent.lab.power import fewest_changes
from react_agent.lab.spec import Spec, Variant, descriptions_in
from react_agent.prompting.writing import editable_copy
from react_agent.support.errors import UsageError
from react_agent.support.files import replacing
from react_agent.support.progress import Progress
from react_agent.support.text import difference, to_json

BEST = "best.toml"
CHANGES = "changes.diff"
SEARCH = "search"
TEST_QUESTIONS = "test-questions.jsonl"
# A third is for the test, which needs this many to show any gain.
FEWEST_QUESTIONS = 3 * fewest_changes()


class Outcome(NamedTuple):
    changes: str  # empty if nothing was better
    calls: int


def optimize(
    spec: Spec, folder: Path, calls: int, rewriter: str | None, progress: Progress
) -> Outcome:
    start = spec.variants[0]
    train, choose, test = _split(spec)
    budget = Budget(
        calls,
        1 if start.options.first_call else start.options.max_steps + 1,
        2 * len(test) * spec.repeats,
    )
    if calls < (needed := budget.least(2 * (len(choose) + MINIBATCH))):
        raise UsageError(
            f"--budget {calls} is too small for these questions. Give at least {needed}."
        )
    if (folder / files.MANIFEST).exists() and not (folder / SEARCH).exists():
        raise UsageError(f"{folder} holds another experiment. Choose another --out.")
    experiment.check(replace(spec, variants=[start]), folder)
    runner = Runner(start.options)
    before = _improvable(runner, spec.questions)
    with open_journal(folder / SEARCH / files.RUNS) as journal:
        writer = Rewriter(runner, rewriter, folder / SEARCH, budget)
        best = Search(spec, folder / SEARCH, journal, budget, writer, progress).best(
            before, train, choose
        )

    changed = {key: text for key, text in best.items() if text != before[key]}
    changes = "\n".join(_differences(before, changed))
    options = replace(start.options, descriptions={**(start.options.descriptions or {}), **changed})
    prompts = runner.setup.prompts.with_descriptions(best, list(runner.names))
    rows = (to_json({"question": text, **meta}) + "\n" for text, meta in test)
    for name, text in (
        (BEST, editable_copy(prompts)),
        (CHANGES, changes),
        (TEST_QUESTIONS, "".join(rows)),
    ):
        with replacing(folder / name) as file:
            file.write(text.encode())
    variants = [Variant("start", start.options), Variant("best", options)]
    final = replace(spec, questions=test, questions_path=folder / TEST_QUESTIONS, variants=variants)
    experiment.run_spec(
        final, folder, lambda *_: progress(budget.spent, calls), admit=budget.admit_to_test
    )
    return Outcome(changes, budget.spent)


def _split(spec: Spec) -> tuple[list[Question], list[Question], list[Question]]:
    """For the rewriter, for choosing the best, and for the test; each tool in all three."""
    rows = list({unit(*question): question for question in spec.questions}.values())
    if len(rows) < FEWEST_QUESTIONS:
        raise UsageError(
            f"Optimising needs at least {FEWEST_QUESTIONS} different questions, not {len(rows)}."
        )
    random.Random(spec.seed).shuffle(rows)
    rows.sort(key=lambda row: label_of(row.meta).tool or "")
    return rows[1::3], rows[2::3], rows[::3]


def _improvable(runner: Runner, questions: list[Question]) -> dict[str, str]:
    found = {
        key: min(texts)
        for key, texts in descriptions_in(runner, questions).items()
        if len(texts) == 1
    }
    if not found:
        raise UsageError("No description is the same in all the rows that have its tool.")
    return found


def _differences(before: dict[str, str], changed: dict[str, str]) -> Iterator[str]:
    for key, text in changed.items():
        yield difference(before[key], text, f"{key} (start)", f"{key} (best)") + "\n"
