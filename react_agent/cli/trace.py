"""A run as a person reads it, on stderr."""

import sys
from typing import TYPE_CHECKING

from react_agent.support.progress import say
from react_agent.support.text import clip

if TYPE_CHECKING:
    from react_agent.core.run import Run, Step

_SHOWN_BOOKS = 3


def show_step(step: "Step") -> None:
    if step.outcome:
        _labelled("Observation", step.observation, "green" if step.outcome == "ok" else "yellow")
        return
    _labelled("Thought", step.thought, "blue")
    if step.tool:
        _labelled("Action", step.tool, "magenta")
        _labelled("Action Input", step.input, "magenta")
    elif step.error:
        _labelled("Rejected", step.completion.strip(), "red")
        _labelled("Correction", step.observation, "red")


def show_tool_call(step: "Step") -> None:
    if step.tool and not step.outcome:
        say(f"→ {step.tool}: {clip(step.input or '', 100)}", "dim")


def show_outcome(run: "Run") -> None:
    """Print the records, warnings and errors that go with an answer."""
    if sys.stdout.isatty() and run.answer:
        for book in run.books[:_SHOWN_BOOKS]:
            facts = (", ".join(book.authors), book.publisher, book.published, f"ISBN {book.isbn}")
            say(f"\n  {book.full_title}", "cyan")
            say(f"  {' · '.join(filter(None, facts))}\n  Source: {book.credit}", "dim")
    if run.unsupported:
        say(", ".join(run.unsupported), "yellow", "Warning, not found in any record: ")
    elif run.answer and not run.grounded and sys.stdout.isatty():
        say("This answer rests on no record or result.", "yellow")
    for error in dict.fromkeys(step.error for step in run.steps if step.outcome == "unavailable"):
        say(error or "A service could not answer.", "yellow", "Unavailable: ")
    if run.error:
        say(run.error, "red", f"{run.status}: ")


def _labelled(label: str, text: str | None, colour: str) -> None:
    if text:
        say(text.replace("\n", "\n    "), colour, f"{label}: ")
