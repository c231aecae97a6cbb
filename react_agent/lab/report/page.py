"""Rendering the page that the report and the workbench share, and writing summary.json."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from react_agent.batch.journal import read_runs
from react_agent.lab.folder import APPROVALS, REPORT, RUNS, SUMMARY, output
from react_agent.lab.report import tables
from react_agent.lab.report.data import packed_traces, page_data
from react_agent.lab.scoring.across_models import full_summary
from react_agent.lab.scoring.results import Results
from react_agent.support.files import write_json
from react_agent.support.text import to_json


def write_report(
    folder: Path,
    results: Results,
    saved: Results | None = None,
    summary: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """Write summary.json and report.html, and return the summary. By default it has no gates."""
    summary = summary or full_summary(results, saved)
    output(folder, SUMMARY).write(to_json(summary, indent=2) + "\n")
    if results.approvals:  # These serve when the scorer is no longer at hand.
        write_json(folder / APPROVALS, results.approvals)
    page = (
        templates()
        .get_template("report.html")
        .generate(
            **overview_values(summary, results),
            data=page_data(results, summary, saved),
            traces=packed_traces(read_runs(folder / RUNS) if (folder / RUNS).exists() else ()),
        )
    )
    with output(folder, REPORT).open() as file:
        file.writelines(part.encode(errors="replace") for part in page)
    return summary


def overview_values(summary: Mapping[str, Any], results: Results) -> dict[str, Any]:
    """Return what overview.html needs."""
    return {
        "summary": summary,
        "tools_of": summary["variants"][0]["name"],
        "is_audit": bool(results.manifest.get("audit")),
        "measures": tables.measure_rows(summary),
    }


def _breakable(name: str) -> Markup:
    """Let a tool's name wrap between its words."""
    return Markup("<wbr>").join(re.split(r"(?<=[_./-])|(?<=[a-z])(?=[A-Z])", name))


@cache
def templates(package: str = "react_agent.lab.report") -> Environment:
    environment = Environment(
        loader=PackageLoader(package), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_function"] = lambda value, **_: to_json(value, compact=True)
    environment.filters["percent"] = lambda share: tables.number(share, ".0%")
    environment.filters["points"] = lambda share: tables.number(share and 100 * share, "+.0f")
    environment.filters["breakable"] = _breakable
    return environment
