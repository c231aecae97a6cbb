"""Testing changed descriptions with the tools' names hidden.

A small model goes by a telling name, so a wrong description under one hardly moves its score. With
the names hidden, the description is all that it has.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch.questions import Question
from react_agent.files.output import ANY_FILE, Output
from react_agent.lab.labels import label_of, tools_of
from react_agent.lab.report.page import write_report
from react_agent.lab.running import run_spec
from react_agent.lab.scoring.figures import GateResult
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import score_folder
from react_agent.lab.spec import Spec
from react_agent.lab.variants import Variant
from react_agent.prompting.loading import editable_copy
from react_agent.prompting.prompt_set import merge
from react_agent.support.progress import Progress

FOLDER = "names-hidden"
# With no name to steady it, a harmless rewording moves a score further. A wrong one sinks it.
_LEEWAY = 2


def gate_changed_descriptions(
    audit: Spec, gate: Gate, folder: Path, progress: Progress
) -> list[GateResult]:
    """Score the baseline's descriptions and today's on the questions of the tools that changed."""
    variant = next((each for each in audit.baselines if each.agent.options.measure), None)
    if not (variant and gate.saved and gate.max_drop is not None):
        return []
    agent, saved = variant.agent, gate.saved[0].variant.descriptions
    current = {listing.tool.key: listing.description for listing in agent.setup.listings}
    old = {key: saved[key] for key in current if saved.get(key) not in (None, current[key])}
    if not (questions := list(_questions_for(old, audit))):
        return []
    hidden = _with_names_hidden(agent, folder / "prompts.toml")
    variants = [Variant("before", hidden.with_descriptions(old)), Variant("names hidden", hidden)]
    run_spec(Spec(questions, variants, both_orders=True), folder, progress)
    summary = write_report(folder, score_folder(folder), Gate(max_drop=_LEEWAY * gate.max_drop))
    return [GateResult(each.name, each.failure, *variant.key) for each in summary.gates]


def _questions_for(tools: Collection[str], audit: Spec) -> Iterator[Question]:
    """Yield the questions that expect one of these tools, labelled by key instead of by name."""
    keys = {name: key for key, name in audit.variants[0].agent.setup.names.items()}
    for text, meta in audit.questions:
        expected = [keys.get(tool, tool) for tool in label_of(meta).tools]
        if tools_of(meta) is None and any(key in tools for key in expected):
            yield Question(text, {"expect_tool": {"any": expected}})


def _with_names_hidden(agent: LoadedAgent, prompt_file: Path) -> LoadedAgent:
    """Number the tools, and list no arguments, since those give a tool away too."""
    prompts = agent.setup.prompts
    numbered = {key: {"name": f"tool_{number}"} for number, key in enumerate(agent.setup.names, 1)}
    content = merge(prompts.content, {"tools": numbered, "messages": {"arguments": ""}})
    Output(prompt_file, ANY_FILE).write(editable_copy(replace(prompts, content=content)))
    return agent.changed(prompt=prompt_file)
