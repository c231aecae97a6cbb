"""An experiment's spec, checked whole before any model is called."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from react_agent.batch.questions import Question, read_questions
from react_agent.core.run import NO_TOOL, Run
from react_agent.files.code import load_code
from react_agent.files.reading import check_format, read_toml
from react_agent.lab import labels
from react_agent.lab.labels import ListedQuestion, is_doubtful, label_of, tools_of
from react_agent.lab.spec_keys import BASE_KEYS, TOP_KEYS, VARIANT_KEYS, checked_table
from react_agent.lab.variants import Variant, ablations, build_variant
from react_agent.models.loading import capabilities_of
from react_agent.prompting.prompt_set import merge
from react_agent.support.errors import UsageError, prefixed, unknown, warn

FORMAT = 1
MAX_VARIANTS = 100
MAX_RUNS = 1_000_000

Scorer = Callable[[Run, dict[str, Any]], bool | float | Awaitable[bool | float]]

_AS_A_HOST = {"engine": "graph", "prompt": "audit@2"}


@dataclass(frozen=True)
class Spec:
    """An experiment, with its questions read and its variants built."""

    questions: list[Question]
    variants: list[Variant]  # The first is the baseline.
    models: list[str] = field(default_factory=list)  # With several, each has all the wordings.
    path: Path | None = None
    questions_path: Path | None = None
    repeats: int = 1
    both_orders: bool = False
    is_audit: bool = False
    concurrency: int = 4
    seed: int = 0
    scorer: Scorer | None = None
    scorer_reference: str | None = None
    doubtful: list[ListedQuestion] = field(default_factory=list)

    @property
    def runs_a_question(self) -> int:
        orders = 2 if self.both_orders else 1
        return self.repeats * orders

    @property
    def baselines(self) -> list[Variant]:
        """The first wording, on each model."""
        return [variant for variant in self.variants if variant.wording == self.variants[0].wording]


def load_spec(path: Path, like: Sequence[Variant] = ()) -> Spec:
    data = read_toml(path)
    with prefixed(f"{path}: "):
        return build_spec(data, path, like)


def build_spec(given: Mapping[str, Any], path: Path | None, like: Sequence[Variant] = ()) -> Spec:
    """Check and build a spec. With no `path`, it comes from Python.

    `like` may have a variant for each model, which lends its loaded tools.
    """
    data = checked_table(given, TOP_KEYS, path)
    check_format(data.get("format", FORMAT), FORMAT, "The spec")
    if "questions" not in data:
        raise UsageError('questions: it is missing. Add questions = "FILE".')
    scorer, scorer_reference = _scorer_of(data)
    rows, source = _rows_of(data)

    base = {"first_call": data.get("first_call"), "measure": data.get("measure")}
    base |= checked_table(data.get("base", {}), BASE_KEYS, path, "base.")
    ablate = base.pop("ablate", None) or data.get("ablate")
    tables = _variant_tables(data, base, ablate, path)

    by_probability = any(table["measure"] == "probability" for table in tables)
    labels.check_rows(
        rows, source or "questions", has_scorer=bool(scorer), needs_tool=by_probability
    )
    doubtful = labels.set_aside(rows)
    questions = [row for row in rows if not is_doubtful(row.meta)]
    if not questions:
        raise UsageError("Every question is marked as doubtful. Correct some, and remove the mark.")

    is_audit = data.get("audit", False)
    listed_models = _listed_models(base, tables)
    variants: list[Variant] = []
    for index, model in enumerate(listed_models or [None]):
        lender = like[index] if index < len(like) else None
        variants += _build_variants(model, tables, ablate, questions, lender, is_audit=is_audit)
    models = []
    if len(listed_models) > 1:
        models = list(dict.fromkeys(variant.agent.model_name for variant in variants))

    repeats = data.get("repeats", 1)
    orders = 2 if data.get("both_orders") else 1
    runs = len(variants) * len(questions) * repeats * orders
    if len(variants) > MAX_VARIANTS or runs > MAX_RUNS:
        raise UsageError(f"The limits are {MAX_VARIANTS} variants and {MAX_RUNS:,} runs.")
    by_key = {variant.key: variant for variant in variants}
    optional = {key: data[key] for key in ("both_orders", "concurrency", "seed") if key in data}
    return Spec(
        questions=_rows_for_offered_tools(variants, questions),
        variants=list(by_key.values()),
        models=models,
        path=path,
        questions_path=source,
        repeats=repeats,
        is_audit=is_audit,
        doubtful=doubtful,
        scorer=scorer,
        scorer_reference=scorer_reference,
        **optional,
    )


def _scorer_of(data: Mapping[str, Any]) -> tuple[Scorer | None, str | None]:
    """Return the spec's scorer and, if it comes from a file, its reference."""
    scorer = data.get("scorer")
    if not isinstance(scorer, str):
        return scorer, None
    reference = str(Path(scorer).absolute())
    return load_scorer(reference), reference


def _rows_of(data: Mapping[str, Any]) -> tuple[list[Question], Path | None]:
    """Return the spec's questions and, if they come from a file, its path."""
    questions = data["questions"]
    if not isinstance(questions, str | Path):
        return questions, None
    source = Path(questions)
    return read_questions(source), source


def _variant_tables(
    data: Mapping[str, Any], base: dict[str, Any], ablate: str | None, path: Path | None
) -> list[dict[str, Any]]:
    """Check each variant's table, and return them with the base's options merged in."""
    given = data.get("variant")
    if not given and ablate:
        given = [{"name": "full"}]
    if not given:
        raise UsageError("variant: there is none. Add a [[variant]] with a name.")
    tables = []
    for number, table in enumerate(given, 1):
        own = checked_table(table, VARIANT_KEYS, path, f"variant {number}: ")
        tables.append(merge(base, own))
    return tables


def _listed_models(base: dict[str, Any], tables: list[dict[str, Any]]) -> list[Any]:
    """Return the distinct models in the base, if it has a list of them."""
    listed = base.get("model")
    if not isinstance(listed, list):
        return []
    models = list(dict.fromkeys(listed))
    if models and any(table["model"] != listed for table in tables):
        raise UsageError("model: with a list of models in [base], a variant cannot have its own.")
    return models


def _build_variants(
    model: object,
    tables: list[dict[str, Any]],
    ablate: str | None,
    questions: list[Question],
    lender: Variant | None,
    *,
    is_audit: bool,
) -> list[Variant]:
    """Build the variants of one model. The first lends its loaded tools to the others."""
    variants: list[Variant] = []
    for number, table in enumerate(tables, 1):
        options = dict(table)
        if model:
            options["model"] = model
        if is_audit:
            options = for_an_audit(options)
        like = variants[0] if variants else lender
        variants += build_variant(options, number, questions, like)
    if ablate:
        variants += ablations(variants[0], ablate, questions)
    names = [variant.wording for variant in variants]
    for name in names:
        if names.count(name) > 1:
            raise UsageError(f"name: two variants are called {name!r}.")
    return variants


def for_an_audit(options: dict[str, Any]) -> dict[str, Any]:
    """Judge the first call in the way that suits the model: by probability, or as a host would."""
    model = options.get("model")
    model_name = model if isinstance(model, str) else ""
    capabilities = capabilities_of(model_name)
    if capabilities.probabilities and not options.get("first_call"):
        return options | {"measure": "probability"}
    if capabilities.tool_calls and not capabilities.probabilities:
        options = _AS_A_HOST | options
    return options | {"first_call": True, "measure": None}


def load_scorer(reference: str) -> Scorer:
    named = load_code(reference).named
    scorer: Scorer | None = next(iter(named.values()), None)
    if not callable(scorer):
        raise UsageError('scorer: it must name a function, as in "FILE.py:NAME".')
    return scorer


def check_expected_tools(spec: Spec, left_out: Collection[str] = ()) -> None:
    """Refuse a label that names no tool. One variant may lack a tool on purpose, but not all."""
    known = {*_offered(spec.variants), *left_out}
    expected: set[str] = set()
    for _, meta in spec.questions:
        if tools_of(meta) is None:
            expected.update(label_of(meta).tools)
    if missing := expected - known:
        complaint = unknown("tool", min(missing), sorted(known))
        raise UsageError(f"expect_tool: {complaint}")


def _offered(variants: Sequence[Variant]) -> set[str]:
    """Return all that a label may name: the key or the name of any variant's tool, or no tool."""
    offered = {NO_TOOL}
    for variant in variants:
        names = variant.agent.setup.names
        offered.update(names.keys(), names.values())
    return offered


def _rows_for_offered_tools(
    variants: Sequence[Variant], questions: list[Question]
) -> list[Question]:
    """Drop the questions for tools that `only`, `skip` or `read_only` leave out."""
    left_out = variants[0].agent.toolbox.left_out - _offered(variants)
    kept = []
    for row in questions:
        expected = label_of(row.meta).tools
        if not expected or not left_out.issuperset(expected):
            kept.append(row)
    if not kept:
        raise UsageError("Every question expects a tool that is left out.")
    if count := len(questions) - len(kept):
        warn(f"{count} questions expect a tool that is left out, and are not asked.")
    return kept
