"""Improving descriptions, and testing the gain on questions that the search never saw."""

import random
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from react_agent.batch.journal import open_journal
from react_agent.batch.questions import Question
from react_agent.lab import folder as files
from react_agent.lab import spec_file
from react_agent.lab.optimize.budget import Budget
from react_agent.lab.optimize.output import SEARCH, write_changes
from react_agent.lab.optimize.rewriter import Rewriter
from react_agent.lab.optimize.search import MINIBATCH, Search
from react_agent.lab.question_files import write_questions
from react_agent.lab.running import check_folder, run_spec, with_saved_defaults
from react_agent.lab.scoring.labels import label_of, row_id
from react_agent.lab.scoring.power import fewest_changes
from react_agent.lab.scoring.results import score_folder
from react_agent.lab.spec import Spec
from react_agent.lab.variants import Variant, descriptions_in
from react_agent.models.protocol import estimate_tokens
from react_agent.prompting.prompt_set import tool_of
from react_agent.support.errors import UsageError
from react_agent.support.files import write_json
from react_agent.support.output import make_folder
from react_agent.support.progress import Progress

TEST_QUESTIONS = "test-questions.jsonl"
# A third of the questions are for the test, which needs this many to show any gain.
FEWEST_QUESTIONS = 3 * fewest_changes()


class Optimization(NamedTuple):
    diff: str  # This is empty if the start is kept.
    calls: int
    left_alone: list[str]


def optimize(
    spec: Spec, folder: Path, calls: int, rewriter: str | None, progress: Progress
) -> Optimization:
    check_folder(folder)
    if (folder / files.MANIFEST).exists() and not (folder / SEARCH).exists():
        raise UsageError(f"{folder} holds another experiment. Choose another --out.")
    spec = with_saved_defaults(
        replace(spec, variants=[replace(spec.variants[0], name="start")]), folder
    )
    (start,) = spec.variants
    train, choose, test = _split(spec)
    calls_a_run = 1 if start.parts.setup.first_call else start.parts.options.max_steps + 1
    budget = Budget(calls, calls_a_run, 2 * len(test) * spec.runs_a_question)
    if calls < (needed := budget.least(2 * (len(choose) + MINIBATCH))):
        raise UsageError(
            f"--budget {calls} is too small for these questions. Give at least {needed}."
        )
    start.parts.check()
    before, left_alone = _rewritable(start, spec.questions)
    make_folder(folder, spec.questions_path)
    with open_journal(folder / SEARCH / files.RUNS) as journal:
        writer = Rewriter(start.parts, rewriter, folder / SEARCH, budget)
        best = Search(spec, journal, budget, writer, progress).best(before, train, choose)
    changed = {key: text for key, text in best.items() if text != before[key]}

    write_questions(folder / TEST_QUESTIONS, test)
    rewritten = replace(start, name="best", parts=start.parts.with_descriptions(changed))
    final = replace(
        spec,
        questions=test,
        questions_path=folder / TEST_QUESTIONS,
        variants=[start, rewritten],
        is_audit=False,
        path=_write_test_spec(spec, folder, changed),
    )
    run_spec(final, folder, lambda *_: progress(budget.spent, calls), admit=budget.admit_to_test)
    results = score_folder(folder, spec.scorer)
    was, now = results.scores("start"), results.scores("best")
    is_worse = fmean([now[row] - was[row] for row in was if row in now] or [0]) < 0
    added = sum(estimate_tokens(text) - estimate_tokens(before[k]) for k, text in changed.items())
    about = {"changed": list(changed), "kept_start": is_worse, "tokens_added": added}
    write_json(folder / files.MANIFEST, results.manifest | {"optimizer": about})
    diff = write_changes(folder, start.parts, before, {} if is_worse else changed)
    return Optimization(diff, budget.spent, left_alone)


def _split(spec: Spec) -> tuple[list[Question], list[Question], list[Question]]:
    """Split the questions for the rewriter, the choice and the test. Each has every tool."""
    rows = list({row_id(*question): question for question in spec.questions}.values())
    if len(rows) < FEWEST_QUESTIONS:
        raise UsageError(
            f"Optimising needs at least {FEWEST_QUESTIONS} different questions, not {len(rows)}."
        )
    random.Random(spec.seed).shuffle(rows)
    rows.sort(key=lambda row: label_of(row.meta).tools)
    return rows[1::3], rows[2::3], rows[::3]


def _rewritable(start: Variant, questions: list[Question]) -> tuple[dict[str, str], list[str]]:
    """Return the descriptions that may change, and the tools that no question expects.

    Nothing tells the rewriter what such a tool is for, so it could only describe it falsely.
    """
    texts = descriptions_in(start.parts, questions)
    tools = [key for key in texts if key.rpartition("/")[0] not in texts]
    expected = {tool for _, meta in questions for tool in label_of(meta).tools}
    names = start.parts.setup.names
    left_alone = [tool for tool in tools if expected and not {tool, names.get(tool)} & expected]
    found = {
        key: min(versions)
        for key, versions in texts.items()
        if len(versions) == 1 and tool_of(key, tools) not in left_alone
    }
    if not found:
        raise UsageError("No expected tool has the same description in all the rows that have it.")
    return found, left_alone


def _write_test_spec(spec: Spec, folder: Path, changed: dict[str, str]) -> Path | None:
    """Write the test as a spec, so that the workbench can open this folder."""
    if (
        not spec.path
        or not spec_file.is_ours(path := folder / files.SPEC)
        or path.resolve() == spec.path.resolve()
    ):
        return None
    tables = spec_file.read_tables(spec.path)
    start = (tables["variant"] or [{}])[0]
    for table in (tables, tables["base"], start):
        table.pop("ablate", None)
    best = start | {"name": "best", "descriptions": start.get("descriptions", {}) | changed}
    own = {"questions": folder / TEST_QUESTIONS, "audit": False}
    spec_file.write_tables(path, tables | own | {"variant": [start | {"name": "start"}, best]})
    return path
