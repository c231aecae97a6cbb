"""Having a model write the questions of an audit."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from typing import Any

from react_agent.agent.loaded import LoadedAgent
from react_agent.core.run import NO_TOOL
from react_agent.lab.audit.quality import Twins, is_meaningful, is_usable
from react_agent.models.messages import without_thinking
from react_agent.models.protocol import Request
from react_agent.prompting.listing import Argument, Listing, all_arguments
from react_agent.support.errors import ModelFailure, Outage
from react_agent.support.text import clip, content_words, has_japanese, name_words, one_line
from react_agent.support.threads import Deadline, OutOfTime

# A small model that is left to itself writes statements, all in one shape.
_OPENINGS = ("Can you ", "Please ", "I need you to ", "Could you ")
_FRUITLESS_TRIES = 1
_NO_NAME = "this_one"
_SHOWN_ARGUMENTS = 4
_SHOWN_LENGTH = 60
_LONGEST_DESCRIPTION = 300

QuestionRow = dict[str, Any]


class QuestionWriter:
    def __init__(
        self, writer: LoadedAgent, listings: Sequence[Listing], written: list[tuple[str, str]]
    ) -> None:
        """`written` has each question that there already is, with the tool that it expects."""
        self._loaded, self._listings, self._written = writer, listings, written
        self._ask, self._twins = text_model(writer, "writer"), Twins(listings)
        self._is_japanese = has_japanese(" ".join(listing.description for listing in listings))
        # An argument that all the tools have, such as a repository's path, says nothing of any.
        names = [set(listing.parameters["properties"]) for listing in listings]
        self._shared = set.intersection(*names) if len(names) > 2 else set()

    def for_tool(self, listing: Listing, count: int) -> list[QuestionRow]:
        """Write with the tool's twins in view, so that each question asks for what only it does."""
        arguments = [a for a in all_arguments(listing.parameters) if a.name not in self._shared]
        twins = {twin.name: _in_short(twin) for twin in self._twins.of(listing)}
        beside = f", beside {' and '.join(twins)}" if twins else ""
        rows: list[QuestionRow] = []
        # A question that echoes the description tests little, so that is shown only where needed.
        name_says_enough = is_meaningful(listing) and arguments and not twins
        for source, name, about in (
            ("its name and schema", listing.name, ""),
            ("its name and description", listing.name, _in_short(listing)),
            ("its description", _NO_NAME, _in_short(listing)),  # A writer may repeat the name.
        )[0 if name_says_enough else 1 :]:
            key, wanted = listing.tool.key, count - len(rows)
            for question in self._questions(key, name, about, arguments, wanted, twins):
                rows.append(self._row(question, key, source + beside))
                if other := self._twins.also_fits(question, listing, self._written):
                    rows[-1] |= {"doubtful": True, "also_fits": other}
            if 2 * len(rows) > count:
                break
        return rows

    def for_no_tool(self, count: int) -> list[QuestionRow]:
        """Write near misses, by asking first which tools of the same field are missing."""
        # A name with a word that some tool has too may well be that tool by another name.
        texts = (f"{listing.name} {listing.description}" for listing in self._listings)
        known = set(content_words(" ".join(texts)))
        # Shown names such as `git_diff`, a small model only makes them longer.
        offered = list(map(_in_words, self._listings))
        starts = [f"{number}. " for number in range(1, 2 * count + 1)]
        names = self._lines("name_missing_tools", starts, 0, count=len(starts), tools=offered)
        offered_words = [set(name_words(listing.name)) for listing in self._listings]
        rows: list[QuestionRow] = []
        for name in sorted(dict.fromkeys(names), key=lambda name: _share_known(name, known)):
            words = set(name_words(name))
            is_variant = any(tool_words and tool_words <= words for tool_words in offered_words)
            if len(rows) < count and _share_known(name, known) < 1 and not is_variant:
                source = f"a tool that is not offered: {clip(name, _SHOWN_LENGTH)}"
                questions = self._questions(NO_TOOL, name, "", [], 1, {})
                rows += [self._row(question, NO_TOOL, source) for question in questions]
        return rows

    def _questions(
        self,
        key: str,
        name: str,
        about: str,
        arguments: list[Argument],
        count: int,
        twins: dict[str, str],
    ) -> list[str]:
        questions: list[str] = []
        fruitless, tries, turn = 0, 0, len(self._written)
        while len(questions) < count and fruitless <= _FRUITLESS_TRIES:
            wanted, before = count - len(questions), len(questions)
            sampled = list(_sample_arguments(arguments, random.Random(f"{name} {tries}")))
            values = {"name": name, "description": about, "twins": twins, "arguments": sampled}
            openings = islice(cycle([""] if self._is_japanese else _OPENINGS), turn, turn + wanted)
            starts = [f"{number}. {words}" for number, words in enumerate(openings, 1)]
            turn += wanted
            for line in self._lines("write_questions", starts, tries, count=wanted, **values):
                own = [question for question, tool in self._written if tool == key]
                is_new = is_usable(line, self._listings, own)
                if is_new and len(questions) < count and not ("_" in name and name in line):
                    questions.append(line)
                    self._written.append((line, key))
            fruitless, tries = fruitless + (len(questions) == before), tries + 1
        return questions

    def _lines(self, message: str, starts: list[str], tries: int, **values: object) -> list[str]:
        values["language"] = "Japanese" if self._is_japanese else "English"
        # Released prompt sets have a place for `field`.
        prompt = self._loaded.setup.prompts.message(message, field="", **values)
        reply = self._ask(prompt, line_starts=starts, temperature=0.6 if tries else 0)
        return [text for line in reply.splitlines() if (text := without_list_marks(line))]

    def _row(self, question: str, tool: str, source: str) -> QuestionRow:
        origin = f"model-labelled: written by {self._loaded.model_name}"
        return {"question": question, "expect_tool": tool, "origin": origin, "made_from": source}


def text_model(agent: LoadedAgent, role: str) -> Callable[..., str]:
    """Load the agent's model as a function from a prompt to the whole lines of its reply."""
    model = agent.load_model()

    def ask(prompt: str, **options: Any) -> str:
        deadline = Deadline(agent.options.timeout)
        request = Request.from_text(agent.setup.mask(prompt), deadline=deadline, **options)
        try:
            reply = deadline.run(lambda: model.complete(request))
        except (ModelFailure, OutOfTime) as error:
            cause = agent.setup.mask(str(error)) or "No reply came in time."
            raise Outage(f"The {role} failed. {cause} The same command resumes.") from None
        text = agent.setup.mask(without_thinking(reply.text) or "")
        return text.rpartition("\n")[0] * bool(request.line_starts) if reply.truncated else text

    return ask


def _in_words(listing: Listing) -> str:
    if is_meaningful(listing):
        return " ".join(name_words(listing.name))
    return clip(one_line(listing.description), 80)


def _in_short(listing: Listing) -> str:
    return clip(one_line(listing.description), _LONGEST_DESCRIPTION)


def _share_known(name: str, known: set[str]) -> float:
    words = content_words(name)
    return sum(word in known for word in words) / len(words) if words else 1


def without_list_marks(line: str) -> str:
    text = re.sub(r"^[\s*•-]*(?:\d{1,2}[.):]\s*)?", "", line).rstrip(" ,")
    is_quoted = len(text) > 1 and text[0] + text[-1] in ('""', "“”", "「」", "``", "''")
    return one_line(text[1:-1] if is_quoted and text[0] not in text[1:-1] else text)


def _sample_arguments(arguments: list[Argument], chance: random.Random) -> Iterator[str]:
    """Pick the required arguments and one optional choice, with values from the schema."""
    top = [argument for argument in arguments if not argument.indent]
    optional = [argument for argument in top if not argument.required and argument.allowed]
    picked = [argument for argument in top if argument.required]
    picked += chance.sample(optional, min(1, len(optional)))
    for argument in picked[:_SHOWN_ARGUMENTS]:
        if argument.allowed:
            yield f"{argument.name} = {chance.choice(argument.allowed.split(', '))}"
        elif argument.type.startswith("integer"):
            yield f"{argument.name} = {chance.randint(2, 20)}"
        else:
            about = clip(one_line(argument.description), _SHOWN_LENGTH)
            yield f"{argument.name} ({about})" if about else argument.name
