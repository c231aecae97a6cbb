"""A run as a person reads it, on stderr."""

import sys

from react_agent.books.book import Book
from react_agent.core.outcome import doubts, write_lines
from react_agent.core.run import Run, Step
from react_agent.support.progress import say
from react_agent.support.text import clip

_SHOWN_BOOKS = 3


def show_step(step: Step) -> None:
    if step.outcome:
        _labelled("Observation", step.observation, "green" if step.outcome == "ok" else "yellow")
        return
    _labelled("Thought", step.thought, "blue")
    if step.tool:
        _labelled("Action", step.tool, "magenta")
        _labelled("Action Input", step.input, "magenta")
    elif call := step.held or step.refused:
        _labelled("Held" if step.held else "Refused", f"{call.tool_key} {call.input}", "yellow")
        _labelled("Reason", step.observation, "yellow")
    elif step.answer:
        _labelled("Failed its check", step.answer, "yellow")
        _labelled("Correction", step.observation, "yellow")
    elif step.error:
        _labelled("Rejected", step.completion.strip(), "red")
        _labelled("Correction", step.observation, "red")


def show_tool_call(step: Step) -> None:
    if step.tool and not step.outcome:
        say(f"→ {step.tool}: {clip(step.input or '', 100)}", "dim")


def show_outcome(run: Run) -> None:
    """Print the records, warnings and errors that go with an answer."""
    if sys.stdout.isatty() and run.match in ("found", "several"):
        for book in run.books[:_SHOWN_BOOKS]:
            _show_record(book)
    show_writes(run)
    for reason, claims in doubts(run).items():
        say(", ".join(claims), "yellow", f"Warning, {reason}: ")
    for call in run.closing:
        if call.error and call.kind == "records":
            say(call.error, "yellow", "Warning, the model could not say which book it was about: ")
    if run.status == "needs_input":
        wanted = ", ".join(run.missing) or "your yes"
        say(f"A call was not run. It waits for {wanted}.", "yellow", "needs_input: ")
    for error in dict.fromkeys(step.error for step in run.steps if step.outcome == "unavailable"):
        say(error or "A service could not answer.", "yellow", "Unavailable: ")
    if run.error:
        say(run.error, "red", "Error: " if run.status == "answered" else f"{run.status}: ")


def show_writes(run: Run) -> None:
    for line in write_lines(run):
        say(line, "dim" if line.endswith("→ done") else "yellow", "Write: ")


def _show_record(book: Book) -> None:
    people = [*book.authors, *(f"{name} (translator)" for name in book.translators)]
    say(f"\n  {book.full_title}", "cyan")
    for facts in (
        (", ".join(people), book.publisher, book.published),
        (book.price, book.pages and f"{book.pages} pages", f"ISBN {book.isbn}", book.credit),
    ):
        say(f"  {' · '.join(map(str, filter(None, facts)))}", "dim")


def _labelled(label: str, text: str | None, colour: str) -> None:
    if text:
        say(text.replace("\n", "\n    "), colour, f"{label}: ")
