"""The `ask` command."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from react_agent.agent import asking, replaying
from react_agent.agent.loaded import LoadedAgent
from react_agent.cli import agent_options, trace
from react_agent.cli.agent_options import Given, with_agent_options
from react_agent.cli.flags import Verbose
from react_agent.cli.output import answer_printer, show
from react_agent.core.recording import RECORDING_MARK, save_run
from react_agent.core.run import Run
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
    output = Output(record, RECORDING_MARK, source=replay) if record else None
    agent = agent_options.load_agent(given, saved)
    on_step = trace.show_step if verbose else None
    # A typed result takes the answer's place, so that stdout can be piped.
    shows_answer = not (as_json or agent.setup.output_type)
    on_answer = answer_printer() if shows_answer else None
    try:
        with redirect_stdout(sys.stderr):  # A user's own tool may print.
            caller = asking.Caller(on_step=on_step, on_answer=on_answer)
            run = _run(agent, question, caller, saved, from_step)
    except asking.Interrupted as interrupted:
        trace.show_writes(interrupted.run)
        if as_json:
            print(interrupted.run.to_json(), flush=True)
        if output:
            save_run(interrupted.run, output)
        raise
    _show_result(run, as_json=as_json, answer_was_shown=shows_answer)
    if output:
        save_run(run, output)
    raise Exit(0 if run.ok else 1)


def _run(
    agent: LoadedAgent,
    question: str,
    caller: asking.Caller,
    saved: Run | None,
    from_step: int | None,
) -> Run:
    """Replay the recording, go on live from one of its steps, or ask afresh."""
    if saved and from_step is None:
        return replaying.replay(agent, saved, caller, question)
    agent.check()
    agent_options.announce_model(agent)
    if saved and from_step is not None:
        return replaying.continue_from(agent, saved, from_step, caller)
    return asking.ask(agent, question, (), caller)


def _show_result(run: Run, *, as_json: bool, answer_was_shown: bool) -> None:
    if as_json:
        print(run.to_json(), flush=True)
    elif run.output is not None:
        typed_result = run.to_dict()["output"]
        show(to_json(typed_result))
    elif run.answer and not answer_was_shown:
        say(run.answer)
    trace.show_outcome(run)
    used_a_tool = any(step.tool for step in run.steps)
    if run.status == "answered" and not run.grounded and not used_a_tool:
        say("No tool was run, so this answer rests on no result.", "yellow", "Not grounded: ")
