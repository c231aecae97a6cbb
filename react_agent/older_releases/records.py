"""Runs, books and prompt sets of earlier releases, brought to today's form as they are read."""

from collections.abc import Mapping
from datetime import date
from typing import Any

# A folder that does not say which prompt set was asked for had one of these by default.
_FORMER_DEFAULTS = (
    *("books@1", "books@2", "books@3", "books-local@1", "books-local@2"),
    *("tools@1", "tools-local@1"),
)
# A released set keeps its bytes and its hash, so a key that came later is added on loading.
ADDED_TO_PROMPT_SETS = {"books-local@1": {"short_records": True}}
# These keys of a prompt set came before `renderer`, and each sets one of a renderer's fields.
RENDERER_FLAGS = ("name_lone_argument", "show_every_description")

_NO_WRITES = (None, "search", "book", "find", "math", "dates", "search_memory")
_WRITE_RESULTS = {"ok": "done", "empty": "done", "failed": "failed", "invalid": "not_started"}


def with_people(book: Any) -> Any:
    """Migrate a book that lists `contributors` and has no `people`."""
    if not isinstance(book, Mapping) or book.get("people") or not book.get("contributors"):
        return book
    others = book["contributors"]
    named = {person["name"] for person in others}
    authors = [{"name": name} for name in book.get("authors", ()) if name not in named]
    return {**book, "people": [*authors, *others]}


def with_current_books(stored: Mapping[str, Any]) -> Mapping[str, Any]:
    """Migrate the `books` of a run or a frozen result."""
    books = stored.get("books")
    if not isinstance(books, list):
        return stored
    return {**stored, "books": [with_people(book) for book in books]}


def current_run(run: Mapping[str, Any]) -> Mapping[str, Any]:
    run = with_current_books(run)
    run = _with_book(run)
    run = _with_match(run)
    run = _with_writes(run)
    run = _with_write_results(run)
    return _with_tool_calls(run)


def _with_tool_calls(run: Mapping[str, Any]) -> Mapping[str, Any]:
    """Count the tool calls of a run whose `usage` does not."""
    usage = run.get("usage")
    steps = run.get("steps")
    if not isinstance(usage, Mapping) or "tool_calls" in usage or not isinstance(steps, list):
        return run
    own = [step for step in steps if isinstance(step, Mapping) and not step.get("kept")]
    count = sum(bool(step.get("outcome") or step.get("may_write")) for step in own)
    return {**run, "usage": {**usage, "tool_calls": count}}


def _with_writes(run: Mapping[str, Any]) -> Mapping[str, Any]:
    """Mark the calls that may have written. Older runs did not record the effect of a tool."""

    def marked(step: Any) -> Any:
        if not isinstance(step, Mapping) or "may_write" in step:
            return step
        was_run = run.get("status") != "called"
        return {**step, "may_write": was_run and step.get("tool_key") not in _NO_WRITES}

    steps = run.get("steps")
    if not isinstance(steps, list):
        return run
    return {**run, "steps": [marked(step) for step in steps]}


def _with_write_results(stored: Mapping[str, Any]) -> Mapping[str, Any]:
    """Say how each write of a run or of its earlier turns ended, from its step's outcome."""

    def with_result(step: Any) -> Any:
        if not isinstance(step, Mapping) or "write_result" in step:
            return step
        if step.get("refused"):
            return {**step, "write_result": "refused"}
        result = _WRITE_RESULTS.get(str(step.get("outcome")), "unknown")
        return {**step, "write_result": result} if step.get("may_write") else step

    current = dict(stored)
    steps = stored.get("steps")
    if isinstance(steps, list):
        current["steps"] = [with_result(step) for step in steps]
    turns = stored.get("history")
    if isinstance(turns, list):
        current["history"] = [
            _with_write_results(turn) if isinstance(turn, Mapping) else turn for turn in turns
        ]
    return current


def _with_book(run: Mapping[str, Any]) -> Mapping[str, Any]:
    """Give `book` to a run that has only `books`. The first of those may be a wrong hit."""
    books = run.get("books")
    if "book" in run or not run.get("grounded") or not isinstance(books, list):
        return run
    return {**run, "book": next(iter(books), None)}


def _with_match(run: Mapping[str, Any]) -> Mapping[str, Any]:
    """Give `match` to a run from before it. Of several records, its `book` may be a wrong one."""
    books = run.get("books")
    if "match" in run or not isinstance(books, list):
        return run
    if run.get("book") and len(books) == 1:
        return {**run, "match": "found"}
    return {**run, "book": None, "match": "ambiguous" if books else "not_found"}


def current_manifest(manifest: dict[str, Any], written: date) -> dict[str, Any]:
    """Migrate an experiment.json of format 1, which joined a wording and a model into one name."""
    if manifest["format"] > 1:
        return manifest
    variants = [_current_variant(variant) for variant in manifest["variants"]]
    models = dict.fromkeys(variant["model"] for variant in variants if variant.get("wording"))
    return {"date": str(written), **manifest, "variants": variants, "models": list(models)}


def _current_variant(variant: dict[str, Any]) -> dict[str, Any]:
    options = variant["options"]
    return {
        "default_prompt": options["prompt"] in _FORMER_DEFAULTS,
        **variant,
        "model": options["model"],
        "former_name": variant["name"],
        "name": variant.get("wording") or variant["name"],
    }
