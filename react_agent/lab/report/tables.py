"""The summary as rows of text."""

from collections.abc import Mapping
from typing import Any

TableRow = dict[str, str]

# These measures are not shares, and each has its own format.
_COUNTS = {"format_errors": ".1f", "steps": ".1f", "tokens": ".0f", "median_seconds": ".1f"}
_NOT_MEASURES = ("n", "accuracy", "ranked", "runs", "outages", "seconds")
_SHOWN_CONFUSIONS = 2
_NOTABLE_SHARE = 0.05


def accuracy_rows(summary: Mapping[str, Any]) -> list[TableRow]:
    return [
        {
            "Variant": variant["name"],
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
        | {
            key.replace("_", " ").capitalize(): number(variant[key], _COUNTS.get(key, ".0%"))
            for key in keys
        }
        for variant in variants
    ]


def tool_rows(summary: Mapping[str, Any]) -> list[TableRow]:
    def taken_instead(tool: str) -> str:
        pairs = (
            p for p in summary["confused"] if p["expected"] == tool and p["share"] >= _NOTABLE_SHARE
        )
        return ", ".join(
            [f"{pair['taken']} {pair['share']:.0%}" for pair in pairs][:_SHOWN_CONFUSIONS]
        )

    return [
        {
            "Tool": tool["name"],
            "Questions": str(tool["questions"]),
            "Score": number(tool["score"], ".0%"),
            "Tokens": number(tool["tokens"], "d"),
            "Taken instead": taken_instead(tool["name"]) if tool["questions"] else "(no question)",
        }
        for tool in [
            *summary["tools"],
            *([summary["no_tool"]] if summary["no_tool"]["questions"] else []),
        ]
    ]


def number(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
