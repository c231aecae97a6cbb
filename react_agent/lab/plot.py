"""Each variant's difference from the baseline, with its interval, as SVG."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from react_agent.support.text import clip, printable

_COLOURS = {"better": "#1a7f37", "worse": "#cf222e"}
_UNDECIDED = "#57606a"


def effects_svg(variants: Sequence[Mapping[str, Any]]) -> str:
    compared = [variant for variant in variants if variant["vs_baseline"]]
    if not compared:
        return ""
    # Text stays text, so that the browser's fonts draw Japanese names.
    style: Any = {"svg.fonttype": "none", "text.parse_math": False, "svg.hashsalt": "effects"}
    with rc_context(style), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about glyphs that only the browser needs
        figure = Figure(figsize=(8, 0.9 + 0.4 * len(compared)))
        axes = figure.subplots()
        for row, variant in enumerate(compared):
            found = variant["vs_baseline"]
            colour = _COLOURS.get(found["verdict"], _UNDECIDED)
            axes.plot([100 * bound for bound in found["ci"]], [row, row], color=colour, linewidth=2)
            axes.plot(100 * found["diff"], row, "o", color=colour)
        axes.axvline(0, color=_UNDECIDED, linewidth=1, linestyle=":")
        axes.set_yticks(range(len(compared)), [clip(printable(v["name"]), 55) for v in compared])
        axes.set_ylim(len(compared) - 0.5, -0.5)
        axes.set_xlabel("Points of accuracy against the baseline, with 95% interval")
        axes.spines[["top", "right", "left"]].set_visible(False)
        svg = io.StringIO()
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata=no_metadata)
    return svg.getvalue()[svg.getvalue().index("<svg") :]
