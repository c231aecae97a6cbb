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
from react_agent.support.text import clip, narrow, one_line

_LABEL = re.compile(r"(?i)isbn(?:-1[03]\b)?s?|(?:final )?answer|\band\b")
_WORD = re.compile(r"\w[\w-]*")


def which_records_question(transcript: Transcript) -> RecordsQuestion | None:
    """Return what to ask the model, or None if there is nothing for it to decide."""
    setup = transcript.setup
    if not setup.asks_which_records:
        return None
    read = records_read(transcript.evidence.books, transcript.history)
    if not read or _gives_just_these(transcript.question, read):
        return None
    shown = {book.isbn for book in transcript.evidence.books}
    for turn in transcript.shown_history:
        shown.update(*(isbns.find(step.observation or "") for step in turn.steps))
    earlier = {
        book.isbn: escape_keywords(clip(one_line(book.full_title), 100))
        for book in read
        if book.isbn not in shown
    }
    is_trained = setup.capabilities.has_adapter
    message = setup.prompts.message("which_records", earlier=earlier, is_trained=is_trained)
    return RecordsQuestion(message, [book.isbn for book in read])


def add_subject(run: Run) -> Run:
    """Return the run with its `match`, and with its records parted into `books` and the others."""
    read = records_read(run.books, run.history)
    if not read:
        return replace(run, match="not_found")
    chosen = read if _gives_just_these(run.question, read) else chosen_by_model(run, read)
    if not chosen:
        return replace(run, match="ambiguous", books=run.books or read)
    others = [book for book in run.books if book not in chosen]
    if len(chosen) > 1:
        return replace(run, match="several", books=chosen, wrong_hits=others)
    return replace(run, match="found", book=chosen[0], books=chosen, wrong_hits=others)


def records_read(books: Iterable[Book], history: Sequence[Turn]) -> list[Book]:
    """Return this turn's records and those of earlier turns, each in its latest form."""
    every = [*(book for turn in history for book in turn.books), *books]
    return list({book.isbn: book for book in every}.values())


def chosen_by_model(run: Run, read: Sequence[Book]) -> list[Book] | None:
    """Return the records that the reply gives: none for `none`, and None if it cannot be read.

    A reply with any other word is unreadable, since that word may be "not".
    """
    call = next((call for call in run.closing if call.kind == "records"), None)
    if not call or call.error:
        return None
    words = _WORD.findall(_LABEL.sub(" ", narrow(call.completion)))
    if [word.lower() for word in words] == ["none"]:
        return []
    by_isbn = {book.isbn: book for book in read}
    named = [word if word in by_isbn else isbns.checked(word) for word in words]
    if not named or not all(isbn in by_isbn for isbn in named):
        return None
    return [by_isbn[str(isbn)] for isbn in dict.fromkeys(named)]


def _gives_just_these(question: str, read: Sequence[Book]) -> bool:
    return set(isbns.find(question)) == {book.isbn for book in read}
