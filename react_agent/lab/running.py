"""Running a spec into a folder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

from react_agent.agent.loaded import LoadedAgent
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
    if not fresh:
        spec = with_kept_prompts(spec, folder)
    for variant in spec.variants:
        _check_variant(variant, spec, has_work=fresh or not is_begun)
    _warn_of_applied_edits(spec)
    files.make_folder(folder, spec.questions_path)

    with open_journal(folder / files.RUNS, is_ours=is_begun, shares_texts=True) as journal:
        if fresh:
            journal.clear()
            (folder / files.FROZEN).unlink(missing_ok=True)
        plan = plan_of(spec)
        planned = _jobs_with_agents(plan)
        start_older_runs_again(planned, journal)
        waiting = arrange(_still_waiting(plan, journal))
        for variant, jobs in waiting:
            if jobs:
                _check_variant(variant, spec, has_work=True)
        due = sum(len(jobs) for _, jobs in waiting)
        manifest = _begin(spec, folder, is_begun=is_begun, fresh=fresh, has_work=due > 0)

        finished: set[str | None] = set()
        progress(0, due)
        for _ in range(_PASSES):
            # One variant runs at a time, so that the model reads its list of tools once.
            for variant, jobs in waiting:
                jobs_left = still_to_run(jobs, journal, variant.agent)
                variant.agent.toolbox.environment.forget_outages()
                for run in run_frozen(variant, jobs_left, journal, spec, cancellation):
                    finished.add(run.key)
                    on_run(variant, run)
                    progress(len(finished), due)
        _finish_if_complete(planned, journal, manifest, folder)
    total = len(planned)
    return total, total - due


def _warn_of_applied_edits(spec: Spec) -> None:
    for variant in spec.variants[1:]:
        if is_applied(variant, spec.variants[0]):
            warn(f"The edit {variant.wording} is applied: the tools now have its text.")


def _jobs_with_agents(plan: Plan) -> list[tuple[Job, LoadedAgent]]:
    pairs = []
    for variant, jobs in plan:
        for job in jobs:
            pairs.append((job, variant.agent))
    return pairs


def _still_waiting(plan: Plan, journal: Journal) -> Plan:
    """Return the plan without the jobs that are done."""
    waiting = []
    for variant, jobs in plan:
        jobs_left = still_to_run(jobs, journal, variant.agent)
        waiting.append((variant, jobs_left))
    return waiting


def _begin(spec: Spec, folder: Path, *, is_begun: bool, fresh: bool, has_work: bool) -> Manifest:
    """Write the prompt files and an unfinished manifest, and return the manifest."""
    manifest = files.manifest_of(spec, folder)
    earlier_variants = []
    if is_begun:
        begun = files.read_manifest(folder)
        earlier_variants = begun.variants
        if not fresh:
            _follow_on(manifest, begun, folder, has_work=has_work)
    write_prompt_files(folder, spec.variants, earlier=earlier_variants)
    files.write_manifest(folder, manifest)
    return manifest


def _finish_if_complete(
    planned: list[tuple[Job, LoadedAgent]], journal: Journal, manifest: Manifest, folder: Path
) -> None:
    """Put the journal in order and mark the folder as finished, if every job has a run."""
    if any(job.key not in journal.entries for job, _ in planned):
        return
    wanted = [(job.key, job.meta, agent.address) for job, agent in planned]
    journal.finish(wanted)
    (folder / files.APPROVALS).unlink(missing_ok=True)
    manifest.finished = True
    files.write_manifest(folder, manifest)


def _follow_on(manifest: Manifest, begun: Manifest, folder: Path, *, has_work: bool) -> None:
    """Make sure that the new manifest is true of the runs that the folder already holds."""
    if has_work:
        remedy = "Choose another --out, or add --fresh to run it all again."
        check_same_adapters(manifest.variants, begun.variants, subject=str(folder), remedy=remedy)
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
    agent = variant.agent
    setup = agent.setup
    path = journal.path.with_name(files.FROZEN)
    with closing(FrozenResults(path, setup)) as frozen:
        agent.setup = replace(setup, run_tool=frozen.run)
        try:
            yield from run_jobs(jobs, journal, agent, spec.concurrency, cancellation)
        finally:
            agent.setup = setup


def plan_of(spec: Spec) -> Plan:
    """Return each variant with all of its jobs."""
    keys = Keys()
    return [(variant, _jobs_of(variant, keys, spec)) for variant in spec.variants]


def _jobs_of(variant: Variant, keys: Keys, spec: Spec) -> list[Job]:
    """Plan a variant's runs. Those with the tools reversed come last, as further repeats."""
    agent = variant.agent
    settings = (agent.fingerprint, float(agent.options.timeout), agent.setup.context_window)
    orders = [False, True] if spec.both_orders else [False]
    repeats = range(1, spec.repeats + 1)
    jobs = []
    for reverse, (text, meta), repeat in product(orders, spec.questions, repeats):
        label = label_of(meta)
        key_parts = [settings, row_id(text, meta), repeat, reverse]
        if label.isbns:
            # A run that was not asked for its book cannot be scored by one.
            key_parts.append("book")
        repeat_number = spec.repeats + repeat if reverse else repeat
        needs_its_book = bool(spec.scorer or label.isbns or label.expects_not_found)
        job = Job(
            key=keys.next(*key_parts),
            question=text,
            meta=meta | {"variant": variant.wording, "repeat": repeat_number},
            tools=tools_of(meta),
            reverse=reverse,
            history=history_of(meta),
            asks_which_records=needs_its_book,
            stays_offline=agent.options.offline,
        )
        jobs.append(job)
    return jobs


def check_folder(folder: Path) -> None:
    """Refuse to start without the `lab` extra, or in a folder whose files are not ours."""
    require_extra("lab")
    if (folder / files.MANIFEST).exists():
        files.read_manifest(folder)
    for name in files.SIGNATURES:
        files.output(folder, name)  # Raises if the file is someone else's.


def _check_variant(variant: Variant, spec: Spec, *, has_work: bool) -> None:
    """Find what would stop a variant before the ones ahead of it have taken their time."""
    agent = variant.agent
    baseline = next(each for each in spec.variants if each.agent.model_name == agent.model_name)
    with prefixed(f"variant {variant.wording}: "):
        agent.concurrency(spec.concurrency)
        agent.check_model()
        if not has_work:
            return
        check_that_it_differs(variant, baseline, spec.questions)
        if agent.capabilities.concurrent:
            agent.prepare()
        else:  # The embedded model is slow to load, so it waits for its turn.
            agent.check()
