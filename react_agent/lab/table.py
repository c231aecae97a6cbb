"""The summary as rows of text, for the terminal and the page alike."""

from collections.abc import Mapping
from typing import Any

# The measures that are not shares, with how each is shown.
_COUNTS = {"format_errors": ".1f", "steps": ".1f", "tokens": ".0f", "median_seconds": ".1f"}
_NOT_MEASURES = ("name", "model", "prompt_set", "n", "accuracy", "runs", "outages", "seconds")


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


def tables(summary: Mapping[str, Any]) -> list[list[dict[str, str]]]:
    """A measure that applies to no variant is left out."""
    variants = summary["variants"]
    numbers = (key for v in variants for key, value in v.items() if isinstance(value, int | float))
    measures = sorted(
        dict.fromkeys(key for key in numbers if key not in _NOT_MEASURES), key=_COUNTS.__contains__
    )
    behaviour = [
        {"Variant": variant["name"]}
        | {
            key.replace("_", " ").capitalize(): _show(variant[key], _COUNTS.get(key, ".0%"))
            for key in measures
        }
        for variant in variants
    ]
    return [list(map(accuracy_row, variants)), behaviour]


def _show(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
