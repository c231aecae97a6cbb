"""The spec and the questions that the workbench edits. It writes only inside the folder."""

from pathlib import Path
from typing import Any

from react_agent.batch.questions import Question, read_questions
from react_agent.core.run import NO_TOOL
from react_agent.lab import folder as files
from react_agent.lab import spec_file
from react_agent.lab.question_files import (
    COPY,
    DELETED,
    EDITED,
    rows_in,
    with_corrections,
    write_questions,
)
from react_agent.lab.scoring.labels import check_rows, label_of, row_id, tools_of, without_column
from react_agent.lab.spec import Spec, build_spec
from react_agent.lab.variants import Variant
from react_agent.support.errors import UsageError, unknown


class EditableSpec:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._baseline: Variant | None = None
        own = folder / files.SPEC
        self.path = own if spec_file.is_ours(own) else folder / "workbench.toml"
        source = folder / (files.read_manifest(folder).get("spec") or self.path.name)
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
            tables["variant"] += [
                t for t in edits["variant"] if t.get("tuned") and t["name"] not in names
            ]
            tables |= with_corrections(Path(tables["questions"]), edits, self._folder)
        return tables

    def load(self) -> Spec:
        return self._build(self.tables)

    def write(self) -> None:
        self._save(self.tables)

    def add_variant(self, parent: str, name: str, **options: Any) -> Spec:
        """Add a variant that is like `parent`, apart from these options."""
        tables = self.tables["variant"]
        like = next((table for table in tables if table.get("name") == parent), tables[0])
        like = {key: value for key, value in like.items() if key != "ablate"}
        descriptions = tables[0].get("descriptions", {}) | options.pop("descriptions")
        added = like | {"name": name, "tuned": True, "descriptions": descriptions, **options}
        others = [table for table in tables if table.get("name") != name]
        return self._save(self.tables | {"variant": [*others, added]})

    def change_question(self, row: str | None, question: str, expected: list[str]) -> Spec:
        """Replace, add or delete a row. `expected` holds tools, or else an answer's texts."""
        source = Path(self.tables["questions"])
        rows = read_questions(source)
        old = next((each for each in rows if row_id(*each) == row), None)
        sample = old or rows[0]
        column = "expect_tool" if label_of(sample.meta).tools else "expect"
        value: Any = {"any": expected} if column == "expect_tool" else expected
        meta = without_column(old.meta if old else {}, column) | {"origin": EDITED}
        if old and old.meta.get("origin") != EDITED:
            meta["replaces"] = old.text
        meta |= {column: expected[0] if len(expected) == 1 else value} if expected else {}
        new = [Question(question.strip(), meta)] if question.strip() or not old else []
        if new and column == "expect_tool" and tools_of(meta) is None:
            self._check_tools(expected)
        rows = [kept for each in rows for kept in (new if row_id(*each) == row else [each])]
        rows += [] if old else new
        if not rows:
            raise UsageError("An experiment needs at least one question.")
        assert self._baseline
        by_probability = bool(self._baseline.parts.options.measure)
        check_rows(
            rows, "The questions", has_scorer="scorer" in self.tables, needs_tool=by_probability
        )
        is_own = source.parent == self._folder and source.suffix == ".jsonl"
        target = source if is_own else self._folder / COPY
        if old and not new:
            write_questions(
                self._folder / DELETED, [*rows_in(self._folder / DELETED), old], keep=False
            )
        write_questions(target, rows, source=source, keep=not is_own)
        copied = {} if is_own else {"questions_from": source}
        return self._save(self.tables | {"questions": target} | copied)

    def _check_tools(self, expected: list[str]) -> None:
        assert self._baseline
        names = self._baseline.parts.setup.names
        if strange := set(expected) - {*names, *names.values(), NO_TOOL}:
            raise unknown("tool", min(strange), [*names, NO_TOOL])

    def _save(self, tables: dict[str, Any]) -> Spec:
        spec = self._build(tables)
        spec_file.write_tables(
            self.path, tables, is_merged=self.path.resolve() == self._source.resolve()
        )
        return spec

    def _build(self, tables: dict[str, Any]) -> Spec:
        spec = build_spec(
            tables | {"questions": str(tables["questions"])}, self.path, self._baseline
        )
        self._baseline = spec.variants[0]
        return spec
