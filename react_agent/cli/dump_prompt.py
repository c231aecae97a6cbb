"""The `dump-prompt` command."""

import sys
from typing import Annotated

from typer import Option

from react_agent.agent.asking import first_prompt
from react_agent.agent.options import Trait
from react_agent.agent.replaying import closing_prompts_of, prompt_at
from react_agent.cli import agent_options
from react_agent.cli.agent_options import FromStep, Given, Replay, with_agent_options
from react_agent.support.errors import UsageError
from react_agent.support.text import printable


@with_agent_options(Trait.LOADS_TOOLS | Trait.SHAPES_PROMPT, like_ask=True)
def dump_prompt(
    given: Given,
    question: agent_options.Question = None,
    replay: Replay = None,
    from_step: FromStep = None,
    closing: Annotated[
        bool, Option("--closing", help="With --replay: print the requests after the answer.")
    ] = False,
    mermaid: Annotated[bool, Option("--mermaid", help="Print the graph engine's graph.")] = False,
    measure: Annotated[
        str | None, Option(metavar="probability", help="Print the prompt that audit scores by.")
    ] = None,
) -> None:
    """Print the exact prompt, with no key or network.

    It takes the options of `ask`, and lists those that can change the prompt.
    """
    if mermaid:
        _print_graph(given)
        return

    question, saved = agent_options.read_question(question, replay, from_step)
    if measure:
        given = given | {"measure": measure}
    agent = agent_options.load_agent(given, saved)
    if closing:
        if not saved or from_step is not None:
            raise UsageError("--closing needs a whole recording. Give --replay and no --from-step.")
        prompt = "\n\n".join(closing_prompts_of(agent, saved))
    elif saved and from_step is not None:
        prompt = prompt_at(agent, saved, from_step)
    else:
        history = saved.history if saved else ()
        prompt = first_prompt(agent, question, history=history)
    # A file gets every byte; a terminal gets no escape codes, and its prompt on a new line.
    if sys.stdout.isatty():
        prompt = printable(prompt) + "\n"
    sys.stdout.write(prompt)


def _print_graph(given: Given) -> None:
    if given.get("engine", "graph") != "graph":
        raise UsageError("Only the graph engine has a graph. Use --engine graph.")
    from react_agent.engines.graph.loop import GRAPH

    print(GRAPH.get_graph().draw_mermaid())
