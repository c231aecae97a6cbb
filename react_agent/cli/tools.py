"""The `tools` command, which lists tools as a model would be offered them."""

from typing import Annotated

from typer import Option

from react_agent.agent.options import Trait
from react_agent.cli import agent_options
from react_agent.cli.agent_options import Given, with_agent_options
from react_agent.cli.output import show_table
from react_agent.models.protocol import estimate_tokens
from react_agent.support.progress import say
from react_agent.support.text import clip, one_line, to_json

_SHOWN_LENGTH = 200


@with_agent_options(Trait.LOADS_TOOLS, without=("search", "offline"))
def tools(
    given: Given,
    files: agent_options.Tools = None,
    as_json: Annotated[bool, Option("--json", help="Print a list of bare schemas.")] = False,
) -> None:
    """List tools with their size, and say which may write."""
    given = given | agent_options.as_tools(files)
    setup = agent_options.load_agent(given).setup
    if as_json:
        schemas = [listing.to_schema() for listing in setup.listings]
        print(to_json(schemas, indent=2))
        return
    rows = []
    total_tokens = 0
    for listing in setup.listings:
        tokens = estimate_tokens(setup.prompts.tool_entry(listing))
        total_tokens += tokens
        rows.append(
            {
                "Tool": listing.name,
                "Tokens": str(tokens),
                "Effect": listing.tool.effect or "unknown",
                "Description": clip(one_line(listing.description), _SHOWN_LENGTH),
            }
        )
    show_table(rows)
    say(f"{len(rows)} tools, about {total_tokens:,} tokens.")
