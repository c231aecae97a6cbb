"""Building a spec's variants, each of them once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from react_agent.agent.asking import first_prompt
from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import Options
from react_agent.batch.questions import Question
from react_agent.lab.labels import tools_of
from react_agent.language.sentences import split_sentences
from react_agent.support.errors import UsageError, prefixed, unknown
from react_agent.support.text import clip, digest, one_line


class Ablated(NamedTuple):
    """The sentence that a variant leaves out, and the description that it is from."""

    whole: LoadedAgent  # The agent that has the sentence.
    key: str
    sentence: str


@dataclass(frozen=True)
class Variant:
    """One wording on one model, ready to run."""

    wording: str  # The variant's name in the spec.
    agent: LoadedAgent
    tuned: bool = False  # It was worded by someone who had seen these questions.
    started_from: str | None = None  # The variant of which it is an edit.
    ablated: Ablated | None = None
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
    name = table.pop("name", "").strip()
    ablate = table.pop("ablate", None)
    if not name and not ablate:
        raise UsageError(f"variant {number}: name: it is missing.")
    tuned = table.pop("tuned", False)
    started_from = table.pop("started_from", None)
    table["first_call"] = table["first_call"] or None

    lender = like.agent if like else None
    with prefixed(f"variant {name or number}: "):
        agent = LoadedAgent(Options(**table), like=lender)
        description_keys = list(descriptions_in(agent, questions))
        agent.check_option_keys(description_keys)
        agent.check_prompt_keys(description_keys)
        if not agent.setup.first_call and any(tools_of(meta) for _, meta in questions):
            raise UsageError("a row's own tools are bare schemas, so they need first_call = true.")

    variant = Variant(name or "full", agent, tuned=tuned, started_from=started_from)
    if not ablate:
        return [variant]
    # An ablation is compared with the baseline, so only a baseline needs a whole copy too.
    if number == 1:
        return [variant, *ablations(variant, ablate, questions)]
    prefix = f"{name}: " if name else ""
    return list(ablations(variant, ablate, questions, prefix))


def ablations(
    whole: Variant, key: str, questions: Sequence[Question], prefix: str = ""
) -> Iterator[Variant]:
    """Yield a variant for each sentence of one description, with that sentence left out."""
    descriptions = descriptions_in(whole.agent, questions)
    if key not in descriptions:
        raise UsageError(f"ablate: {unknown('tool', key, descriptions)}")
    texts = descriptions[key]
    sentences = split_sentences(min(texts))
    if len(texts) > 1 or not sentences:
        raise UsageError(f"ablate: {key} has no description, or another in each row.")
    for index, sentence in enumerate(sentences):
        before = "".join(sentences[:index])
        after = "".join(sentences[index + 1 :])
        shortened = before + after if after else before.rstrip()
        agent = whole.agent.with_descriptions({key: shortened})
        agent.check_option_keys(list(descriptions))
        excerpt = clip(one_line(sentence), 40)
        yield Variant(
            wording=f"{prefix}without {index + 1}: {excerpt}",
            agent=agent,
            tuned=whole.tuned,
            ablated=Ablated(whole.agent, key, sentence.strip()),
        )


def descriptions_in(agent: LoadedAgent, questions: Sequence[Question]) -> dict[str, set[str]]:
    """Return each description that some question is asked under. Rows' own tools may differ."""
    found: dict[str, set[str]] = {}
    for _, tools in _one_for_each_tool_list(questions):
        for listing in agent.setup_for(tools).listings:
            for key, text in listing.descriptions.items():
                found.setdefault(key, set()).add(text)
    return found


def _one_for_each_tool_list(questions: Sequence[Question]) -> list[tuple[str, list[Any] | None]]:
    """Return each distinct list of rows' own tools, with a question that is asked under it."""
    distinct = {}
    for text, meta in questions:
        tools = tools_of(meta)
        distinct[digest(tools)] = (text, tools)
    return list(distinct.values())


def is_applied(variant: Variant, baseline: Variant) -> bool:
    """Tell whether a variant only sets descriptions that the baseline has too by now."""
    own = variant.agent.options
    usual = baseline.agent.options
    if not _are_equal(vars(own), vars(usual), ignoring=["descriptions"]):
        return False
    if not own.descriptions or own.descriptions == usual.descriptions:
        return False
    current = baseline.agent.descriptions
    is_all_there = own.descriptions.items() <= current.items()
    return is_all_there and variant.agent.descriptions == current


def check_that_it_differs(variant: Variant, baseline: Variant, questions: list[Question]) -> None:
    """Refuse a variant whose only changes are to text that its model is never shown."""
    # An edit becomes the same as the baseline once it has been applied to the tool.
    if variant.tuned or is_applied(variant, baseline):
        return
    one = variant.agent
    other = baseline.agent
    if one.fingerprint == other.fingerprint:
        return
    if not _are_equal(vars(one.options), vars(other.options), ignoring=["prompt", "descriptions"]):
        return
    if not one.setup.first_call and _later_messages_differ(one, other):
        return
    if _first_prompts_differ(one, other, questions):
        return
    raise UsageError(
        f"its prompt is the same as {baseline.wording}'s, so no run could tell them apart. "
        "The graph engine and probabilities do not use `template`."
    )


def _later_messages_differ(one: LoadedAgent, other: LoadedAgent) -> bool:
    """Tell whether the prompt sets differ in a part that the first prompt may not show."""
    content = one.setup.prompts.content
    other_content = other.setup.prompts.content
    return not _are_equal(content, other_content, ignoring=["template", "tools"])


def _first_prompts_differ(one: LoadedAgent, other: LoadedAgent, questions: list[Question]) -> bool:
    for text, tools in _one_for_each_tool_list(questions):
        prompt = first_prompt(one, text, one.setup_for(tools))
        other_prompt = first_prompt(other, text, other.setup_for(tools))
        if prompt != other_prompt:
            return True
    return False


def _are_equal(one: Mapping[str, Any], other: Mapping[str, Any], *, ignoring: list[str]) -> bool:
    blanks = dict.fromkeys(ignoring)
    return {**one, **blanks} == {**other, **blanks}
