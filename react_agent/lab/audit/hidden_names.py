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
    by_probability = [each for each in audit.baselines if each.agent.options.measure]
    if not by_probability or not gate.saved or gate.max_drop is None:
        return []
    variant = by_probability[0]
    old_texts = _replaced_descriptions(gate.saved[0].variant.descriptions, variant.agent)
    questions = list(_questions_for(old_texts, audit))
    if not questions:
        return []

    hidden = _with_names_hidden(variant.agent, folder / "prompts.toml")
    before = Variant("before", hidden.with_descriptions(old_texts))
    after = Variant("names hidden", hidden)
    spec = Spec(questions, [before, after], both_orders=True)
    run_spec(spec, folder, progress)

    lenient_gate = Gate(max_drop=_LEEWAY * gate.max_drop)
    summary = write_report(folder, score_folder(folder), lenient_gate)
    model, wording = variant.key
    return [GateResult(each.name, each.failure, model, wording) for each in summary.gates]


def _replaced_descriptions(saved: dict[str, str], agent: LoadedAgent) -> dict[str, str]:
    """Return the saved description of each tool that has another one now."""
    replaced = {}
    for listing in agent.setup.listings:
        key = listing.tool.key
        if key in saved and saved[key] != listing.description:
            replaced[key] = saved[key]
    return replaced


def _questions_for(tools: Collection[str], audit: Spec) -> Iterator[Question]:
    """Yield the questions that expect one of these tools, labelled by key instead of by name."""
    names = audit.variants[0].agent.setup.names
    keys = {name: key for key, name in names.items()}
    for text, meta in audit.questions:
        expected = [keys.get(tool, tool) for tool in label_of(meta).tools]
        if tools_of(meta) is None and any(key in tools for key in expected):
            yield Question(text, {"expect_tool": {"any": expected}})


def _with_names_hidden(agent: LoadedAgent, prompt_file: Path) -> LoadedAgent:
    """Number the tools, and list no arguments, since those give a tool away too."""
    prompts = agent.setup.prompts
    numbered = {}
    for number, key in enumerate(agent.setup.names, 1):
        numbered[key] = {"name": f"tool_{number}"}
    content = merge(prompts.content, {"tools": numbered, "messages": {"arguments": ""}})
    text = editable_copy(replace(prompts, content=content))
    Output(prompt_file, ANY_FILE).write(text)
    return agent.changed(prompt=prompt_file)
