"""The advice of an audit, which is about tools and not about rival wordings."""

from react_agent.core.run import NO_TOOL
from react_agent.lab.manifest import Manifest
from react_agent.lab.scoring.figures import Advice, ModelFigures
from react_agent.lab.scoring.tool_figures import ToolFigures, ToolReport
from react_agent.support.text import clip

_GOOD_ENOUGH = 0.85


def of_nothing_scored(model: ModelFigures, manifest: Manifest) -> Advice:
    """Say that nothing has run, or what a search found where the tools did not fit the model."""
    tools = model.by_tool.tools if model.by_tool else []
    searched = [(tool.findable, tool.name) for tool in tools if tool.findable is not None]
    if manifest.runs != 0 or not searched:
        return Advice("Nothing has been scored yet.", "Run it first.")
    share, name = min(searched)
    return Advice(
        "The tools do not fit the model's context, so only a host's search was tried. "
        f"It finds {name} least often, for {share:.0%} of its questions.",
        "Add the words that a description lacks. Score a part of the tools with --only.",
    )


def of_audit(report: ToolReport) -> Advice:
    """Name the weakest tool, the calls that should not be made, and the tools with no score."""
    weak = [tool for tool in report.rows if _is_weak(tool)]
    weakest = next((tool for tool in weak if tool.name != NO_TOOL), None)
    unscored = ", ".join(tool.name for tool in report.tools if tool.score is None)

    sentences = []
    if weakest:
        sentences.append(_weakest_in_words(weakest, report))
    if report.no_tool in weak:
        share = 1 - (report.no_tool.score or 0)
        sentences.append(f"Of the questions that no tool fits, {share:.0%} draw a call.")
    if unscored:
        sentences.append(f"No question was scored for {clip(unscored, 200)}.")

    if weakest:
        next_step = (
            f"Check that its questions really need {weakest.name}. Then reword its description in "
            "the workbench, or let the optimiser try."
        )
    elif unscored:
        next_step = "Add questions for every tool, and run the audit again."
    elif weak:
        next_step = "Say in the descriptions what the tools cannot do."
    else:
        sentences = [f"No tool scores below {_GOOD_ENOUGH:.0%} on its questions."]
        next_step = "Keep this folder as a baseline, and gate changes with --baseline."
    return Advice(" ".join(sentences), next_step)


def _is_weak(tool: ToolFigures) -> bool:
    return tool.score is not None and tool.score < _GOOD_ENOUGH


def _weakest_in_words(tool: ToolFigures, report: ToolReport) -> str:
    sentence = f"{tool.name} is the weakest tool: it gets {tool.score:.0%} of its questions"
    if confusions := report.taken_instead(tool.name):
        commonest = confusions[0]
        taken = "no tool" if commonest.taken == NO_TOOL else commonest.taken
        sentence += f", and {commonest.share:.0%} go to {taken}"
    return f"{sentence}."
