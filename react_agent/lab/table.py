"""The summary as rows of text, for the terminal and the page alike."""

from collections.abc import Mapping
from typing import Any

_RATES = {
    "Grounded": "grounded",
    "Wrong yet grounded": "wrong_yet_grounded",
    "Used book tool": "book_tool_used",
    "First input valid": "first_input_valid",
}
_MEANS = {
    "Format errors": "format_errors",
    "Steps": "steps",
    "Tokens": "tokens",
    "Median seconds": "median_seconds",
}


def accuracy_row(variant: Mapping[str, Any]) -> dict[str, str]:
    low, high = variant["ci"]
    found = variant["vs_baseline"]
    return {
        "Variant": variant["name"],
        "n": str(variant["n"]),
        "Right": _show(variant["accuracy"], ".0%"),
        "95% interval": f"{low:.0%} to {high:.0%}",
        "Difference": _show(found and found["diff"], "+.0%"),
        "p": _show(found and found["p"], ".2g"),
        "p (Holm)": _show(found and found["p_holm"], ".2g"),
        "Outages": str(variant["outages"]),
    }


def behaviour_row(variant: Mapping[str, Any]) -> dict[str, str]:
    rates = {title: _show(variant[key], ".0%") for title, key in _RATES.items()}
    means = {
        title: _show(variant[key], ".0f" if key == "tokens" else ".1f")
        for title, key in _MEANS.items()
    }
    return {"Variant": variant["name"]} | rates | means


def tables(summary: Mapping[str, Any]) -> list[list[dict[str, str]]]:
    return [
        [row(variant) for variant in summary["variants"]] for row in (accuracy_row, behaviour_row)
    ]


def _show(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
