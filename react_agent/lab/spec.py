"""An experiment's spec, checked whole before any model is called."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from react_agent.agent.options import DECLARED, OBJECT, options_that
from react_agent.batch.questions import Question, read_questions
from react_agent.core.run import NO_TOOL, Run
from react_agent.files.code import load_code
from react_agent.files.reading import check_format, read_toml
from react_agent.lab import labels
from react_agent.lab.labels import ListedQuestion, is_doubtful, label_of, tools_of
from react_agent.lab.spec_file import with_paths
from react_agent.lab.variants import Variant, ablations, build_variant
from react_agent.models.loading import capabilities_of
from react_agent.prompting.prompt_set import merge
from react_agent.support.checking import table
from react_agent.support.errors import UsageError, prefixed, unknown, warn

FORMAT = 1
MAX_VARIANTS = 100
MAX_RUNS = 1_000_000

Scorer = Callable[[Run, dict[str, Any]], bool | float | Awaitable[bool | float]]

# Options itself checks a choice, and suggests the nearest one.
_OPTIONS = {name: str if each.choices else each.kind for name, each in DECLARED.items()}
_OPTIONS["ablate"] = str
_BASE = _OPTIONS | {"model": str | list[str]}
_AS_A_HOST = {"engine": "graph", "prompt": "audit@2"}
_VARIANT = {"name": str, "tuned": bool, "started_from": str, **_OPTIONS}
# From Python, these may be the things themselves.
_OBJECTS = dict.fromkeys((*options_that(OBJECT), "questions", "scorer"), Any)
_TOP = {
    **dict.fromkeys(("format", "concurrency", "seed"), int),
    **dict.fromkeys(("questions", "questions_from", "ablate", "scorer", "measure"), str),
    "from_flags": list[str],
    **dict.fromkeys(("first_call", "both_orders", "audit"), bool),
    "repeats": Annotated[int, Meta(ge=1, le=1000)],
    "base": dict,
    "variant": list,
}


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
        return self.repeats * (2 if self.both_orders else 1)

    @property
    def baselines(self) -> list[Variant]:
        """The first wording, on each model."""
        return [v for v in self.variants if v.wording == self.variants[0].wording]


def load_spec(path: Path, like: Sequence[Variant] = ()) -> Spec:
    data = read_toml(path)
    with prefixed(f"{path}: "):
        return build_spec(data, path, like)


def build_spec(given: Mapping[str, Any], path: Path | None, like: Sequence[Variant] = ()) -> Spec:
    """Check and build a spec. With no `path`, it comes from Python.

    `like` may have a variant for each model, which lends its loaded tools.
    """

    def checked(part: object, kinds: dict[str, Any], where: str) -> dict[str, Any]:
        if isinstance(part, Mapping):
            part = {str(k).replace("-", "_"): v for k, v in part.items() if v is not None}
        kinds = {key: kind if path else _OBJECTS.get(key, kind) for key, kind in kinds.items()}
        kinds = {key: kind for key, kind in kinds.items() if kind}
        folder = path.parent if path else Path()
        return with_paths(table(part, kinds, where), lambda file: folder / file)

    data = checked(given, _TOP, "")
    check_format(data.get("format", FORMAT), FORMAT, "The spec")
    if "questions" not in data:
        raise UsageError('questions: it is missing. Add questions = "FILE".')
    scorer, reference = data.get("scorer"), None
    if isinstance(scorer, str):
        scorer = load_scorer(reference := str(Path(scorer).absolute()))
    source = Path(data["questions"]) if isinstance(data["questions"], str | Path) else None
    questions = read_questions(source) if source else data["questions"]

    base = {key: data.get(key) for key in ("first_call", "measure")}
    base |= checked(data.get("base", {}), _BASE, "base.")
    ablate = base.pop("ablate", None) or data.get("ablate")
    tables = [
        merge(base, checked(own, _VARIANT, f"variant {number}: "))
        for number, own in enumerate(data.get("variant") or [{"name": "full"}] * bool(ablate), 1)
    ]
    if not tables:
        raise UsageError("variant: there is none. Add a [[variant]] with a name.")
    by_probability = any(own["measure"] == "probability" for own in tables)
    labels.check_rows(questions, source or "questions", bool(scorer), needs_tool=by_probability)
    doubtful = labels.set_aside(questions)
    questions = [question for question in questions if not is_doubtful(question.meta)]
    if not questions:
        raise UsageError("Every question is marked as doubtful. Correct some, and remove the mark.")
    listed = base.get("model")
    models = list(dict.fromkeys(listed)) if isinstance(listed, list) else []
    if models and any(own["model"] != base["model"] for own in tables):
        raise UsageError("model: with a list of models in [base], a variant cannot have its own.")
    variants: list[Variant] = []
    for index, model in enumerate(models or [None]):
        of_model: list[Variant] = []
        for number, own in enumerate(tables, 1):
            own = own | ({"model": model} if model else {})
            own = for_an_audit(own) if data.get("audit") else own
            of_model += build_variant(own, number, questions, [*of_model, *like[index:], None][0])
        of_model += ablations(of_model[0], ablate, questions) if ablate else []
        names = [variant.wording for variant in of_model]
        if twice := [name for name in names if names.count(name) > 1]:
            raise UsageError(f"name: two variants are called {twice[0]!r}.")
        variants += of_model

    models = list(dict.fromkeys(v.agent.model_name for v in variants)) if models[1:] else []
    repeats = data.get("repeats", 1)
    if len(variants) > MAX_VARIANTS or len(variants) * len(questions) * repeats > MAX_RUNS:
        raise UsageError(f"The limits are {MAX_VARIANTS} variants and {MAX_RUNS:,} runs.")
    return Spec(
        _rows_for_offered_tools(variants, questions),
        list({variant.key: variant for variant in variants}.values()),
        models=models,
        path=path,
        questions_path=source,
        repeats=repeats,
        is_audit=data.get("audit", False),
        doubtful=doubtful,
        scorer=scorer,
        scorer_reference=reference,
        **{key: data[key] for key in ("both_orders", "concurrency", "seed") if key in data},
    )


def for_an_audit(options: dict[str, Any]) -> dict[str, Any]:
    """Judge the first call in the way that suits the model: by probability, or as a host would."""
    model = options.get("model")
    can = capabilities_of(model if isinstance(model, str) else "")
    if can.probabilities and not options.get("first_call"):
        return options | {"measure": "probability"}
    usual = _AS_A_HOST if can.tool_calls and not can.probabilities else {}
    return usual | options | {"first_call": True, "measure": None}


def load_scorer(reference: str) -> Scorer:
    scorer: Scorer | None = next(iter(load_code(reference).named.values()), None)
    if not callable(scorer):
        raise UsageError('scorer: it must name a function, as in "FILE.py:NAME".')
    return scorer


def check_expected_tools(spec: Spec, left_out: Collection[str] = ()) -> None:
    """Refuse a label that names no tool. One variant may lack a tool on purpose, but not all."""
    known = {*_offered(spec.variants), *left_out}
    rows = (meta for _, meta in spec.questions if tools_of(meta) is None)
    if strange := {tool for meta in rows for tool in label_of(meta).tools} - known:
        raise UsageError(f"expect_tool: {unknown('tool', min(strange), sorted(known))}")


def _offered(variants: Sequence[Variant]) -> set[str]:
    pairs = (pair for variant in variants for pair in variant.agent.setup.names.items())
    return {NO_TOOL, *(name for pair in pairs for name in pair)}


def _rows_for_offered_tools(
    variants: Sequence[Variant], questions: list[Question]
) -> list[Question]:
    """Drop the questions for tools that `only`, `skip` or `read_only` leave out."""
    left_out = variants[0].agent.toolbox.left_out - _offered(variants)
    kept = [row for row in questions if not left_out.issuperset(label_of(row.meta).tools or [""])]
    if not kept:
        raise UsageError("Every question expects a tool that is left out.")
    if count := len(questions) - len(kept):
        warn(f"{count} questions expect a tool that is left out, and are not asked.")
    return kept
