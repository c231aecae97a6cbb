"""The `ask` command."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from react_agent.agent import asking, replaying
from react_agent.cli import agent_options, trace
from react_agent.cli.agent_options import Given, with_agent_options
from react_agent.cli.flags import Verbose
from react_agent.cli.output import answer_printer, show
from react_agent.core.recording import RECORDING_MARK, save_run
from react_agent.files.output import Output
from react_agent.support.progress import say
from react_agent.support.text import to_json


@with_agent_options()
def ask(
    given: Given,
    question: agent_options.Question = None,
    as_json: Annotated[bool, Option("--json", help="Print the whole Run.")] = False,
    verbose: Verbose = False,
    record: Annotated[Path | None, Option(metavar="FILE", help="Save the Run.")] = None,
    replay: agent_options.Replay = None,
    from_step: agent_options.FromStep = None,
) -> None:
    """Answer one question."""
    question, saved = agent_options.read_question(question, replay, from_step)
    output = record and Output(record, RECORDING_MARK, replay)
    agent = agent_options.load_agent(given, saved)
    on_step = trace.show_step if verbose else None
    # A typed result takes the answer's place, so that stdout can be piped.
    shows_answer = not (as_json or agent.setup.output_type)
    on_answer = answer_printer() if shows_answer else None
    try:
        with redirect_stdout(sys.stderr):  # A user's own tool may print.
            caller = asking.Caller(on_step=on_step, on_answer=on_answer)
            if saved and from_step is None:
                run = replaying.replay(agent, saved, caller, question)
            else:
                agent.check()
                agent_options.announce_model(agent)
                if saved and from_step is not None:
                    run = replaying.continue_from(agent, saved, from_step, caller)
                else:
                    run = asking.ask(agent, question, (), caller)
    except asking.Interrupted as interrupted:
        trace.show_writes(interrupted.run)
        if as_json:
            print(interrupted.run.to_json(), flush=True)
        if output:
            save_run(interrupted.run, output)
        raise
    if as_json:
        print(run.to_json(), flush=True)
    elif run.output is not None:
        show(to_json(run.to_dict()["output"]))
    elif run.answer and not shows_answer:
        say(run.answer)
    trace.show_outcome(run)
    if run.status == "answered" and not run.grounded and not any(step.tool for step in run.steps):
        say("No tool was run, so this answer rests on no result.", "yellow", "Not grounded: ")
    if output:
        save_run(run, output)
    raise Exit(0 if run.ok else 1)
