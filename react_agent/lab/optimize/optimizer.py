"""Rewriting each weak description once, and testing each rewrite on unseen questions."""

import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from react_agent.batch.jobs import still_to_run
from react_agent.batch.journal import open_journal
from react_agent.batch.questions import Question
from react_agent.core.run import Run
from react_agent.lab import folder as files
from react_agent.lab import spec_file
from react_agent.lab.kept_prompts import with_kept_prompts
from react_agent.lab.labels import label_of, row_id
from react_agent.lab.manifest import Rewrites
from react_agent.lab.optimize.output import SEARCH, write_changes
from react_agent.lab.optimize.rewriter import Budget, Rewriter, Trace, feedback_on, weak_keys
from react_agent.lab.question_files import write_questions
from react_agent.lab.report.page import write_report
from react_agent.lab.running import check_folder, plan_of, run_frozen, run_spec
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import Results, approves, score_folder
from react_agent.lab.scoring.score import score
from react_agent.lab.scoring.summary import summarise
from react_agent.lab.scoring.verdict import BEST, is_a_gain
from react_agent.lab.spec import Spec
from react_agent.lab.variants import Variant, descriptions_in
from react_agent.models.protocol import estimate_tokens
from react_agent.prompting.prompt_set import tool_of
from react_agent.support.errors import Outage, UsageError, warn
from react_agent.support.progress import Progress

FEWEST_QUESTIONS = 18
TEST_QUESTIONS = "test-questions.jsonl"
_MOST_REWRITES = 5
_QUESTIONS_TO_DECIDE = 12  # For each rewritten tool. It takes six that change to show anything.
_USUAL_CALLS = 3
_TOGETHER = "the winners together"

Wordings = dict[str, dict[str, str]]  # The changed descriptions of each variant, by its name.
_START: Wordings = {"start": {}}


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
    starts = [replace(variant, wording="start") for variant in spec.baselines]
    spec = with_kept_prompts(replace(spec, variants=starts, doubtful=[]), folder)
    first, (train, test) = spec.variants[0].agent, _split(spec)
    most = 1 if first.setup.first_call else first.options.max_steps + 1
    a_run = min(most, _USUAL_CALLS) * len(starts)
    a_test = spec.runs_a_question * a_run  # The calls that one wording takes for one question.
    if calls < (needed := len(train) * a_run + _MOST_REWRITES + 2 * len(test) * a_test):
        raise UsageError(
            f"--budget {calls} is too small for these questions. Give at least {needed}."
        )
    for start in spec.variants:
        start.agent.check()
    before, left_alone = _rewritable(spec.variants[0], spec.questions)
    budget = Budget(calls, most, progress)
    files.make_folder(folder, spec.questions_path)

    training = replace(spec, questions=train, repeats=1, both_orders=False)
    traces: dict[str, list[Trace]] = {}
    for variant, run in _run(training, folder / SEARCH, budget):
        approved = approves(spec.scorer, run, run.meta) if spec.scorer else 1
        trace = Trace(run, score(run, label_of(run.meta), approved=approved))
        traces.setdefault(variant.agent.model_name, []).append(trace)
    writer = Rewriter(first, rewriter, folder / SEARCH, budget)
    weak = list(weak_keys(before, list(traces.values())).items())[:_MOST_REWRITES]
    texts = {key: writer.rewrite(key, feedback_on(key, before, own)) for key, own in weak}
    keys = [key for key in texts if texts[key] != before[key]]
    affordable = budget.left // (len(test) * a_test)
    while len(keys) > 1 and _wordings_to_test(len(keys)) > affordable:
        warn(f"--budget {calls} leaves no room to test the rewrite of {keys.pop()}.")
    a_question = _wordings_to_test(len(keys)) * a_test
    for done, key in enumerate(keys if spec.is_audit else ()):
        # Only an audit's questions can be written anew: they expect a tool, and nothing more.
        like = [text for text, meta in spec.questions if label_of(meta).tools == (key,)]
        room = ((budget.left - len(keys)) // a_question - len(test)) // (len(keys) - done)
        count = min(room, _QUESTIONS_TO_DECIDE - sum(text in like for text, _ in test))
        known = {text for text, _ in (*spec.questions, *test)}
        new = writer.more_questions(like, count) if like and count > 0 else []
        meta = {"expect_tool": key, "origin": "model-labelled: written to test a rewrite"}
        test += [Question(text, meta) for text in new if text not in known]

    write_questions(folder / TEST_QUESTIONS, test)
    spec = replace(spec, questions=test, questions_path=folder / TEST_QUESTIONS)
    wordings = _choose({key: texts[key] for key in keys}, spec, folder, budget)
    path = _write_test_spec(spec, folder, wordings)
    run_spec(replace(_with_wordings(spec, wordings), path=path), folder)
    manifest, best = files.read_manifest(folder), wordings.get(BEST, {})
    added = sum(estimate_tokens(text) - estimate_tokens(before[k]) for k, text in best.items())
    manifest.optimizer = Rewrites(list(best), added, [key for key in keys if key not in best])
    files.write_manifest(folder, manifest)
    has_won = write_report(folder, score_folder(folder, spec.scorer), Gate()).advice.winner == BEST
    diff = write_changes(folder, first, before, best if has_won else {})
    return Optimization(diff, budget.spent, left_alone)


def _wordings_to_test(rewrites: int) -> int:
    """Count the start, each rewrite by itself and, of several, the winners together."""
    return 1 + rewrites + (rewrites > 1)


def _choose(texts: dict[str, str], spec: Spec, folder: Path, budget: Budget) -> Wordings:
    """Test each rewrite by itself. Return all that was tested, with the one to use as `best`."""

    def winners(wordings: Wordings) -> list[str]:
        trial = _with_wordings(spec, wordings)
        results = Results(files.manifest_of(trial, folder), spec.scorer)
        for variant, run in _run(trial, folder, budget):
            results.add(variant.key, run, run.meta)
        models = summarise(results, Gate()).models
        won = [name for name in wordings if is_a_gain(models, name)]
        return sorted(won, key=lambda name: -sum(m.variant(name).accuracy or 0 for m in models))

    wordings = {f"rewrite of {key}": {key: text} for key, text in texts.items()}
    won = winners(wordings)
    if len(won) > 1:
        wordings[_TOGETHER] = {key: text for name in won for key, text in wordings[name].items()}
        won = winners(wordings)
    best = _TOGETHER if _TOGETHER in won else next(iter(won), None)
    return {BEST: wordings.pop(best)} | wordings if best else wordings


def _with_wordings(spec: Spec, wordings: Wordings) -> Spec:
    variants = [
        replace(start, wording=name, agent=start.agent.with_descriptions(texts))
        for start in spec.variants
        for name, texts in (_START | wordings).items()
    ]
    return replace(spec, variants=variants)


def _run(spec: Spec, folder: Path, budget: Budget) -> Iterator[tuple[Variant, Run]]:
    """Yield a run for each job, and make those that the folder lacks while the budget lasts."""
    with open_journal(folder / files.RUNS, shares_texts=True) as journal:
        for variant, jobs in plan_of(spec):
            while jobs:
                count = budget.admit([job.key for job in jobs])
                admitted, jobs = jobs[:count], jobs[count:]
                waiting = still_to_run(admitted, journal, variant.agent)
                for run in run_frozen(variant, waiting, journal, spec):
                    budget.count(run)
                for job in admitted:
                    budget.count(run := replace(journal.read(job.key), meta=job.meta))
                    if run.outage:
                        raise Outage(f"{run.outage_cause} The same command resumes.")
                    yield variant, run


def _split(spec: Spec) -> tuple[list[Question], list[Question]]:
    """Split the questions between the rewriter and the test, so that each has every tool."""
    rows = list({row_id(*question): question for question in spec.questions}.values())
    if len(rows) < FEWEST_QUESTIONS:
        raise UsageError(
            f"Optimising needs at least {FEWEST_QUESTIONS} different questions, not {len(rows)}."
        )
    random.Random(spec.seed).shuffle(rows)
    rows.sort(key=lambda row: label_of(row.meta).tools)
    return rows[::2], rows[1::2]


def _rewritable(start: Variant, questions: list[Question]) -> tuple[dict[str, str], list[str]]:
    """Return the descriptions that may change, and the tools that no question expects.

    Nothing tells the rewriter what such a tool is for, so it could only describe it falsely.
    """
    texts = descriptions_in(start.agent, questions)
    tools = [key for key in texts if key.rpartition("/")[0] not in texts]
    expected = {tool for _, meta in questions for tool in label_of(meta).tools}
    names = start.agent.setup.names
    left_alone = [tool for tool in tools if expected and not {tool, names.get(tool)} & expected]
    alike = (key for key in texts if len(texts[key]) == 1)
    found = {key: min(texts[key]) for key in alike if tool_of(key, tools) not in left_alone}
    if not found:
        raise UsageError("No expected tool has the same description in all the rows that have it.")
    return found, left_alone


def _write_test_spec(spec: Spec, folder: Path, wordings: Wordings) -> Path | None:
    """Write the test as a spec, so that the workbench can open this folder."""
    path = folder / files.SPEC
    if not (spec.path and spec_file.is_ours(path)) or path.resolve() == spec.path.resolve():
        return None
    tables = spec_file.read_tables(spec.path)
    start = (tables["variant"] or [{}])[0]
    for table in (tables, tables["base"], start):
        table.pop("ablate", None)
    variants = [
        start | {"name": name, "descriptions": start.get("descriptions", {}) | texts}
        for name, texts in (_START | wordings).items()
    ]
    tables.pop("questions_from", None)
    own = {"questions": folder / TEST_QUESTIONS, "variant": variants}
    spec_file.write_tables(path, tables | own)
    return path
