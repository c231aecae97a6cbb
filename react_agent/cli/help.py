"""Plain-text help, in which commands and options come in named groups."""

from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand, TyperGroup


class GroupedCommand(TyperCommand):
    """A command whose options are listed under their `rich_help_panel`."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows = [
            ("Arguments" if each.param_type_name == "argument" else _group(each), record)
            for each in self.get_params(ctx)
            if (record := each.get_help_record(ctx))
        ]
        _write(formatter, sorted(rows, key=lambda row: row[0] != "Arguments"))


class GroupedCommands(TyperGroup):
    """The program, whose commands are listed under their `rich_help_panel`."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        commands = self.commands.items()
        _write(formatter, ((_group(each), (name, _summary(each))) for name, each in commands))


def _group(item: object) -> str:
    return getattr(item, "rich_help_panel", None) or "Options"


def _summary(command: Any) -> str:
    return str(command.help).partition("\n")[0]


def _write(formatter: Any, rows: Iterable[tuple[str, tuple[str, str]]]) -> None:
    sections: dict[str, list[tuple[str, str]]] = {}
    for title, row in rows:
        sections.setdefault(title, []).append(row)
    for title, section in sections.items():
        with formatter.section(title):
            formatter.write_dl(section)
