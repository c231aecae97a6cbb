"""The order in which the workbench scores an edit, and how long that will take."""

from collections.abc import Sequence

from react_agent.batch.jobs import Job
from react_agent.core.run import NO_TOOL
from react_agent.lab.labels import label_of
from react_agent.lab.running import Plan
from react_agent.lab.scoring.results import Results
from react_agent.lab.spec import Spec
from react_agent.models.loading import TOKENS_READ_A_SECOND
from react_agent.models.protocol import estimate_tokens
from react_agent.prompting.prompt_set import tool_of


def most_wanted_first(plan: Plan, names: Sequence[str], key: str) -> Plan:
    """Keep these variants, in this order. The questions of the description `key` come first."""
    baseline, _ = plan[0]
    tool_names = baseline.agent.setup.names
    edited_tool = tool_of(key, tool_names)
    spellings = {edited_tool, tool_names.get(edited_tool)}  # A label may use its key or its name.

    def is_concerned(job: Job) -> bool:
        expected = label_of(job.meta).tools or [NO_TOOL]
        return not spellings.isdisjoint(expected)

    first = []
    later = []
    for name in names:
        for variant, jobs in plan:
            if variant.wording == name:
                first.append((variant, [job for job in jobs if is_concerned(job)]))
                later.append((variant, [job for job in jobs if not is_concerned(job)]))
    return first + later


def seconds_for_a_variant(spec: Spec, results: Results) -> float:
    """Estimate it from the baseline's runs, for use until a task has a pace of its own."""
    baseline = spec.variants[0]
    agent = baseline.agent
    seconds = 0.0
    for runs in results.runs[baseline.key].values():
        seconds += sum(run.score.measures["seconds"] or 0 for run in runs if run.score)
    seconds /= agent.concurrency(spec.concurrency)
    if agent.capabilities.prefix_cache:  # The model must read the edited tools first.
        tool_list = agent.setup.prompts.tool_list(agent.setup.listings)
        seconds += estimate_tokens(tool_list) / TOKENS_READ_A_SECOND
    return seconds
