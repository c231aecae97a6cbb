"""Running a spec into a folder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

from react_agent.batch.jobs import Job, Keys, run_jobs, start_older_runs_again, still_to_run
from react_agent.batch.journal import Journal, open_journal
from react_agent.core.run import Run
from react_agent.lab import folder as files
from react_agent.lab.baseline import check_same_adapters
from react_agent.lab.frozen import FrozenResults
from react_agent.lab.kept_prompts import with_kept_prompts
from react_agent.lab.labels import history_of, label_of, row_id, tools_of
from react_agent.lab.manifest import Manifest
from react_agent.lab.prompt_files import write_prompt_files
from react_agent.lab.spec import Spec
from react_agent.lab.variants import Variant, check_that_it_differs, is_applied
from react_agent.support.errors import prefixed, require_extra, warn
from react_agent.support.progress import Progress
from react_agent.support.threads import Cancellation

_PASSES = 2  # A run with an outage gets a second try.

Plan = list[tuple[Variant, list[Job]]]


def run_spec(
    spec: Spec,
    folder: Path,
    progress: Progress = lambda done, total: None,
    *,
    fresh: bool = False,
    arrange: Callable[[Plan], Plan] = lambda plan: plan,  # It may reorder or drop jobs.
    on_run: Callable[[Variant, Run], None] = lambda variant, run: None,
    cancellation: Cancellation | None = None,
) -> tuple[int, int]:
    """Make the runs that the folder lacks, and count all the runs and the reused ones."""
    check_folder(folder)
    is_begun = (folder / files.MANIFEST).exists()
    spec = spec if fresh else with_kept_prompts(spec, folder)
    for variant in spec.variants:
        _check_variant(variant, spec, has_work=fresh or not is_begun)
    for variant in spec.variants[1:]:
        if is_applied(variant, spec.variants[0]):
            warn(f"The edit {variant.wording} is applied: the tools now have its text.")
    files.make_folder(folder, spec.questions_path)
    with open_journal(folder / files.RUNS, is_ours=is_begun, shares_texts=True) as journal:
        if fresh:
            journal.clear()
            (folder / files.FROZEN).unlink(missing_ok=True)
        plan = plan_of(spec)
        planned = [(job, variant.agent) for variant, jobs in plan for job in jobs]
        start_older_runs_again(planned, journal)
        waiting = arrange([(v, still_to_run(jobs, journal, v.agent)) for v, jobs in plan])
        for variant in (variant for variant, jobs in waiting if jobs):
            _check_variant(variant, spec, has_work=True)
        manifest, due = files.manifest_of(spec, folder), sum(len(jobs) for _, jobs in waiting)
        begun = files.read_manifest(folder) if is_begun else None
        if begun and not fresh:
            _follow_on(manifest, begun, folder, has_work=bool(due))
        write_prompt_files(folder, spec.variants, earlier=begun.variants if begun else [])
        files.write_manifest(folder, manifest)
        finished: set[str | None] = set()
        progress(0, due)
        # One variant runs at a time, so that the model reads its list of tools once.
        for variant, jobs in waiting * _PASSES:
            jobs = still_to_run(jobs, journal, variant.agent)
            variant.agent.toolbox.environment.forget_outages()
            for run in run_frozen(variant, jobs, journal, spec, cancellation):
                finished.add(run.key)
                on_run(variant, run)
                progress(len(finished), due)
        every_job = [(job.key, job.meta, v.agent.address) for v, jobs in plan for job in jobs]
        if all(key in journal.entries for key, _, _ in every_job):
            journal.finish(every_job)
            (folder / files.APPROVALS).unlink(missing_ok=True)
            manifest.finished = True
            files.write_manifest(folder, manifest)
    return len(every_job), len(every_job) - due


def _follow_on(manifest: Manifest, begun: Manifest, folder: Path, *, has_work: bool) -> None:
    """Make sure that the new manifest is true of the runs that the folder already holds."""
    if has_work:
        cure = "Choose another --out, or add --fresh to run it all again."
        check_same_adapters(manifest.variants, begun.variants, str(folder), cure)
        return
    manifest.date = begun.date
    adapters = {variant.key: variant.adapter for variant in begun.variants}
    for variant in manifest.variants:
        variant.adapter = adapters.get(variant.key, variant.adapter)


def run_frozen(
    variant: Variant,
    jobs: Sequence[Job],
    journal: Journal,
    spec: Spec,
    cancellation: Cancellation | None = None,
) -> Iterator[Run]:
    """Run jobs with the tool results that are frozen beside the journal."""
    if not jobs:
        return
    agent, setup = variant.agent, variant.agent.setup
    with closing(FrozenResults(journal.path.with_name(files.FROZEN), setup)) as frozen:
        agent.setup = replace(setup, run_tool=frozen.run)
        try:
            yield from run_jobs(jobs, journal, agent, spec.concurrency, cancellation)
        finally:
            agent.setup = setup


def plan_of(spec: Spec) -> Plan:
    keys = Keys()
    return [(variant, _jobs_of(variant, keys, spec)) for variant in spec.variants]


def _jobs_of(variant: Variant, keys: Keys, spec: Spec) -> list[Job]:
    """Plan a variant's runs. Those with the tools reversed come last, as further repeats."""
    agent = variant.agent
    settings = agent.fingerprint, float(agent.options.timeout), agent.setup.context_window
    jobs = []
    orders, repeats = (False, True)[: 1 + spec.both_orders], range(1, spec.repeats + 1)
    for reverse, (text, meta), repeat in product(orders, spec.questions, repeats):
        label = label_of(meta)
        # A run that was not asked for its book cannot be scored by one.
        with_book = ["book"] if label.isbns else []
        key = keys.next(settings, row_id(text, meta), repeat, reverse, *with_book)
        needs_its_book = bool(spec.scorer or label.isbns or label.expects_not_found)
        own = {"variant": variant.wording, "repeat": repeat + spec.repeats * reverse}
        jobs.append(
            Job(key, text, meta | own, tools_of(meta), reverse, history_of(meta), needs_its_book)
        )
    return jobs


def check_folder(folder: Path) -> None:
    require_extra("lab")
    if (folder / files.MANIFEST).exists():
        files.read_manifest(folder)
    for name in files.SIGNATURES:
        files.output(folder, name)  # This refuses a file that is not ours.


def _check_variant(variant: Variant, spec: Spec, *, has_work: bool) -> None:
    """Find what would stop a variant before the ones ahead of it have taken their time."""
    agent = variant.agent
    baseline = next(each for each in spec.variants if each.agent.model_name == agent.model_name)
    with prefixed(f"variant {variant.wording}: "):
        agent.concurrency(spec.concurrency)
        agent.check_model()
        if has_work:
            check_that_it_differs(variant, baseline, spec.questions)
        if has_work and agent.capabilities.concurrent:
            agent.prepare()
        elif has_work:  # The embedded model is slow to load, so it waits for its turn.
            agent.check()
