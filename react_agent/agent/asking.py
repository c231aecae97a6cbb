"""Taking a question through an engine, and making its Run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import DECLARED, checked_question
from react_agent.core.approval import LATER, Verdict
from react_agent.core.history import History, read_history
from react_agent.core.output import from_json_schema, from_python_type
from react_agent.core.run import Run
from react_agent.engines.choosing import load_engine, next_request
from react_agent.engines.closing.closing import close
from react_agent.engines.ending import Ending, ending_after, interrupted
from react_agent.engines.resumed import Resumed
from react_agent.engines.session import OnStep, Session
from react_agent.engines.setup import EngineSetup
from react_agent.engines.transcript import Transcript
from react_agent.models.hosted.refusals import Adjustment
from react_agent.models.protocol import Model, Request
from react_agent.support.checking import checked
from react_agent.support.errors import ModelFailure, UsageError
from react_agent.support.threads import Cancellation, Deadline, OutOfTime

OnAnswer = Callable[[str], None]  # It gets the answer before the closing requests are sent.
# It gets the run so far, before and after each write, to keep in case the process is killed.
OnWrite = Callable[[Run], None]

_STOPPED = "It was stopped during or after a call that may write."


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a question. `run` holds its steps so far."""

    def __init__(self, run: Run) -> None:
        self.run = run


@dataclass(frozen=True, kw_only=True)
class Caller:
    """What the program that asks brings to one question."""

    context: Any = None
    config: Any = None  # LangChain's
    timeout: float | None = None
    output_type: Any = None
    approves_later: bool = False  # The run stops where it would call `approve`.
    on_step: OnStep | None = None
    on_answer: OnAnswer | None = None
    on_write: OnWrite | None = None
    cancellation: Cancellation | None = None


def ask(agent: LoadedAgent, question: str, history: History, caller: Caller) -> Run:
    """Open a session for one question, and run it."""
    agent.refresh_tools()
    question = checked_question(question)
    agent.env_vars.check_no_key_in(question)
    turns, instructions = read_history(history, agent.setup.mask, question)
    setup = setup_for(agent, caller, instructions)
    model = ready_model(agent, setup, caller.cancellation)
    session = Session(setup, model, question, turns, caller.on_step, caller.cancellation)
    return run_session(agent, session, caller)


def resume(agent: LoadedAgent, saved: Run, verdict: Verdict, caller: Caller) -> Run:
    """Go on with a run that waits for approval."""
    if not isinstance(saved, Run):
        raise UsageError("resume takes a Run. Read a stored one with Run.from_dict.")
    if not isinstance(verdict, Verdict):
        raise UsageError("The verdict must be True, False, or the reason for a refusal.")
    agent.refresh_tools()
    setup = setup_for(agent, caller)
    # The stored instructions hold those of the history's system turns too.
    setup = replace(setup, instructions=saved.settings.get("instructions", ""))
    stored_schema = saved.settings.get("output_schema")
    if stored_schema and not setup.output_type:
        setup = replace(setup, output_type=from_json_schema(stored_schema))
    model = ready_model(agent, setup, caller.cancellation)
    session = Resumed(
        setup, model, saved.question, saved.history, caller.on_step, caller.cancellation
    )
    session.take_over(saved, verdict)
    return run_session(agent, session, caller)


def setup_for(agent: LoadedAgent, caller: Caller, instructions: Sequence[str] = ()) -> EngineSetup:
    """Return the agent's setup, with what this caller changes in it."""
    setup = agent.with_instructions(instructions)
    if caller.timeout is not None:
        checked(caller.timeout, DECLARED["timeout"].kind, "timeout: ")
        setup = replace(setup, timeout=caller.timeout)
    if caller.output_type is not None:
        setup = replace(setup, output_type=from_python_type(caller.output_type))
    if caller.approves_later:
        setup = replace(setup, approve=LATER)
    return setup


def refusal(agent: LoadedAgent, question: str) -> Run | None:
    """Return a failed Run if the question is empty, too long or holds a key, and otherwise None.

    Among many questions, a bad one then does not stop the others.
    """
    try:
        agent.env_vars.check_no_key_in(checked_question(question))
    except UsageError as error:
        masked = agent.env_vars.mask(str(question))
        session = Session(agent.setup, agent.prepare(), masked)
        return record_of(agent, session, ending_after(error, session))
    return None


def first_prompt(
    agent: LoadedAgent, question: str, setup: EngineSetup | None = None, history: History = ()
) -> str:
    """Return what the model would get first, with no model loaded."""
    question = checked_question(question)
    agent.env_vars.check_no_key_in(question)
    turns, instructions = read_history(history, agent.setup.mask, question)
    if not setup:
        agent.check_prompt_keys()
        setup = agent.with_instructions(instructions)
    transcript = Transcript(setup, question, turns)
    return next_request(transcript).prompt


def ready_model(
    agent: LoadedAgent, setup: EngineSetup, cancellation: Cancellation | None = None
) -> Model:
    """Return the loaded model, with the fixed start of this setup's prompts in its KV cache."""
    model = agent.prepare()
    # A LangChain template may need variables that only a question brings, so it has no sample.
    is_langchain_template = bool(setup.prompts.format_template)
    if not agent.capabilities.prefix_cache or is_langchain_template:
        return model
    deadline = Deadline(None, cancellation)
    samples = _sample_requests(agent, setup)
    requests = [replace(request, deadline=deadline) for request in samples]
    try:
        model.load_prefix_cache(requests)
    except ModelFailure as error:
        advice = "Offer fewer tools with --only, if they do not fit."
        raise UsageError(f"{error} {advice}") from None
    return model


def _sample_requests(agent: LoadedAgent, setup: EngineSetup) -> list[Request]:
    """Return two first requests that share only what every question's prompt begins with.

    The model caches their common prefix, so the two questions differ even in their language.
    """
    first_tool = setup.listings[0].tool
    has_the_agents_tools = any(first_tool is tool for tool in agent.toolbox.tools)
    # Where each question brings its own tools, only what comes before them is fixed.
    other_setup = setup if has_the_agents_tools else replace(setup, listings=[])
    english = Transcript(setup, "Is it?")
    japanese = Transcript(other_setup, "何ですか")
    return [next_request(english), next_request(japanese)]


def run_session(agent: LoadedAgent, session: Session, caller: Caller) -> Run:
    """Run the engine to its end, and then send the closing requests."""
    from react_agent.engines.adapters import config_on_callers_loop, passing_on_configurable

    session.context = caller.context
    if on_write := caller.on_write:
        stopped = interrupted(_STOPPED)
        session.note_writes = lambda: on_write(record_of(agent, session, stopped))
    config = config_on_callers_loop(caller.config)
    ending = interrupted("Interrupted.")  # It stands if Ctrl-C comes before the engine ends.
    try:
        with passing_on_configurable(config):
            ending = _run_engine(session, config)
            if ending.answer and caller.on_answer:
                caller.on_answer(ending.answer)
            ending = close(session, ending, config)
    except KeyboardInterrupt:
        session.deadline.cancellation.cancel()
        raise Interrupted(record_of(agent, session, ending)) from None
    return record_of(agent, session, ending)


def _run_engine(session: Session, config: Any) -> Ending:
    run_engine = load_engine(session.setup)
    try:
        run_engine(session, config)
    except (OutOfTime, ModelFailure) as error:
        return ending_after(error, session)
    assert session.ending
    return session.ending


def record_of(agent: LoadedAgent, session: Session, ending: Ending) -> Run:
    """Return the session's Run, with the model and the options that made it."""
    settings = agent.recorded_settings(session.setup)
    settings["fingerprint"] = agent.fingerprint
    settings["address"] = agent.address
    if agent.adapter:
        settings["adapter"] = agent.adapter
    if session.adjustments:
        settings["adjustments"] = sorted(map(str, session.adjustments))
    if Adjustment.NO_TEMPERATURE in session.adjustments:
        settings.pop("temperature", None)
    run = session.to_run(ending)
    return replace(run, model=agent.model_name, settings=settings)
