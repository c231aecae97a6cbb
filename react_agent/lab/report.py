"""Writing an experiment's summary.json and report.html."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, StrictUndefined

from react_agent.batch.journal import read_runs
from react_agent.lab.folder import APPROVALS, REPORT, RUNS, SUMMARY, changes, write_json
from react_agent.lab.plot import effects_svg
from react_agent.lab.results import Results, Scored, shares
from react_agent.lab.summary import summarise
from react_agent.lab.table import tables
from react_agent.support.files import replacing
from react_agent.support.text import clip, to_json

_SHOWN_LENGTH = 1500  # of each text in a trace; runs.jsonl has it whole


class GridRow(NamedTuple):
    question: str
    expected: str
    cells: list[list[Scored]]
    disagreement: float


def write_report(folder: Path, results: Results, saved: Results | None = None) -> dict[str, Any]:
    summary = summarise(results, saved)
    write_json(folder / SUMMARY, summary)
    if results.approvals:  # for when the scorer is no longer at hand
        write_json(folder / APPROVALS, results.approvals)

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_function"] = lambda value, **_: to_json(value, compact=True)
    template = environment.from_string(
        files(__package__).joinpath("report.html.jinja").read_text("utf-8")
    )
    baseline, *others = results.manifest["variants"]
    page = template.generate(
        summary=summary,
        tables=tables(summary),
        plot=effects_svg(summary["variants"]),
        baseline=baseline,
        changes={variant["name"]: changes(baseline, variant) for variant in others},
        grid=_grid(results),
        traces=_traces(folder),
    )
    with replacing(folder / REPORT) as file:
        file.writelines(part.encode(errors="replace") for part in page)
    return summary


def _grid(results: Results) -> list[GridRow]:
    rows, right = [], list(map(shares, results.by_variant.values()))
    for row, (question, label) in results.rows.items():
        cells = [questions[row] for questions in results.by_variant.values()]
        scored = [each[row] for each in right if row in each] or [0]
        rows.append(GridRow(question, str(label), cells, max(scored) - min(scored)))
    return sorted(rows, key=lambda row: -row.disagreement)


def _traces(folder: Path) -> Iterator[dict[str, Any]]:
    for run in read_runs(folder / RUNS):
        parts: list[tuple[str, str | None]] = [("Question", run.question)]
        for step in run.steps:
            parts += [
                ("Model", step.completion.strip()),
                (step.tool or "Correction", step.observation),
            ]
        parts += [
            ("Answer", run.answer),
            ("Not in any record", ", ".join(run.unsupported)),
            ("Error", run.error),
            ("Records from", ", ".join(dict.fromkeys(book.credit for book in run.books))),
        ]
        yield {
            "title": f"{run.meta['variant']}: {run.status}, {run.usage.seconds:.1f} s",
            "parts": [(label, clip(text, _SHOWN_LENGTH)) for label, text in parts if text],
        }
