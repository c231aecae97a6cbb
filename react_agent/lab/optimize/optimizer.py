"""Rewriting each weak description once, and testing each rewrite on unseen questions."""

import random
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from react_agent.batch.questions import Question
from react_agent.lab import folder as files
from react_agent.lab import spec_file
from react_agent.lab.kept_prompts import with_kept_prompts
from react_agent.lab.labels import label_of, row_id
from react_agent.lab.manifest import Rewrites
from react_agent.lab.optimize.output import SEARCH, write_changes
from react_agent.lab.optimize.rewriter import Budget, Rewriter, Trace, feedback_on, weak_keys
from react_agent.lab.optimize.trials import (
    START,
    Wordings,
    choose_best,
    run_within_budget,
    with_wordings,
    wordings_to_test,
)
from react_agent.lab.question_files import write_questions
from react_agent.lab.report.page import write_report
from react_agent.lab.running import check_folder, run_spec
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import approves, score_folder
from react_agent.lab.scoring.score import score
from react_agent.lab.scoring.verdict import BEST
from react_agent.lab.spec import Spec
from react_agent.lab.variants import Variant, descriptions_in
from react_agent.models.protocol import estimate_tokens
from react_agent.prompting.prompt_set import tool_of
from react_agent.support.errors import UsageError, warn
from react_agent.support.progress import Progress

FEWEST_QUESTIONS = 18
TEST_QUESTIONS = "test-questions.jsonl"
_MOST_REWRITES = 5
_QUESTIONS_TO_DECIDE = 12  # For each rewritten tool. It takes six that change to show anything.
_USUAL_CALLS = 3


class Optimization(NamedTuple):
    diff: str  # Empty if the start is kept.
    calls: int
    left_alone: list[str]


def optimize(
    spec: Spec, folder: Path, calls: int, rewriter: str | None, progress: Progress
) -> Optimization:
    """Rewrite the weak descriptions from half of the questions, and test them on the rest."""
    check_folder(folder)
    if (folder / files.MANIFEST).exists() and not (folder / SEARCH).exists():
        raise UsageError(f"{folder} holds another experiment. Choose another --out.")
    starts = [replace(variant, wording="start") for variant in spec.baselines]
    spec = replace(spec, variants=starts, doubtful=[])
    spec = with_kept_prompts(spec, folder)
    agent = spec.variants[0].agent
    train, test = _split(spec)

    most_calls_a_run = 1 if agent.setup.first_call else agent.options.max_steps + 1
    # The calls that one wording takes for one question, on all the models.
    calls_to_train = min(most_calls_a_run, _USUAL_CALLS) * len(starts)
    calls_to_test = spec.runs_a_question * calls_to_train
    calls_a_wording = len(test) * calls_to_test
    needed = len(train) * calls_to_train + _MOST_REWRITES + 2 * calls_a_wording
    if calls < needed:
        raise UsageError(
            f"--budget {calls} is too small for these questions. Give at least {needed}."
        )
    for start in spec.variants:
        start.agent.check()
    before, left_alone = _rewritable(spec.variants[0], spec.questions)
    budget = Budget(calls, most_calls_a_run, progress)
    files.make_folder(folder, spec.questions_path)

    traces = _training_traces(spec, train, folder / SEARCH, budget)
    writer = Rewriter(agent, rewriter, folder / SEARCH, budget)
    rewrites = _rewrite_weakest(writer, before, traces)
    rewrites = _affordable(rewrites, budget, calls_a_wording)
    if spec.is_audit:
        # Only an audit's questions can be written anew: they expect a tool, and nothing more.
        test = _with_more_questions(test, list(rewrites), spec, writer, budget, calls_to_test)

    test_path = folder / TEST_QUESTIONS
    write_questions(test_path, test)
    spec = replace(spec, questions=test, questions_path=test_path)
    best = _test_rewrites(rewrites, before, spec, folder, budget)
    diff = write_changes(folder, agent, before, best)
    return Optimization(diff, budget.spent, left_alone)


def _training_traces(
    spec: Spec, train: list[Question], folder: Path, budget: Budget
) -> list[list[Trace]]:
    """Run and score each training question once. Return a list of traces for each model."""
    training = replace(spec, questions=train, repeats=1, both_orders=False)
    by_model: dict[str, list[Trace]] = {}
    for variant, run in run_within_budget(training, folder, budget):
        approved = approves(spec.scorer, run, run.meta) if spec.scorer else 1
        scored = score(run, label_of(run.meta), approved=approved)
        traces = by_model.setdefault(variant.agent.model_name, [])
        traces.append(Trace(run, scored))
    return list(by_model.values())


def _rewrite_weakest(
    writer: Rewriter, before: dict[str, str], traces: list[list[Trace]]
) -> dict[str, str]:
    """Return the new texts of the weakest descriptions, worst first."""
    weak = weak_keys(before, traces)
    rewrites = {}
    for key in list(weak)[:_MOST_REWRITES]:
        feedback = feedback_on(key, before, weak[key])
        text = writer.rewrite(key, feedback)
        if text != before[key]:
            rewrites[key] = text
    return rewrites


def _affordable(rewrites: dict[str, str], budget: Budget, calls_a_wording: int) -> dict[str, str]:
    """Drop the last rewrites until the budget can test the rest. The first is always kept."""
    most_wordings = budget.left // calls_a_wording
    kept = dict(rewrites)
    while len(kept) > 1 and wordings_to_test(len(kept)) > most_wordings:
        key, _ = kept.popitem()
        warn(f"--budget {budget.calls} leaves no room to test the rewrite of {key}.")
    return kept


def _with_more_questions(
    test: list[Question],
    keys: list[str],
    spec: Spec,
    writer: Rewriter,
    budget: Budget,
    calls_to_test: int,
) -> list[Question]:
    """Add test questions for each rewritten tool, as far as the budget can run them."""
    test = list(test)
    calls_a_question = wordings_to_test(len(keys)) * calls_to_test
    for done, key in enumerate(keys):
        examples = [text for text, meta in spec.questions if label_of(meta).tools == (key,)]
        in_the_test = [text for text, _ in test if text in examples]
        wanted = _QUESTIONS_TO_DECIDE - len(in_the_test)

        calls_left = budget.left - len(keys)  # Writing takes a call for each tool.
        room = calls_left // calls_a_question - len(test)
        share = room // (len(keys) - done)
        count = min(share, wanted)
        if not examples or count <= 0:
            continue

        known = {text for text, _ in (*spec.questions, *test)}
        meta = {"expect_tool": key, "origin": "model-labelled: written to test a rewrite"}
        for text in writer.more_questions(examples, count):
            if text not in known:
                test.append(Question(text, meta))
    return test


def _test_rewrites(
    rewrites: dict[str, str], before: dict[str, str], spec: Spec, folder: Path, budget: Budget
) -> dict[str, str]:
    """Test the rewrites and write the report. Return the texts to adopt, which may be none."""
    wordings = choose_best(rewrites, spec, folder, budget)
    path = _write_test_spec(spec, folder, wordings)
    trial = with_wordings(spec, wordings)
    run_spec(replace(trial, path=path), folder)

    best = wordings.get(BEST, {})
    tokens_added = 0
    for key, text in best.items():
        tokens_added += estimate_tokens(text) - estimate_tokens(before[key])
    rejected = [key for key in rewrites if key not in best]
    manifest = files.read_manifest(folder)
    manifest.optimizer = Rewrites(changed=list(best), tokens_added=tokens_added, rejected=rejected)
    files.write_manifest(folder, manifest)

    results = score_folder(folder, spec.scorer)
    summary = write_report(folder, results, Gate())
    return best if summary.advice.winner == BEST else {}


def _split(spec: Spec) -> tuple[list[Question], list[Question]]:
    """Split the questions between the rewriter and the test, so that each has every tool."""
    distinct = {row_id(row.text, row.meta): row for row in spec.questions}
    rows = list(distinct.values())
    if len(rows) < FEWEST_QUESTIONS:
        raise UsageError(
            f"Optimising needs at least {FEWEST_QUESTIONS} different questions, not {len(rows)}."
        )
    random.Random(spec.seed).shuffle(rows)
    rows.sort(key=lambda row: label_of(row.meta).tools)
    train = rows[::2]
    test = rows[1::2]
    return train, test


def _rewritable(start: Variant, questions: list[Question]) -> tuple[dict[str, str], list[str]]:
    """Return the descriptions that may change, and the tools that no question expects.

    Nothing tells the rewriter what such a tool is for, so it could only describe it falsely.
    """
    descriptions = descriptions_in(start.agent, questions)
    # An argument's key is that of its parent, a slash and its own name.
    tools = [key for key in descriptions if key.rpartition("/")[0] not in descriptions]
    left_alone = _never_expected(tools, start, questions)
    rewritable = {}
    for key, texts in descriptions.items():
        is_same_in_all_rows = len(texts) == 1
        if is_same_in_all_rows and tool_of(key, tools) not in left_alone:
            rewritable[key] = min(texts)
    if not rewritable:
        raise UsageError("No expected tool has the same description in all the rows that have it.")
    return rewritable, left_alone


def _never_expected(tools: list[str], start: Variant, questions: list[Question]) -> list[str]:
    """Return the tools that no label names, or none if the labels name no tool at all."""
    expected: set[str] = set()
    for _, meta in questions:
        expected.update(label_of(meta).tools)
    if not expected:
        return []
    names = start.agent.setup.names
    return [tool for tool in tools if expected.isdisjoint([tool, names.get(tool)])]


def _write_test_spec(spec: Spec, folder: Path, wordings: Wordings) -> Path | None:
    """Write the test as a spec, so that the workbench can open this folder."""
    path = folder / files.SPEC
    if not spec.path or not spec_file.is_ours(path):
        return None
    if path.resolve() == spec.path.resolve():
        return None

    tables = spec_file.read_tables(spec.path)
    start = tables["variant"][0] if tables["variant"] else {}
    for table in (tables, tables["base"], start):
        table.pop("ablate", None)
    variants = []
    for name, texts in (START | wordings).items():
        descriptions = start.get("descriptions", {}) | texts
        variants.append(start | {"name": name, "descriptions": descriptions})

    tables.pop("questions_from", None)
    tables["questions"] = folder / TEST_QUESTIONS
    tables["variant"] = variants
    spec_file.write_tables(path, tables)
    return path
