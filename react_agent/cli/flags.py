"""The flags that several commands share, and how `--help` groups a command's flags."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option
from typer.core import TyperCommand

from react_agent.cli.output import show_notices


class GroupedCommand(TyperCommand):
    """A command whose plain-text help lists the options under their `rich_help_panel`."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": []}
        for parameter in self.get_params(ctx):
            if parameter.param_type_name == "argument":
                title = "Arguments"
            else:
                title = getattr(parameter, "rich_help_panel", None) or "Options"
            if record := parameter.get_help_record(ctx):
                sections.setdefault(title, []).append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


def use_env_file(path: str | Path | None) -> str | Path | None:
    """Tell the writers of files which .env is in use, as it names the folder of their hashes."""
    from react_agent.files.output import env_file

    env_file.set(path)
    return path


def _show_notices(verbose: bool) -> bool:
    show_notices(verbose=verbose)
    return verbose


_ENV_FILE = "Keys and other variables. Default: .env."
_VERBOSE = "Show tracebacks and MCP servers' logs and, in ask and chat, each step."

EnvFile = Annotated[Path | None, Option(metavar="FILE", help=_ENV_FILE, callback=use_env_file)]
Verbose = Annotated[bool, Option("--verbose", "-v", help=_VERBOSE, callback=_show_notices)]
Fresh = Annotated[bool, Option("--fresh", help="Run everything again.")]
Offline = Annotated[bool, Option("--offline", help="Use the catalogue only.")]
Sources = Annotated[str | None, Option(metavar="LIST", help="The services to ask, in order.")]
Fields = Annotated[str | None, Option(metavar="LIST", help="Columns to add: isbn, title, price, …")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")]
Column = Annotated[str | None, Option(metavar="NAME", help="The ISBN column's heading or number.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The file's encoding, such as cp932.")]
