"""Rewriting each weak description once, and testing the rewrites on unseen questions."""

import random
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from react_agent.batch.jobs import Keys, still_to_run
from react_agent.batch.journal import open_journal
from react_agent.batch.questions import Question
from react_agent.lab import folder as files
from react_agent.lab import spec_file
from react_agent.lab.optimize.budget import Budget
from react_agent.lab.optimize.feedback import Trace, feedback_on, weak_keys
from react_agent.lab.optimize.output import SEARCH, write_changes
from react_agent.lab.optimize.rewriter import Rewriter
from react_agent.lab.question_files import write_questions
from react_agent.lab.running import check_folder, jobs_of, run_frozen, run_spec, with_saved_defaults
from react_agent.lab.scoring.across_models import full_summary
from react_agent.lab.scoring.labels import label_of, row_id
from react_agent.lab.scoring.results import approves, score_folder
from react_agent.lab.scoring.score import score
from react_agent.lab.spec import Spec
from react_agent.lab.variants import Variant, descriptions_in
from react_agent.models.protocol import estimate_tokens
from react_agent.prompting.prompt_set import tool_of
from react_agent.support.errors import Outage, UsageError
from react_agent.support.files import write_json
from react_agent.support.output import make_folder
from react_agent.support.progress import Progress

FEWEST_QUESTIONS = 18
TEST_QUESTIONS = "test-questions.jsonl"
_MOST_REWRITES = 5
_QUESTIONS_TO_DECIDE = 12  # For each rewritten tool. It takes six that change to show anything.
_USUAL_CALLS = 3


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
    first = replace(spec.variants[0], name="start", wording=None)
    spec = with_saved_defaults(replace(spec, variants=[first]), folder)
    (start,) = spec.variants
    train, test = _split(spec)
    most = 1 if start.parts.setup.first_call else start.parts.options.max_steps + 1
    a_test_question = 2 * spec.runs_a_question * min(most, _USUAL_CALLS)
    needed = len(train) * min(most, _USUAL_CALLS) + _MOST_REWRITES + len(test) * a_test_question
    if calls < needed:
        raise UsageError(
            f"--budget {calls} is too small for these questions. Give at least {needed}."
        )
    start.parts.check()
    before, left_alone = _rewritable(start, spec.questions)
    budget = Budget(calls, most)
    make_folder(folder, spec.questions_path)

    traces = _traces(spec, train, folder, budget, progress)
    writer = Rewriter(start.parts, rewriter, folder / SEARCH, budget)
    weak = weak_keys(before, traces)[:_MOST_REWRITES]
    texts = {key: writer.rewrite(key, feedback_on(key, before, traces)) for key in weak}
    changed = {key: text for key, text in texts.items() if text != before[key]}
    for done, key in enumerate(changed if spec.is_audit else ()):
        # Only an audit's questions can be written anew: they expect a tool, and nothing more.
        like = [text for text, meta in spec.questions if label_of(meta).tools == (key,)]
        room = ((budget.left - len(changed)) // a_test_question - len(test)) // (
            len(changed) - done
        )
        count = min(room, _QUESTIONS_TO_DECIDE - sum(text in like for text, _ in test))
        known = {text for text, _ in (*spec.questions, *test)}
        new = writer.more_questions(like, count) if like and count > 0 else []
        meta = {"expect_tool": key, "origin": "model-labelled: written to test a rewrite"}
        test += [Question(text, meta) for text in new if text not in known]

    write_questions(folder / TEST_QUESTIONS, test)
    rewritten = replace(start, name="best", parts=start.parts.with_descriptions(changed))
    final = replace(
        spec,
        questions=test,
        doubtful=[],
        questions_path=folder / TEST_QUESTIONS,
        variants=[start, rewritten],
        is_audit=False,
        path=_write_test_spec(spec, folder, changed),
    )
    spent = budget.spent
    run_spec(final, folder, lambda done, _: progress(spent + done, calls), admit=budget.admit)
    results = score_folder(folder, spec.scorer)
    added = sum(estimate_tokens(text) - estimate_tokens(before[k]) for k, text in changed.items())
    results.manifest["optimizer"] = {"changed": list(changed), "tokens_added": added}
    write_json(folder / files.MANIFEST, results.manifest)
    has_won = full_summary(results)["winner"] == rewritten.name
    diff = write_changes(folder, start.parts, before, changed if has_won else {})
    return Optimization(diff, budget.spent, left_alone)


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


def _traces(
    spec: Spec, questions: list[Question], folder: Path, budget: Budget, progress: Progress
) -> list[Trace]:
    """Run the start once on each question, with the tools in one order."""
    (start,), traces = spec.variants, []
    jobs = jobs_of(start, questions, Keys(), replace(spec, repeats=1, both_orders=False))
    with open_journal(folder / SEARCH / files.RUNS, shares_texts=True) as journal:
        while count := budget.admit(0, len(jobs)):
            admitted, jobs = jobs[:count], jobs[count:]
            waiting = still_to_run(admitted, journal, start.parts)
            for done, _ in enumerate(run_frozen(start, waiting, journal, spec.concurrency)):
                progress(budget.spent + done, budget.calls)
            for job in admitted:
                run = replace(journal.read(job.key), meta=job.meta)
                if run.outage:
                    raise Outage(f"{run.outage_cause} The same command resumes.")
                budget.spent += run.usage.model_calls
                approved = approves(spec.scorer, run, job.meta) if spec.scorer else 1
                traces.append(Trace(run, score(run, label_of(job.meta), approved=approved)))
    return traces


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
    options = spec.variants[0].parts.options
    used = {
        name: getattr(options, name)
        for name in ("model", "engine", "prompt", "measure", "first_call")
    }
    tables["base"] |= {name: value for name, value in used.items() if value and spec.is_audit}
    tables.pop("questions_from", None)
    own = {"questions": folder / TEST_QUESTIONS, "audit": False}
    spec_file.write_tables(path, tables | own | {"variant": [start | {"name": "start"}, best]})
    return path
