"""Having a model write the questions of an audit."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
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
_QUOTE_PAIRS = ('""', "“”", "「」", "``", "''")

QuestionRow = dict[str, Any]


class QuestionWriter:
    """Has a model write questions that expect one tool, or none.

    `written` has each question that there already is, with the tool that it expects.
    """

    def __init__(
        self, writer: LoadedAgent, listings: Sequence[Listing], written: list[tuple[str, str]]
    ) -> None:
        self._agent = writer
        self._listings = listings
        self._written = written
        self._ask = text_model(writer, role="writer")
        self._twins = Twins(listings)
        self._is_japanese = has_japanese(" ".join(listing.description for listing in listings))
        # An argument that all the tools have, such as a repository's path, says nothing of any.
        names = [set(listing.parameters["properties"]) for listing in listings]
        self._shared_arguments = set.intersection(*names) if len(names) > 2 else set()

    def for_tool(self, listing: Listing, count: int) -> list[QuestionRow]:
        """Write with the tool's twins in view, so that each question asks for what only it does."""
        key = listing.tool.key
        every_argument = all_arguments(listing.parameters)
        arguments = [each for each in every_argument if each.name not in self._shared_arguments]
        twins = {twin.name: _in_short(twin) for twin in self._twins.of(listing)}
        beside = ""
        if twins:
            beside = ", beside " + " and ".join(twins)

        # Each source is what a row's `made_from` says, and the name and the description to show.
        sources = []
        # A question that echoes the description tests little, so that is shown only where needed.
        name_says_enough = is_meaningful(listing) and arguments and not twins
        if name_says_enough:
            sources.append(("its name and schema", listing.name, ""))
        sources.append(("its name and description", listing.name, _in_short(listing)))
        # A writer may repeat the name, so the last try hides it.
        sources.append(("its description", _NO_NAME, _in_short(listing)))

        rows: list[QuestionRow] = []
        for source, name, description in sources:
            wanted = count - len(rows)
            for question in self._questions(key, name, description, arguments, wanted, twins):
                row = self._row(question, key, source + beside)
                if other := self._twins.also_fits(question, listing, self._written):
                    row["doubtful"] = True
                    row["also_fits"] = other
                rows.append(row)
            has_over_half = 2 * len(rows) > count
            if has_over_half:
                break
        return rows

    def for_no_tool(self, count: int) -> list[QuestionRow]:
        """Write near misses, by asking first which tools of the same field are missing."""
        rows: list[QuestionRow] = []
        for name in self._missing_tools(2 * count):
            if len(rows) >= count:
                break
            source = f"a tool that is not offered: {clip(name, _SHOWN_LENGTH)}"
            questions = self._questions(
                NO_TOOL, name, description="", arguments=[], count=1, twins={}
            )
            rows += [self._row(question, NO_TOOL, source) for question in questions]
        return rows

    def _missing_tools(self, count: int) -> list[str]:
        """Ask for names of tools that are not offered. Return the least familiar first."""
        # Shown names such as `git_diff`, a small model only makes them longer.
        offered = [_in_words(listing) for listing in self._listings]
        starts = [f"{number}. " for number in range(1, count + 1)]
        names = self._lines("name_missing_tools", starts, tries=0, count=len(starts), tools=offered)

        # A name with a word that some tool has too may well be that tool by another name.
        texts = [f"{listing.name} {listing.description}" for listing in self._listings]
        known = set(content_words(" ".join(texts)))
        share_known = {name: _share_known(name, known) for name in names}
        missing = []
        for name, share in share_known.items():
            if share < 1 and not self._extends_an_offered_name(name):
                missing.append(name)
        return sorted(missing, key=lambda name: share_known[name])

    def _extends_an_offered_name(self, name: str) -> bool:
        """Tell whether a name has all the words of some tool's name."""
        words = set(name_words(name))
        for listing in self._listings:
            tool_words = set(name_words(listing.name))
            if tool_words and tool_words <= words:
                return True
        return False

    def _questions(
        self,
        key: str,
        name: str,
        description: str,
        arguments: list[Argument],
        count: int,
        twins: dict[str, str],
    ) -> list[str]:
        """Ask until there are `count` usable questions, or more tries bring nothing."""
        questions: list[str] = []
        tries = 0
        fruitless_tries = 0
        next_opening = len(self._written)
        while len(questions) < count and fruitless_tries <= _FRUITLESS_TRIES:
            count_before = len(questions)
            wanted = count - count_before
            rng = random.Random(f"{name} {tries}")
            lines = self._lines(
                "write_questions",
                starts=self._line_starts(wanted, next_opening),
                tries=tries,
                count=wanted,
                name=name,
                description=description,
                twins=twins,
                arguments=list(_sample_arguments(arguments, rng)),
            )
            for line in lines:
                if len(questions) < count and self._is_acceptable(line, key, name):
                    questions.append(line)
                    self._written.append((line, key))
            if len(questions) == count_before:
                fruitless_tries += 1
            tries += 1
            next_opening += wanted
        return questions

    def _line_starts(self, count: int, first_opening: int) -> list[str]:
        """Return how each line of a reply begins: its number, and the openings in turn."""
        openings = [""] if self._is_japanese else _OPENINGS
        starts = []
        for index in range(count):
            opening = openings[(first_opening + index) % len(openings)]
            starts.append(f"{index + 1}. {opening}")
        return starts

    def _is_acceptable(self, question: str, key: str, shown_name: str) -> bool:
        if "_" in shown_name and shown_name in question:
            return False
        for_this_tool = [other for other, tool in self._written if tool == key]
        return is_usable(question, self._listings, for_this_tool)

    def _lines(self, message: str, starts: list[str], tries: int, **values: object) -> list[str]:
        """Send a message of the prompt set, and return the reply's lines without list marks."""
        values["language"] = "Japanese" if self._is_japanese else "English"
        # Released prompt sets have a place for `field`.
        prompt = self._agent.setup.prompts.message(message, field="", **values)
        temperature = 0.6 if tries else 0
        reply = self._ask(prompt, line_starts=starts, temperature=temperature)
        lines = [without_list_marks(line) for line in reply.splitlines()]
        return [line for line in lines if line]

    def _row(self, question: str, tool: str, source: str) -> QuestionRow:
        origin = f"model-labelled: written by {self._agent.model_name}"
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
        if not reply.truncated:
            return text
        # Of a reply that was cut off, only the finished lines of a list are of any use.
        if not request.line_starts:
            return ""
        whole_lines, _, _ = text.rpartition("\n")
        return whole_lines

    return ask


def _in_words(listing: Listing) -> str:
    """Say what a tool does: by its name's words if they mean something, else by its description."""
    if is_meaningful(listing):
        return " ".join(name_words(listing.name))
    return clip(one_line(listing.description), 80)


def _in_short(listing: Listing) -> str:
    return clip(one_line(listing.description), _LONGEST_DESCRIPTION)


def _share_known(name: str, known: set[str]) -> float:
    """Return the share of a name's words that are known. With no words, it is 1."""
    words = content_words(name)
    if not words:
        return 1
    known_words = [word for word in words if word in known]
    return len(known_words) / len(words)


def without_list_marks(line: str) -> str:
    """Strip a line of its bullet or number, its closing comma and the quotes around it."""
    text = re.sub(r"^[\s*•-]*(?:\d{1,2}[.):]\s*)?", "", line).rstrip(" ,")
    if len(text) > 1:
        opening = text[0]
        inner = text[1:-1]
        closing = text[-1]
        is_quoted = opening + closing in _QUOTE_PAIRS
        if is_quoted and opening not in inner:
            text = inner
    return one_line(text)


def _sample_arguments(arguments: list[Argument], rng: random.Random) -> Iterator[str]:
    """Pick the required arguments and one optional choice, with values from the schema."""
    top = [argument for argument in arguments if not argument.indent]
    optional = [argument for argument in top if not argument.required and argument.allowed]
    picked = [argument for argument in top if argument.required]
    if optional:
        picked += rng.sample(optional, 1)
    for argument in picked[:_SHOWN_ARGUMENTS]:
        if argument.allowed:
            value = rng.choice(argument.allowed.split(", "))
            yield f"{argument.name} = {value}"
        elif argument.type.startswith("integer"):
            yield f"{argument.name} = {rng.randint(2, 20)}"
        else:
            about = clip(one_line(argument.description), _SHOWN_LENGTH)
            yield f"{argument.name} ({about})" if about else argument.name
