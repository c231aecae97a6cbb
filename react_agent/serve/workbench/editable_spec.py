"""The spec and the questions that the workbench edits."""

import re
from pathlib import Path
from typing import Any

from filelock import FileLock

from react_agent.batch.questions import Question, read_questions
from react_agent.core.run import NO_TOOL
from react_agent.lab import folder as files
from react_agent.lab import labels, spec_file
from react_agent.lab.labels import is_doubtful, label_of, row_id, tools_of
from react_agent.lab.question_files import DELETED, change_row, rows_in, write_questions
from react_agent.lab.spec import Spec, build_spec
from react_agent.lab.variants import Variant
from react_agent.support.errors import UsageError, check_known
from react_agent.support.text import json_or_text, narrow, one_line

_EDITED = "edited in the workbench"
_EDIT = re.compile(r"edit (\d+)")


class EditableSpec:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._baselines: list[Variant] = []
        self._lock = FileLock(folder / ".spec.lock")
        own = folder / files.SPEC
        self.path = own if spec_file.is_ours(own) else folder / "workbench.toml"
        source = folder / (files.read_manifest(folder).spec or self.path.name)
        if not source.is_file():
            raise UsageError(
                f"{folder} does not know its spec. Run `react-agent experiment run SPEC --out "
                f"{folder}` once, which reuses its runs, and start the workbench again."
            )
        self._source = source

    @property
    def tables(self) -> dict[str, Any]:
        """The spec as its files now have it, since their user may edit them at any time."""
        tables = spec_file.read_tables(self._source)
        tables["variant"] = tables["variant"] or [{"name": "full"}]
        if self.path.exists() and self.path.resolve() != self._source.resolve():
            # The user's own spec is the source, and the edits that were made here still stand.
            names = {table.get("name") for table in tables["variant"]}
            edits = spec_file.read_tables(self.path)
            tuned = (table for table in edits["variant"] if table.get("tuned"))
            tables["variant"] += [table for table in tuned if table["name"] not in names]
        return tables

    def save_as_it_is(self) -> Spec:
        """Write the spec into the folder, since the manifest will name that file."""
        with self._lock:
            return self._save(self.tables)

    def load(self, *, baseline_only: bool = False) -> Spec:
        tables = self.tables
        return self._build(tables | {"variant": tables["variant"][: 1 if baseline_only else None]})

    def add_edit(self, parent: str, descriptions: dict[str, str]) -> Spec:
        """Add a variant with these descriptions, under a number above all that are in use."""
        with self._lock:  # Another workbench may be adding one too.
            names = (table.get("name", "") for table in self.tables["variant"])
            numbers = (int(found[1]) for name in names if (found := _EDIT.fullmatch(name)))
            return self.add_variant(parent, f"edit {max(numbers, default=0) + 1}", descriptions)

    def add_variant(self, parent: str, name: str, texts: dict[str, str], **more: str) -> Spec:
        """Add a variant that is like `parent`, apart from these descriptions."""
        with self._lock:
            tables = self.tables
            variants = tables["variant"]
            like = next((table for table in variants if table.get("name") == parent), variants[0])
            added = {key: value for key, value in like.items() if key != "ablate"} | more
            added |= {"name": name, "tuned": True, "started_from": parent}
            added["descriptions"] = variants[0].get("descriptions", {}) | texts
            others = [table for table in variants if table.get("name") != name]
            return self._save(tables | {"variant": [*others, added]})

    def delete_variant(self, name: str, *, keeps_its_texts: bool = False) -> Spec:
        with self._lock:
            variants = self.tables["variant"]
            if not any(table.get("name") == name and table.get("tuned") for table in variants[1:]):
                raise UsageError("Only an edit that was made in the workbench can be deleted here.")
            if not keeps_its_texts:
                variants = spec_file.without_texts_of(variants, name)
            return self._save(self.tables | {"variant": spec_file.without_edit(variants, name)})

    @property
    def deleted(self) -> dict[str, Question]:
        return {row_id(*row): row for row in rows_in(self._folder / DELETED)}

    def change_question(
        self, row: str | None, question: str, expected: list[str], arguments: str
    ) -> Spec:
        """Replace, add or delete a row. `expected` holds tools, or else an answer's texts."""
        rows = read_questions(Path(self.tables["questions"]))
        old = next((each for each in rows if row_id(*each) == row), None)
        if row is not None and not old:
            raise UsageError("That question has changed elsewhere. Look at the list again.")
        if old and not question.strip():
            return self._save_rows(rows, old, None)
        column = "expect_tool" if label_of((old or rows[0]).meta).tools else "expect"
        if column == "expect_tool" and tools_of(old.meta if old else {}) is None:
            self._check_tools(expected)
        wanted = json_or_text(arguments) if arguments.strip() else None
        if not isinstance(wanted, dict | None):
            raise UsageError('The arguments must be a JSON object, such as {"city": "Nara"}.')
        several: Any = {"any": expected} if column == "expect_tool" else expected
        label = several if expected[1:] else next(iter(expected), None)
        # A new row takes its headings from the others.
        meta = labels.with_column(old.meta if old else dict.fromkeys(rows[0].meta), column, label)
        meta = labels.with_column(meta, "expect_args", wanted)
        meta = labels.with_column(meta, "doubtful", None)
        if "origin" in meta:
            meta["origin"] = _EDITED
        meta = {name: value for name, value in meta.items() if old or value is not None}
        return self._save_rows(rows, old, Question(question.strip(), meta))

    def restore_question(self, row: str) -> Spec:
        if not (restored := self.deleted.get(row)):
            raise UsageError("That question is back already. Look at the list again.")
        return self._save_rows(read_questions(Path(self.tables["questions"])), None, restored)

    def _save_rows(self, rows: list[Question], old: Question | None, new: Question | None) -> Spec:
        source, tables = Path(self.tables["questions"]), self.tables
        others = [row for row in rows if not old or row_id(*row) != row_id(*old)]
        if new and any(_is_twin(new, row) for row in others):
            raise UsageError("That question is in the list already.")
        if new:
            others.insert(rows.index(old) if old else len(others), new)
        if all(is_doubtful(row.meta) for row in others):
            raise UsageError("An experiment needs at least one question.")
        by_probability = bool(self._baselines[0].agent.options.measure)
        labels.check_rows(others, "The questions", "scorer" in tables, needs_tool=by_probability)
        deleted = self.deleted | ({row_id(*old): old} if old and not new else {})
        if new:
            deleted.pop(row_id(*new), None)
        if deleted.keys() - self.deleted.keys():  # It is kept before it is taken out.
            write_questions(self._folder / DELETED, deleted.values(), keep=False)
        change_row(source, old, new)
        if deleted != self.deleted:
            write_questions(self._folder / DELETED, deleted.values(), keep=False)
        return self._save(tables)

    def _check_tools(self, expected: list[str]) -> None:
        names = self._baselines[0].agent.setup.names
        check_known("tool", expected, dict.fromkeys([*names, *names.values(), NO_TOOL]))

    def _save(self, tables: dict[str, Any]) -> Spec:
        spec = self._build(tables)
        is_source = self.path.resolve() == self._source.resolve()
        spec_file.write_tables(self.path, tables, is_merged=is_source)
        return spec

    def _build(self, tables: dict[str, Any]) -> Spec:
        paths = {key: str(value) for key, value in tables.items() if isinstance(value, Path)}
        spec = build_spec(tables | paths, self.path, self._baselines)
        self._baselines = spec.baselines
        return spec


def _is_twin(one: Question, other: Question) -> bool:
    first, second = (row_id(one_line(narrow(text)).lower(), meta) for text, meta in (one, other))
    return first == second
