"""An experiment's spec, checked whole before any model is called."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from react_agent.agent.from_toolsets import beside
from react_agent.agent.options import DECLARED, Options, checked_question
from react_agent.agent.runner import Runner
from react_agent.batch.questions import Question, read_questions
from react_agent.core.run import Run
from react_agent.lab.labels import NO_TOOL, label_of, tools_of
from react_agent.lab.sentences import split_sentences
from react_agent.prompting.loading import built_in_ref
from react_agent.prompting.prompt_set import merge
from react_agent.support.checking import table
from react_agent.support.code import load_code
from react_agent.support.errors import UsageError, unknown
from react_agent.support.files import check_format, read_toml
from react_agent.support.text import clip, digest, one_line

FORMAT = 1
MAX_VARIANTS = 100
MAX_RUNS = 1_000_000

Scorer = Callable[[Run, dict[str, Any]], bool]

_OPTIONS = {name: declared.kind for name, declared in DECLARED.items()} | {"ablate": str}
# From Python, these may be the things themselves.
_OBJECTS = dict.fromkeys(("model", "tools", "prompt", "env_file", "questions", "scorer"), Any)
_TOP = {
    **dict.fromkeys(("format", "concurrency", "seed"), int),
    **dict.fromkeys(("questions", "ablate", "scorer"), str),
    "repeats": Annotated[int, Meta(ge=1, le=1000)],
    "first_call": bool,
    "base": dict,
    "variant": list,
}


@dataclass(frozen=True)
class Variant:
    name: str
    options: Options


@dataclass(frozen=True)
class Spec:
    questions: list[Question]
    questions_path: Path | None
    variants: list[Variant]  # the first is the baseline
    repeats: int
    concurrency: int
    seed: int
    scorer: Scorer | None
    scorer_reference: str | None


def load_spec(path: Path) -> Spec:
    data = read_toml(path)
    try:
        return build_spec(data, path.parent)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def build_spec(given: Mapping[str, Any], folder: Path, *, from_python: bool = False) -> Spec:
    """Paths are relative to `folder`."""

    def checked(part: object, kinds: dict[str, Any], where: str) -> dict[str, Any]:
        if isinstance(part, Mapping):
            part = {
                str(key).replace("-", "_"): value
                for key, value in part.items()
                if value is not None
            }
        return table(
            part,
            {key: _OBJECTS.get(key, kind) if from_python else kind for key, kind in kinds.items()},
            where,
        )

    data = checked(given, _TOP, "")
    check_format(data.get("format", FORMAT), FORMAT, "The spec")
    if "questions" not in data:
        raise UsageError('questions: it is missing. Add questions = "FILE".')
    scorer, reference = data.get("scorer"), None
    if isinstance(scorer, str):
        scorer = load_scorer(reference := str((folder / scorer).absolute()))
    path = folder / data["questions"] if isinstance(data["questions"], str | Path) else None
    questions = read_questions(path) if path else data["questions"]
    _check_rows(questions, path or "questions", has_scorer=bool(scorer))

    base = {"first_call": data.get("first_call")} | checked(data.get("base", {}), _OPTIONS, "base.")
    ablate = base.pop("ablate", None) or data.get("ablate")
    tables = data.get("variant") or ([{"name": "full"}] if ablate else [])
    if not tables:
        raise UsageError("variant: there is none. Add a [[variant]] with a name.")
    variants = []
    for number, own in enumerate(tables, 1):
        own = checked(own, {"name": str, **_OPTIONS}, f"variant {number}: ")
        variants += _variants(_beside(merge(base, own), folder), number, questions)
    if ablate:
        variants += _ablations(variants[0], ablate, questions)

    names, repeats = [variant.name for variant in variants], data.get("repeats", 1)
    if twice := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"name: two variants are called {twice[0]!r}.")
    if len(variants) > MAX_VARIANTS or len(variants) * len(questions) * repeats > MAX_RUNS:
        raise UsageError(f"The limits are {MAX_VARIANTS} variants and {MAX_RUNS:,} runs.")
    _check_expected_tools(variants, questions)
    return Spec(
        questions,
        path,
        variants,
        repeats,
        data.get("concurrency", 4),
        data.get("seed", 0),
        scorer,
        reference,
    )


def load_scorer(reference: str) -> Scorer:
    scorer: Scorer | None = next(iter(load_code(reference).named.values()), None)
    if not callable(scorer):
        raise UsageError('scorer: it must name a function, as in "FILE.py:NAME".')
    return scorer


def descriptions_in(runner: Runner, questions: Sequence[Question]) -> dict[str, set[str]]:
    """Each description that some question is asked under. Rows' own tools may differ in it."""
    found: dict[str, set[str]] = {}
    for tools in {
        digest(tools): tools for tools in (tools_of(meta) for _, meta in questions)
    }.values():
        for listing in (runner.setup if tools is None else runner.with_schemas(tools)).listings:
            for key, text in listing.descriptions.items():
                found.setdefault(key, set()).add(text)
    return found


def _check_rows(questions: Sequence[Question], name: object, *, has_scorer: bool) -> None:
    for number, (text, meta) in enumerate(questions, 1):
        try:
            checked_question(text)
            if not any(label_of(meta)) and not has_scorer:
                raise UsageError(
                    'it needs an "expect", an "expect_tool" or "expect_args", or a scorer.'
                )
        except UsageError as error:
            raise UsageError(f"{name}, question {number}: {error}") from None


def _check_expected_tools(variants: Sequence[Variant], questions: Sequence[Question]) -> None:
    """A variant may lack the tool on purpose, but a tool that none has is a slip."""
    wanted = {label_of(meta).tool for _, meta in questions if tools_of(meta) is None} - {
        None,
        NO_TOOL,
    }
    listings = (listing for v in variants if wanted for listing in Runner(v.options).setup.listings)
    known = {name for listing in listings for name in (listing.name, listing.tool.key)}
    if strange := wanted - known:
        raise UsageError(f"expect_tool: {unknown('tool', min(map(str, strange)), sorted(known))}")


def _variants(own: dict[str, Any], number: int, questions: Sequence[Question]) -> list[Variant]:
    name, ablate = own.pop("name", "").strip(), own.pop("ablate", None)
    if not name and not ablate:
        raise UsageError(f"variant {number}: name: it is missing.")
    try:
        variant = Variant(name or "full", Options(**own))
        runner = Runner(variant.options)
        runner.check_keys(list(descriptions_in(runner, questions)))
        if not variant.options.first_call and any(tools_of(meta) for _, meta in questions):
            raise UsageError("a row's own tools are bare schemas, so they need first_call = true.")
    except UsageError as error:
        raise UsageError(f"variant {name or number}: {error}") from None
    if not ablate:
        return [variant]
    # An ablation is compared with the baseline, so only a baseline needs a whole copy too.
    ablations = list(
        _ablations(variant, ablate, questions, f"{name}: " if name and number > 1 else "")
    )
    return [variant, *ablations] if number == 1 else ablations


def _beside(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    moved = options | {"first_call": options["first_call"] or None}
    if (
        (prompt := str(options.get("prompt", "@")))
        and not built_in_ref(prompt)
        and "@" not in prompt
    ):
        moved["prompt"] = folder / prompt
    if "env_file" in options:
        moved["env_file"] = folder / options["env_file"]
    if "tools" in options:
        moved["tools"] = beside(folder, options["tools"])
    return moved


def _ablations(
    whole: Variant, key: str, questions: Sequence[Question], prefix: str = ""
) -> Iterator[Variant]:
    descriptions = descriptions_in(Runner(whole.options), questions)
    if key not in descriptions:
        raise UsageError(f"ablate: {unknown('tool', key, descriptions)}")
    if len(descriptions[key]) > 1 or not (sentences := split_sentences(min(descriptions[key]))):
        raise UsageError(f"ablate: {key} has no description, or another in each row.")
    for at, sentence in enumerate(sentences):
        rest = "".join(sentences[:at] + sentences[at + 1 :])
        changed = {
            **(whole.options.descriptions or {}),
            key: rest if sentences[at + 1 :] else rest.rstrip(),
        }
        name = f"{prefix}without {at + 1}: {clip(one_line(sentence), 40)}"
        yield Variant(name, replace(whole.options, descriptions=changed))
