"""An experiment from Python, as in a notebook or a test."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from react_agent.batch.questions import from_entry
from react_agent.lab.report.page import write_report
from react_agent.lab.running import run_spec
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import score_folder
from react_agent.lab.spec import Scorer, build_spec, check_expected_tools, load_spec
from react_agent.support.errors import UsageError

_Table = Mapping[str, Any]


def run_experiment(
    spec: str | Path | None = None,
    out: str | Path | None = None,
    *,
    questions: Iterable[_Table | str] | str | Path | None = None,
    variants: Iterable[_Table] | Mapping[str, _Table] | None = None,
    base: _Table | None = None,
    scorer: Scorer | None = None,
    first_call: bool | None = None,
    repeats: int | None = None,
    concurrency: int | None = None,
    fresh: bool = False,
    **keys: Any,
) -> dict[str, Any]:
    """Run a spec's file, or a spec's keys as keywords. Return what `summary.json` holds.

    `variants` are tables of options, each with its `name` or keyed by it. With no `out`, nothing
    is kept.
    """
    if isinstance(variants, Mapping):
        variants = [{**options, "name": name} for name, options in variants.items()]
    if not isinstance(questions, str | Path | None):
        try:
            questions = [from_entry(row) for row in questions]  # type: ignore[misc]
        except (ValueError, TypeError) as error:
            raise UsageError(f"questions: {error}.") from None
    if variants:
        variants = list(variants)
    keys |= {
        "questions": questions or None,
        "variant": variants,
        "base": base,
        "scorer": scorer,
        "first_call": first_call,
        "repeats": repeats,
        "concurrency": concurrency,
    }

    if spec:
        given = [name for name, value in keys.items() if value is not None]
        if given:
            raise UsageError(f"With a spec's file, {given[0]} belongs in that file.")
        loaded = load_spec(Path(spec))
    else:
        loaded = build_spec(keys, path=None)
    check_expected_tools(loaded)

    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(out or scratch)
        run_spec(loaded, folder, fresh=fresh)
        results = score_folder(folder, loaded.scorer)
        summary = write_report(folder, results, Gate())
        return summary.to_dict()
