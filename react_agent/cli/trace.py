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
        colour = "green" if step.outcome == "ok" else "yellow"
        _labelled("Observation", step.observation, colour)
        return
    _labelled("Thought", step.thought, "blue")
    if step.tool:
        _labelled("Action", step.tool, "magenta")
        _labelled("Action Input", step.input, "magenta")
    elif call := step.held or step.refused:
        label = "Held" if step.held else "Refused"
        _labelled(label, f"{call.tool_key} {call.input}", "yellow")
        _labelled("Reason", step.observation, "yellow")
    elif step.answer:
        _labelled("Failed its check", step.answer, "yellow")
        _labelled("Correction", step.observation, "yellow")
    elif step.error:
        _labelled("Rejected", step.completion.strip(), "red")
        _labelled("Correction", step.observation, "red")


def show_tool_call(step: Step) -> None:
    if step.tool and not step.outcome:
        short_input = clip(step.input or "", 100)
        say(f"→ {step.tool}: {short_input}", "dim")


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
    outages = [step.error for step in run.steps if step.outcome == "unavailable"]
    for error in dict.fromkeys(outages):
        say(error or "A service could not answer.", "yellow", "Unavailable: ")
    if run.error:
        label = "Error: " if run.status == "answered" else f"{run.status}: "
        say(run.error, "red", label)


def show_writes(run: Run) -> None:
    for line in write_lines(run):
        style = "dim" if line.endswith("→ done") else "yellow"
        say(line, style, "Write: ")


def _show_record(book: Book) -> None:
    translators = [f"{name} (translator)" for name in book.translators]
    people = ", ".join([*book.authors, *translators])
    pages = f"{book.pages} pages" if book.pages else None
    say(f"\n  {book.full_title}", "cyan")
    _show_facts(people, book.publisher, book.published)
    _show_facts(book.price, pages, f"ISBN {book.isbn}", book.credit)


def _show_facts(*facts: object) -> None:
    known = [str(fact) for fact in facts if fact]
    say("  " + " · ".join(known), "dim")


def _labelled(label: str, text: str | None, colour: str) -> None:
    if text:
        indented = text.replace("\n", "\n    ")
        say(indented, colour, f"{label}: ")
