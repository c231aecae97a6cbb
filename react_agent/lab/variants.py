"""Building a spec's variants, each of them once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import eq
from typing import Any

from react_agent.agent.asking import first_prompt
from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import Options
from react_agent.batch.questions import Question
from react_agent.lab.labels import tools_of
from react_agent.language.sentences import split_sentences
from react_agent.support.errors import UsageError, prefixed, unknown
from react_agent.support.text import clip, digest, one_line


@dataclass(frozen=True)
class Variant:
    """One wording on one model, ready to run."""

    wording: str  # The variant's name in the spec.
    agent: LoadedAgent
    tuned: bool = False  # It was worded by someone who had seen these questions.
    started_from: str | None = None  # The variant of which it is an edit.
    ablated: "tuple[LoadedAgent, str, str] | None" = None  # The whole, the key and the sentence.
    has_kept_prompt: bool = False  # Its set is the one that its folder began with.

    @property
    def key(self) -> tuple[str, str]:
        return self.agent.model_name, self.wording

    @property
    def address(self) -> str:
        return self.agent.address

    @property
    def adapter(self) -> str | None:
        return self.agent.adapter


def build_variant(
    table: dict[str, Any], number: int, questions: Sequence[Question], like: Variant | None
) -> list[Variant]:
    """Build the variant of one table, or its ablations."""
    name, ablate = table.pop("name", "").strip(), table.pop("ablate", None)
    if not name and not ablate:
        raise UsageError(f"variant {number}: name: it is missing.")
    tuned, started_from = table.pop("tuned", False), table.pop("started_from", None)
    table["first_call"] = table["first_call"] or None
    with prefixed(f"variant {name or number}: "):
        agent = LoadedAgent(Options(**table), like=like.agent if like else None)
        agent.check_option_keys(in_rows := list(descriptions_in(agent, questions)))
        agent.check_prompt_keys(in_rows)
        if not agent.setup.first_call and any(tools_of(meta) for _, meta in questions):
            raise UsageError("a row's own tools are bare schemas, so they need first_call = true.")
    variant = Variant(name or "full", agent, tuned, started_from)
    if not ablate:
        return [variant]
    # An ablation is compared with the baseline, so only a baseline needs a whole copy too.
    if number == 1:
        return [variant, *ablations(variant, ablate, questions)]
    return list(ablations(variant, ablate, questions, f"{name}: " if name else ""))


def ablations(
    whole: Variant, key: str, questions: Sequence[Question], prefix: str = ""
) -> Iterator[Variant]:
    """Yield a variant for each sentence of one description, with that sentence left out."""
    descriptions = descriptions_in(whole.agent, questions)
    if key not in descriptions:
        raise UsageError(f"ablate: {unknown('tool', key, descriptions)}")
    if len(descriptions[key]) > 1 or not (sentences := split_sentences(min(descriptions[key]))):
        raise UsageError(f"ablate: {key} has no description, or another in each row.")
    for index, sentence in enumerate(sentences):
        before, after = "".join(sentences[:index]), "".join(sentences[index + 1 :])
        agent = whole.agent.with_descriptions({key: before + after if after else before.rstrip()})
        agent.check_option_keys(list(descriptions))
        name = f"{prefix}without {index + 1}: {clip(one_line(sentence), 40)}"
        yield Variant(name, agent, whole.tuned, ablated=(whole.agent, key, sentence.strip()))


def descriptions_in(agent: LoadedAgent, questions: Sequence[Question]) -> dict[str, set[str]]:
    """Return each description that some question is asked under. Rows' own tools may differ."""
    found: dict[str, set[str]] = {}
    tool_lists = {digest(tools): tools for tools in (tools_of(meta) for _, meta in questions)}
    for tools in tool_lists.values():
        for listing in agent.setup_for(tools).listings:
            for key, text in listing.descriptions.items():
                found.setdefault(key, set()).add(text)
    return found


def is_applied(variant: Variant, baseline: Variant) -> bool:
    """Tell whether a variant only sets descriptions that the baseline has too by now."""
    own = variant.agent.options
    usual = baseline.agent.options
    only_describes = vars(own) | {"descriptions": None} == vars(usual) | {"descriptions": None}
    if not (only_describes and own.descriptions) or own.descriptions == usual.descriptions:
        return False
    is_all_there = own.descriptions.items() <= baseline.agent.descriptions.items()
    return is_all_there and variant.agent.descriptions == baseline.agent.descriptions


def check_that_it_differs(variant: Variant, baseline: Variant, questions: list[Question]) -> None:
    """Refuse a variant whose only changes are to text that its model is never shown."""
    one, other = variant.agent, baseline.agent
    options = ({**vars(agent.options), "prompt": 0, "descriptions": 0} for agent in (one, other))
    # An edit becomes the same as the baseline once it has been applied to the tool.
    if variant.tuned or is_applied(variant, baseline):
        return
    if one.fingerprint == other.fingerprint or not eq(*options):
        return
    contents = (agent.setup.prompts.content for agent in (one, other))
    unseen_at_first = ({**content, "template": "", "tools": {}} for content in contents)
    if not one.setup.first_call and not eq(*unseen_at_first):
        return
    rows = {digest(tools_of(meta)): (text, tools_of(meta)) for text, meta in questions}
    for text, tools in rows.values():
        if not eq(*(first_prompt(agent, text, agent.setup_for(tools)) for agent in (one, other))):
            return
    raise UsageError(
        f"its prompt is the same as {baseline.wording}'s, so no run could tell them apart. "
        "The graph engine and probabilities do not use `template`."
    )
