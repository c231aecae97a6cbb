"""An experiment's spec, checked whole before any model is called."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from react_agent import tools
from react_agent.agent.options import Options, checked_question
from react_agent.agent.runner import Runner
from react_agent.batch.questions import Question, read_questions
from react_agent.lab.scoring import expectation
from react_agent.lab.sentences import split_sentences
from react_agent.prompting.loading import built_in_ref
from react_agent.prompting.prompt_set import merge
from react_agent.support.errors import UsageError, unknown
from react_agent.support.files import check_format, read_toml
from react_agent.support.text import clip, one_line

FORMAT = 1
MAX_REPEATS = 1000
MAX_VARIANTS = 100
MAX_RUNS = 1_000_000

_Types = Mapping[str, tuple[type, ...]]
_OPTIONS: _Types = {
    **dict.fromkeys(
        ("model", "prompt", "engine", "search", "parser", "memory", "env_file"), (str,)
    ),
    **dict.fromkeys(("guide", "offline"), (bool,)),
    "tools": (list, str),
    "descriptions": (dict,),
    "max_steps": (int,),
    "timeout": (int, float),
    "ablate": (str,),
}
_TOP: _Types = {
    **dict.fromkeys(("format", "repeats", "concurrency"), (int,)),
    **dict.fromkeys(("questions", "ablate"), (str,)),
    "base": (dict,),
    "variant": (list,),
}
_IN_WORDS = {str: "text", bool: "true or false", list: "a list", dict: "a table", int: "a number"}


@dataclass(frozen=True)
class Variant:
    name: str
    options: Options


@dataclass(frozen=True)
class Spec:
    questions_path: Path
    questions: list[Question]
    repeats: int
    concurrency: int
    variants: list[Variant]  # the first is the baseline


def load_spec(path: Path) -> Spec:
    data = read_toml(path)
    try:
        return _build(data, path.parent)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def read_labelled(path: Path) -> list[Question]:
    questions = read_questions(path)
    for number, question in enumerate(questions, 1):
        try:
            checked_question(question.text)
            expectation(question.meta)
        except UsageError as error:
            raise UsageError(f"{path}, question {number}: {error}") from None
    return questions


def _build(data: dict[str, Any], folder: Path) -> Spec:
    data = _checked(data, _TOP, "")
    check_format(data.get("format", FORMAT), FORMAT, "The spec")
    if "questions" not in data:
        raise UsageError('questions: it is missing. Add questions = "FILE".')
    base = _checked(data.get("base", {}), _OPTIONS, "base.")
    ablate = base.pop("ablate", None) or data.get("ablate")
    tables = data.get("variant") or ([{"name": "full"}] if ablate else [])
    if not tables:
        raise UsageError("variant: there is none. Add a [[variant]] with a name.")
    variants = []
    for number, table in enumerate(tables, 1):
        own = _checked(table, {"name": (str,), **_OPTIONS}, f"variant {number}: ")
        variants += _variants(merge(base, own), number, folder)
    if ablate:
        variants += _ablations(variants[0], ablate)

    names = [variant.name for variant in variants]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"name: two variants are called {twice[0]!r}.")
    questions = read_labelled(folder / data["questions"])
    spec = Spec(
        folder / data["questions"],
        questions,
        data.get("repeats", 1),
        data.get("concurrency", 4),
        variants,
    )
    if not 1 <= spec.repeats <= MAX_REPEATS:
        raise UsageError(f"repeats: it must be from 1 to {MAX_REPEATS}.")
    if len(variants) > MAX_VARIANTS or len(variants) * len(questions) * spec.repeats > MAX_RUNS:
        raise UsageError(f"The limits are {MAX_VARIANTS} variants and {MAX_RUNS:,} runs.")
    return spec


def _checked(table: object, types: _Types, where: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UsageError(f"{where}it must be a table.")
    checked = {key.replace("-", "_"): value for key, value in table.items()}
    for key, value in checked.items():
        if key not in types:
            raise UsageError(f"{where}{key}: {unknown('key', key, types)}")
        if type(value) not in types[key]:
            kind = "[[variant]] tables" if key == "variant" else _IN_WORDS[types[key][0]]
            raise UsageError(f"{where}{key}: it must be {kind}.")
        items = value.values() if isinstance(value, dict) else value
        if key in ("tools", "descriptions") and not all(isinstance(item, str) for item in items):
            raise UsageError(f"{where}{key}: each entry must be text.")
    return checked


def _variants(table: dict[str, Any], number: int, folder: Path) -> list[Variant]:
    name, ablate = table.pop("name", "").strip(), table.pop("ablate", None)
    if not name and not ablate:
        raise UsageError(f"variant {number}: name: it is missing.")
    try:
        variant = Variant(name or "full", Options(**_beside(table, folder)))
        Runner(variant.options)
    except UsageError as error:
        raise UsageError(f"variant {name or number}: {error}") from None
    if not ablate:
        return [variant]
    # An ablation is compared with the baseline, so only a baseline needs a whole copy too.
    ablations = list(_ablations(variant, ablate, f"{name}: " if name and number > 1 else ""))
    return [variant, *ablations] if number == 1 else ablations


def _beside(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Paths are relative to the spec."""
    moved = dict(table)
    if "prompt" in table and not built_in_ref(table["prompt"]) and "@" not in table["prompt"]:
        moved["prompt"] = folder / table["prompt"]
    if "env_file" in table:
        moved["env_file"] = folder / table["env_file"]
    if (given := table.get("tools")) is not None:
        listed = tools.names(given) if isinstance(given, str) else given
        moved["tools"] = [str(folder / tool) if ".py" in tool else tool for tool in listed]
    return moved


def _ablations(whole: Variant, tool: str, prefix: str = "") -> Iterator[Variant]:
    descriptions = {key: text for key, _, text in Runner(whole.options).setup.listings}
    if tool not in descriptions:
        raise UsageError(f"ablate: {unknown('tool', tool, descriptions)}")
    sentences = split_sentences(descriptions[tool])
    for at, sentence in enumerate(sentences):
        rest = "".join(sentences[:at] + sentences[at + 1 :])
        changed = {
            **(whole.options.descriptions or {}),
            tool: rest if sentences[at + 1 :] else rest.rstrip(),
        }
        name = f"{prefix}without {at + 1}: {clip(one_line(sentence), 40)}"
        yield Variant(name, replace(whole.options, descriptions=changed))
