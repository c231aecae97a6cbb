"""Making the runs that an edited spec lacks, with those that the user waits for first."""

from collections.abc import Callable, Sequence
from pathlib import Path

from react_agent.batch.jobs import Job
from react_agent.core.run import NO_TOOL, Run
from react_agent.lab.running import Plan, run_spec
from react_agent.lab.scoring.labels import label_of
from react_agent.lab.scoring.results import Results
from react_agent.lab.spec import Spec
from react_agent.lab.variants import Variant
from react_agent.models.loading import TOKENS_READ_A_SECOND
from react_agent.models.protocol import estimate_tokens
from react_agent.prompting.prompt_set import tool_of
from react_agent.serve.workbench.worker import Task
from react_agent.support.errors import UsageError


def score(
    spec: Spec,
    folder: Path,
    names: Sequence[str],
    key: str,
    task: Task,
    add: Callable[[Variant, Run], None],
) -> None:
    """Score these variants in this order. The questions of the description `key` come first."""
    tools = spec.variants[0].agent.setup.names
    concerned = {tool := tool_of(key, tools), tools.get(tool)}

    def is_concerned(job: Job) -> bool:
        return bool(concerned & set(label_of(job.meta).tools or [NO_TOOL]))

    def arrange(plan: Plan) -> Plan:
        wanted = [(v, jobs) for name in names for v, jobs in plan if v.wording == name]
        return [
            (variant, [job for job in jobs if is_concerned(job) == is_first])
            for is_first in (True, False)
            for variant, jobs in wanted
        ]

    def on_run(variant: Variant, run: Run) -> None:
        task.label = "Weighing sentences" if variant.ablated else f"Scoring {variant.wording}"
        add(variant, run)
        if run.outage and not run.steps:
            raise UsageError(f"{run.outage_cause} Fix that, and choose Score the rest.")

    stop = task.cancellation
    run_spec(spec, folder, task.pace.update, arrange=arrange, on_run=on_run, cancellation=stop)


def seconds_for_a_variant(spec: Spec, results: Results) -> float:
    """Estimate it from the baseline's runs, for use until a task has a pace of its own."""
    agent, rows = spec.variants[0].agent, results.runs[spec.variants[0].key].values()
    seconds = sum(run.score.measures["seconds"] or 0 for row in rows for run in row if run.score)
    tokens = estimate_tokens(agent.setup.prompts.tool_list(agent.setup.listings))
    reading = tokens / TOKENS_READ_A_SECOND if agent.capabilities.prefix_cache else 0
    return seconds / agent.concurrency(spec.concurrency) + reading
