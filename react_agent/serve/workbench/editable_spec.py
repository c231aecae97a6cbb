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
from react_agent.support.text import json_or_text, normalise_width, one_line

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
        if baseline_only:
            tables["variant"] = tables["variant"][:1]
        return self._build(tables)

    def add_edit(self, parent: str, descriptions: dict[str, str]) -> Spec:
        """Add a variant with these descriptions, under a number above all that are in use."""
        with self._lock:  # Another workbench may be adding one too.
            highest = 0
            for table in self.tables["variant"]:
                if edit := _EDIT.fullmatch(table.get("name", "")):
                    highest = max(highest, int(edit[1]))
            return self.add_variant(parent, f"edit {highest + 1}", descriptions)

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
            edits = [table.get("name") for table in variants[1:] if table.get("tuned")]
            if name not in edits:
                raise UsageError("Only an edit that was made in the workbench can be deleted here.")
            if not keeps_its_texts:
                variants = spec_file.without_texts_of(variants, name)
            variants = spec_file.without_edit(variants, name)
            return self._save(self.tables | {"variant": variants})

    @property
    def deleted(self) -> dict[str, Question]:
        return {row_id(*row): row for row in rows_in(self._folder / DELETED)}

    def change_question(
        self, row: str | None, question: str, expected: list[str], arguments: str
    ) -> Spec:
        """Replace, add or delete a row. `expected` holds tools, or else an answer's texts."""
        rows = read_questions(self._questions_file)
        old = next((each for each in rows if row_id(*each) == row), None)
        if row is not None and not old:
            raise UsageError("That question has changed elsewhere. Look at the list again.")
        if old and not question.strip():
            return self._save_rows(rows, old, None)
        meta = self._labelled(old, rows[0], expected, arguments)
        return self._save_rows(rows, old, Question(question.strip(), meta))

    def restore_question(self, row: str) -> Spec:
        restored = self.deleted.get(row)
        if not restored:
            raise UsageError("That question is back already. Look at the list again.")
        rows = read_questions(self._questions_file)
        return self._save_rows(rows, None, restored)

    @property
    def _questions_file(self) -> Path:
        return Path(self.tables["questions"])

    def _labelled(
        self, old: Question | None, first: Question, expected: list[str], arguments: str
    ) -> dict[str, Any]:
        """Return the columns of a changed row. A new row takes its headings from the first."""
        expects_tools = bool(label_of((old or first).meta).tools)
        has_its_own_tools = old and tools_of(old.meta) is not None
        if expects_tools and not has_its_own_tools:
            self._check_tools(expected)
        wanted = json_or_text(arguments) if arguments.strip() else None
        if not isinstance(wanted, dict | None):
            raise UsageError('The arguments must be a JSON object, such as {"city": "Nara"}.')
        meta = old.meta if old else dict.fromkeys(first.meta)
        column = "expect_tool" if expects_tools else "expect"
        meta = labels.with_column(meta, column, _as_label(expected, are_tools=expects_tools))
        meta = labels.with_column(meta, "expect_args", wanted)
        meta = labels.with_column(meta, "doubtful", None)
        if "origin" in meta:
            meta["origin"] = _EDITED
        return {name: value for name, value in meta.items() if old or value is not None}

    def _save_rows(self, rows: list[Question], old: Question | None, new: Question | None) -> Spec:
        """Put `new` in the place of `old`. Either may be None."""
        tables = self.tables
        self._check_change(rows, old, new, has_scorer="scorer" in tables)
        deleted = self.deleted
        if new:
            deleted.pop(row_id(*new), None)
        elif old:  # It is kept before it is taken out.
            deleted[row_id(*old)] = old
            self._save_deleted(deleted)
        change_row(Path(tables["questions"]), old, new)
        if deleted != self.deleted:
            self._save_deleted(deleted)
        return self._save(tables)

    def _check_change(
        self, rows: list[Question], old: Question | None, new: Question | None, *, has_scorer: bool
    ) -> None:
        old_id = row_id(*old) if old else None
        changed = [row for row in rows if row_id(*row) != old_id]
        if new:
            if any(_is_twin(new, row) for row in changed):
                raise UsageError("That question is in the list already.")
            place = rows.index(old) if old else len(changed)
            changed.insert(place, new)
        if all(is_doubtful(row.meta) for row in changed):
            raise UsageError("An experiment needs at least one question.")
        by_probability = bool(self._baselines[0].agent.options.measure)
        labels.check_rows(
            changed, "The questions", has_scorer=has_scorer, needs_tool=by_probability
        )

    def _save_deleted(self, deleted: dict[str, Question]) -> None:
        write_questions(self._folder / DELETED, deleted.values(), keep=False)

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


def _as_label(expected: list[str], *, are_tools: bool) -> object:
    """Return the cell for what is expected: any one of several tools, or all of several texts."""
    if not expected:
        return None
    if len(expected) == 1:
        return expected[0]
    return {"any": expected} if are_tools else expected


def _is_twin(one: Question, other: Question) -> bool:
    return _loose_id(one) == _loose_id(other)


def _loose_id(question: Question) -> str:
    """Return an id that ignores spacing, width and letter case."""
    text, meta = question
    plain = one_line(normalise_width(text)).lower()
    return row_id(plain, meta)
