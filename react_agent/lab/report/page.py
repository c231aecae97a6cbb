"""Rendering the page that the report and the workbench share, and writing summary.json."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from react_agent.batch.journal import read_runs
from react_agent.files.writing import write_json
from react_agent.lab.baseline import with_todays_labels
from react_agent.lab.folder import APPROVALS, REPORT, RUNS, SUMMARY, output
from react_agent.lab.report import tables
from react_agent.lab.report.data import disagreements, named_or_baseline, page_data
from react_agent.lab.report.traces import packed_traces
from react_agent.lab.scoring.by_tool import tool_report
from react_agent.lab.scoring.comparing import p_value, points
from react_agent.lab.scoring.figures import Summary
from react_agent.lab.scoring.gates import Gate, remember_gate
from react_agent.lab.scoring.results import Results
from react_agent.lab.scoring.summary import summarise
from react_agent.support.text import counted, to_json


def write_report(folder: Path, results: Results, gate: Gate) -> Summary:
    """Write summary.json and report.html, and keep the gate for the next time."""
    gate = with_todays_labels(gate, results, folder)
    summary = summarise(results, gate)
    remember_gate(folder, gate)
    output(folder, SUMMARY).write(to_json(summary.to_dict(), indent=2) + "\n")
    if results.approvals:  # These serve when the scorer is no longer at hand.
        write_json(folder / APPROVALS, results.approvals)
    _write_page(folder, results, summary, gate)
    return summary


def _write_page(folder: Path, results: Results, summary: Summary, gate: Gate) -> None:
    is_gated = bool(summary.gates or gate.saved)
    gated_wording = summary.advice.focus if is_gated else None
    template = templates().get_template("report.html")
    overview_html = overview(results, summary, gate, gated_wording)
    data = page_data(results, summary, gate)
    journal = folder / RUNS
    runs = read_runs(journal) if journal.exists() else ()
    page = template.generate(
        is_audit=results.manifest.is_audit,
        overview=Markup(overview_html),
        data=data,
        traces=packed_traces(runs),
    )
    with output(folder, REPORT).open() as file:
        file.writelines(part.encode(errors="replace") for part in page)


def overview(results: Results, summary: Summary, gate: Gate, wording: str | None) -> str:
    """Render the finding and each model's tables. The table of tools is of this wording."""
    sections = []
    first_column = 0
    for model, group in zip(summary.models, results.manifest.by_model(), strict=True):
        shown = named_or_baseline(wording, group)
        by_tool = model.by_tool
        if by_tool and shown is not group[0]:
            by_tool = tool_report(results, shown, gate)
        sections.append((model, by_tool, group.index(shown), first_column))
        first_column += len(group)
    may_see_disagreement = False
    if summary.advice.rival and not summary.advice.winner:
        may_see_disagreement = bool(disagreements(results, summary))
    template = templates().get_template("overview.html")
    return template.render(
        summary=summary,
        sections=sections,
        is_audit=results.manifest.is_audit,
        has_saved=bool(gate.saved),
        shared_confusions=tables.shared_confusions(summary),
        may_see_disagreement=may_see_disagreement,
    )


def _breakable(name: str) -> Markup:
    """Let a tool's name wrap between its words."""
    return Markup("<wbr>").join(re.split(r"(?<=[_./-])|(?<=[a-z])(?=[A-Z])", name))


@cache
def templates(package: str = "react_agent.lab.report") -> Environment:
    """Return the Jinja environment for a package's templates, with the filters that they use."""
    environment = Environment(
        loader=PackageLoader(package), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_function"] = lambda value, **_: to_json(value, compact=True)
    environment.filters |= {
        "percent": tables.percent,
        "measure_rows": tables.measure_rows,
        "points": points,
        "p_value": p_value,
        "counted": counted,
        "breakable": _breakable,
    }
    return environment
