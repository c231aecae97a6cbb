"""The summary as rows of text."""

from collections.abc import Mapping
from typing import Any

from react_agent.lab.scoring.across_models import NOTABLE_SHARE

TableRow = dict[str, str]

# These measures are not shares, and each has its own format.
_COUNTS = {"format_errors": ".1f", "steps": ".1f", "tokens": ".0f", "median_seconds": ".1f"}
_NOT_MEASURES = ("n", "accuracy", "ranked", "runs", "outages", "seconds")
_SHOWN_CONFUSIONS = 2


def accuracy_rows(summary: Mapping[str, Any]) -> list[TableRow]:
    return [
        {
            "Variant": variant["name"],
            **({"Model": variant["model"]} if ", " in summary["model"] else {}),
            "n": str(variant["n"]),
            "Score": number(variant["accuracy"], ".0%"),
            "95% interval": "{:.0%} to {:.0%}".format(*variant["ci"]),
            "Difference": number(found and found["diff"], "+.0%"),
            "p": number(found and found["p"], ".2g"),
            "p (Holm)": number(found and found["p_holm"], ".2g"),
            "Outages": str(variant["outages"]),
        }
        for variant in summary["variants"]
        for found in [variant["vs_baseline"]]
    ]


def measure_rows(summary: Mapping[str, Any]) -> list[TableRow]:
    """Return how each variant behaved. A measure that applies to no variant is left out."""
    variants = summary["variants"]
    numbers = (key for v in variants for key, value in v.items() if isinstance(value, int | float))
    keys = sorted(
        dict.fromkeys(k for k in numbers if k not in _NOT_MEASURES), key=_COUNTS.__contains__
    )
    return [
        {"Variant": variant["name"]}
        | ({"Model": variant["model"]} if ", " in summary["model"] else {})
        | {
            key.replace("_", " ").capitalize(): number(variant.get(key), _COUNTS.get(key, ".0%"))
            for key in keys
        }
        for variant in variants
    ]


def tool_rows(summary: Mapping[str, Any]) -> list[TableRow]:
    def taken_instead(tool: str) -> str:
        pairs = (
            p for p in summary["confused"] if p["expected"] == tool and p["share"] >= NOTABLE_SHARE
        )
        return ", ".join(
            [f"{pair['taken']} {pair['share']:.0%}" for pair in pairs][:_SHOWN_CONFUSIONS]
        )

    return [
        {
            "Tool": tool["name"],
            "Questions": str(tool["questions"]),
            "Score": number(tool["score"], ".0%"),
            **{model: number(score, ".0%") for model, score in tool.get("by_model", {}).items()},
            "Findable": number(tool["findable"], ".0%"),
            "Tokens": number(tool["tokens"], "d"),
            "Taken instead": taken_instead(tool["name"]) if tool["questions"] else "(no question)",
        }
        for tool in [
            *summary["tools"],
            *([summary["no_tool"]] if summary["no_tool"]["questions"] else []),
        ]
    ]


def tool_notes(summary: Mapping[str, Any]) -> list[str]:
    """Return what the table has no room for: shared confusions, and the words that a tool lacks."""
    models = summary["model"].split(", ")
    shared = (pair for pair in summary["confused"] if pair.get("models") == models)
    unfound = (tool for tool in summary["tools"] if tool["lacks"] and tool["findable"] < 1)
    return [
        *(f"Every model takes {pair['taken']} for {pair['expected']}." for pair in shared),
        *(f"A search may miss {t['name']}, which lacks: {', '.join(t['lacks'])}." for t in unfound),
    ]


def number(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
