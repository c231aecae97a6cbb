"""The summary as rows of text, for the terminal and the pages."""

from collections.abc import Iterator
from itertools import product

from react_agent.lab.scoring.comparing import p_value, points
from react_agent.lab.scoring.figures import ModelFigures, Summary, ToolReport
from react_agent.lab.scoring.score import SENT_JSON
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
    return [
        {
            "Variant": variant.wording,
            "n": str(variant.n),
            "Score": percent(variant.accuracy),
            "95% interval": "{:.0%} to {:.0%}".format(*variant.ci),
            "Points": points(found.diff) if found else "-",
            "p": p_value(found.p) if found else "-",
            "p (Holm)": p_value(found.p_holm) if found else "-",
            "Outages": str(variant.outages),
        }
        for variant in model.variants
        for found in [variant.vs_baseline]
    ]


def measure_rows(model: ModelFigures) -> list[TableRow]:
    """Return how each variant behaved. A measure that applies to no variant is left out."""
    known = (key for v in model.variants for key, value in v.measures.items() if value is not None)
    keys = sorted(dict.fromkeys(key for key in known if key != "seconds"), key=_COUNTS.__contains__)
    by_tool = [key for key in keys if key.startswith(f"{SENT_JSON}:")]
    left_out = [SENT_JSON] if by_tool[1:] else by_tool
    keys = [key for key in keys if key not in left_out]
    rows = [{"Variant": variant.wording} for variant in model.variants]
    for key, (row, variant) in product(keys, zip(rows, model.variants, strict=True)):
        measure, _, tool = key.partition(":")
        heading = measure.replace("_", " ").capitalize().replace("json", "JSON")
        heading += f" to {tool}" if tool else ""
        row[heading] = _number(variant.measures[key], _COUNTS.get(key, ".0%"))
    return rows


def tool_rows(report: ToolReport) -> list[TableRow]:
    def taken_instead(tool: str) -> str:
        pairs = report.taken_instead(tool)[:_SHOWN_CONFUSIONS]
        return ", ".join(f"{pair.taken} {pair.share:.0%}" for pair in pairs)

    return [
        {
            "Tool": tool.name,
            "Questions": str(tool.questions),
            "Score": percent(tool.score),
            "Findable": percent(tool.findable),
            "Tokens": _number(tool.tokens, "d"),
            "Taken instead": taken_instead(tool.name) if tool.questions else "(no question)",
        }
        for tool in report.rows
    ]


def tool_notes(model: ModelFigures, report: ToolReport) -> Iterator[str]:
    """Yield what the table of tools has no room for."""
    for tool in report.tools:
        if tool.lacks and (tool.findable or 0) < 1:
            yield f"A search may miss {tool.name}, which lacks: {', '.join(tool.lacks)}."
    if (first := model.variants[0]).n:
        score = f"{model.model} scores {first.accuracy:.0%} on {counted(first.n, 'question')}"
        yield f"{score}; word overlap alone, {percent(report.word_overlap)}."


def shared_confusions(summary: Summary) -> list[str]:
    """Return the baseline's, and name it if the reader could take them for another wording's."""
    baseline, *others = summary.models[0].variants
    subject = f"In {baseline.wording}, every" if others else "Every"
    return [
        f"{subject} model takes {taken} for {expected}."
        for (expected, taken), models in summary.confusions.items()
        if len(models) == len(summary.models) > 1
    ]


def percent(share: float | None) -> str:
    return _number(share, ".0%")


def _number(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
