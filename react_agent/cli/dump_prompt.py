import sys
from typing import Annotated

from typer import Argument, Option

from react_agent.cli import agent_options
from react_agent.cli.agent_options import FromStep, Given, Replay, with_agent_options
from react_agent.support.errors import UsageError
from react_agent.support.text import printable


@with_agent_options
def dump_prompt(
    given: Given,
    question: Annotated[str | None, Argument(help="The question; - reads it from stdin.")] = None,
    replay: Replay = None,
    from_step: FromStep = None,
    mermaid: Annotated[
        bool, Option("--mermaid", help="With --engine graph: print the graph.")
    ] = False,
) -> None:
    """Print the exact prompt, with no key or network."""
    if mermaid:
        if given.get("engine", "graph") != "graph":
            raise UsageError("Only the graph engine has a graph. Use --engine graph.")
        from react_agent.engines.graph.loop import GRAPH

        print(GRAPH.get_graph().draw_mermaid())
        return
    question, saved = agent_options.read_question(question, replay, from_step)
    runner = agent_options.make_runner(given, saved)
    if saved and from_step is not None:
        prompt = runner.prompt_at(saved, from_step)
    else:
        prompt = runner.first_prompt(question)
    # A file gets every byte; a terminal gets no escape codes, and its prompt on a new line.
    sys.stdout.write(printable(prompt) + "\n" if sys.stdout.isatty() else prompt)
