"""The summary as rows of text, for the terminal and the pages."""

from collections.abc import Iterator

from react_agent.lab.scoring.comparing import p_value, points
from react_agent.lab.scoring.figures import ModelFigures, Summary, VariantFigures
from react_agent.lab.scoring.score import SENT_JSON
from react_agent.lab.scoring.tool_figures import ToolFigures, ToolReport
from react_agent.support.text import counted

TableRow = dict[str, str]

# These measures are not shares, and each has its own format.
_COUNTS = {
    "format_errors": ".1f",
    "failed_calls": ".1f",
    "steps": ".1f",
    "tokens": ".0f",
    "median_seconds": ".1f",
}
_SHOWN_CONFUSIONS = 2


def accuracy_rows(model: ModelFigures) -> list[TableRow]:
    return [_accuracy_row(variant) for variant in model.variants]


def _accuracy_row(variant: VariantFigures) -> TableRow:
    low, high = variant.ci
    comparison = variant.vs_baseline
    return {
        "Variant": variant.wording,
        "n": str(variant.n),
        "Score": percent(variant.accuracy),
        "95% interval": f"{low:.0%} to {high:.0%}",
        "Points": points(comparison.diff) if comparison else "-",
        "p": p_value(comparison.p) if comparison else "-",
        "p (Holm)": p_value(comparison.p_holm) if comparison else "-",
        "Outages": str(variant.outages),
    }


def measure_rows(model: ModelFigures) -> list[TableRow]:
    """Return how each variant behaved. A measure that applies to no variant is left out."""
    keys = _shown_measures(model)
    rows = []
    for variant in model.variants:
        row = {"Variant": variant.wording}
        for key in keys:
            style = _COUNTS.get(key, ".0%")
            row[_heading(key)] = _number(variant.measures[key], style)
        rows.append(row)
    return rows


def _shown_measures(model: ModelFigures) -> list[str]:
    """Return the keys of the measures that get a column: the shares, and then the counts."""
    keys = []
    for variant in model.variants:
        for key, value in variant.measures.items():
            if value is not None and key != "seconds" and key not in keys:
                keys.append(key)
    keys.sort(key=lambda key: key in _COUNTS)
    # The share of JSON is shown for each tool if there are several, and otherwise overall.
    by_tool = [key for key in keys if key.startswith(f"{SENT_JSON}:")]
    left_out = [SENT_JSON] if len(by_tool) > 1 else by_tool
    return [key for key in keys if key not in left_out]


def _heading(key: str) -> str:
    """Turn a key such as `sent_json:book` into `Sent JSON to book`."""
    measure, _, tool = key.partition(":")
    heading = measure.replace("_", " ").capitalize()
    heading = heading.replace("json", "JSON")
    return f"{heading} to {tool}" if tool else heading


def tool_rows(report: ToolReport) -> list[TableRow]:
    return [_tool_row(tool, report) for tool in report.rows]


def _tool_row(tool: ToolFigures, report: ToolReport) -> TableRow:
    if tool.questions:
        confusions = report.taken_instead(tool.name)[:_SHOWN_CONFUSIONS]
        taken_instead = ", ".join(f"{each.taken} {each.share:.0%}" for each in confusions)
    else:
        taken_instead = "(no question)"
    return {
        "Tool": tool.name,
        "Questions": str(tool.questions),
        "Score": percent(tool.score),
        "Findable": percent(tool.findable),
        "Tokens": _number(tool.tokens, "d"),
        "Taken instead": taken_instead,
    }


def tool_notes(model: ModelFigures, report: ToolReport) -> Iterator[str]:
    """Yield what the table of tools has no room for."""
    for tool in report.tools:
        if tool.lacks and (tool.findable or 0) < 1:
            yield f"A search may miss {tool.name}, which lacks: {', '.join(tool.lacks)}."
    baseline = model.variants[0]
    if baseline.n:
        questions = counted(baseline.n, "question")
        score = f"{model.model} scores {baseline.accuracy:.0%} on {questions}"
        yield f"{score}; word overlap alone, {percent(report.word_overlap)}."


def shared_confusions(summary: Summary) -> list[str]:
    """Say which tools every model mixes up under the baseline, if there are several models."""
    baseline, *others = summary.models[0].variants
    # The baseline is named if the reader could take these for another wording's.
    subject = f"In {baseline.wording}, every" if others else "Every"
    model_count = len(summary.models)
    sentences = []
    for (expected, taken), models in summary.confusions.items():
        if model_count > 1 and len(models) == model_count:
            sentences.append(f"{subject} model takes {taken} for {expected}.")
    return sentences


def percent(share: float | None) -> str:
    return _number(share, ".0%")


def _number(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
