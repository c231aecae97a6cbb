"""Which of the records that were read a question is about. The model says, and this checks it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.core.run import Run, Turn
from react_agent.engines.grounding.answer_checks import RecordsQuestion
from react_agent.engines.react.keywords import escape_keywords
from react_agent.engines.transcript import Transcript
from react_agent.support.text import clip, normalise_width, one_line
from react_agent.toolsets.books.records import one_for_each_isbn

_LONGEST_TITLE = 100
_FILLER_WORDS = re.compile(r"(?i)isbn(?:-1[03]\b)?s?|(?:final )?answer|\band\b")
_WORD = re.compile(r"\w[\w-]*")


def which_records_question(transcript: Transcript) -> RecordsQuestion | None:
    """Return what to ask the model, or None if there is nothing for it to decide."""
    setup = transcript.setup
    if not setup.asks_which_records:
        return None
    read = records_read(transcript.evidence.books, transcript.history)
    if not read or _asks_for_exactly(transcript.question, read):
        return None
    shown = _isbns_shown(transcript)
    earlier = {}  # The message lists the titles of records that are no longer in the prompt.
    for book in read:
        if book.isbn not in shown:
            title = clip(one_line(book.full_title), _LONGEST_TITLE)
            earlier[book.isbn] = escape_keywords(title)
    is_trained = setup.capabilities.has_adapter
    message = setup.prompts.message("which_records", earlier=earlier, is_trained=is_trained)
    return RecordsQuestion(message, [book.isbn for book in read])


def _isbns_shown(transcript: Transcript) -> set[str]:
    """Return the ISBNs that the model can still see in its prompt."""
    shown = {book.isbn for book in transcript.evidence.books}
    for turn in transcript.shown_history:
        for step in turn.steps:
            shown.update(isbns.find(step.observation or ""))
    return shown


def add_subject(run: Run) -> Run:
    """Return the run with its `match`, and its records split into `books` and `wrong_hits`.

    The subject is the book or books that the question is about.
    """
    read = records_read(run.books, run.history)
    if not read:
        return replace(run, match="not_found")
    chosen: list[Book] | None = read
    if not _asks_for_exactly(run.question, read):
        chosen = chosen_by_model(run, read)
    if not chosen:  # The model said "none", or gave no usable reply.
        return replace(run, match="ambiguous", books=run.books or read)
    others = [book for book in run.books if book not in chosen]
    if len(chosen) > 1:
        return replace(run, match="several", books=chosen, wrong_hits=others)
    return replace(run, match="found", book=chosen[0], books=chosen, wrong_hits=others)


def records_read(books: Iterable[Book], history: Sequence[Turn]) -> list[Book]:
    """Return this turn's records and those of earlier turns, each in its latest form."""
    earlier: list[Book] = []
    for turn in history:
        earlier += turn.books
    return one_for_each_isbn([*earlier, *books])


def chosen_by_model(run: Run, read: Sequence[Book]) -> list[Book] | None:
    """Return the records that the model chose when it was asked which the question is about.

    [] means that it replied "none": all that it read are other books. None means that its choice
    is unknown: it was not asked, the request failed, or the reply is unreadable. A reply with any
    word but a label or the ISBN of a record is unreadable, since that word may be "not".
    """
    requests = [request for request in run.closing if request.kind == "records"]
    if not requests or requests[0].error:
        return None
    reply = normalise_width(requests[0].completion)
    words = _WORD.findall(_FILLER_WORDS.sub(" ", reply))
    if not words:
        return None
    if len(words) == 1 and words[0].lower() == "none":
        return []
    by_isbn = {book.isbn: book for book in read}
    chosen = []
    for word in words:
        isbn = word if word in by_isbn else isbns.checked(word)
        if isbn not in by_isbn:
            return None
        chosen.append(by_isbn[str(isbn)])
    return one_for_each_isbn(chosen)


def model_rejected_every_record(run: Run) -> bool:
    """Tell whether the model said that none of the records is the book that was asked about."""
    return chosen_by_model(run, run.books) == []


def _asks_for_exactly(question: str, read: Sequence[Book]) -> bool:
    """Tell whether the question has the ISBN of every record that was read, and no other."""
    asked = set(isbns.find(question))
    return asked == {book.isbn for book in read}
