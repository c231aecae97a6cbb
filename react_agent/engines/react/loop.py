"""The text loop: LangChain's AgentExecutor, with our planner deciding each next action."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_classic.agents import AgentExecutor, BaseSingleActionAgent
from langchain_core.agents import AgentAction, AgentFinish
from langchain_core.callbacks import Callbacks
from langchain_core.exceptions import OutputParserException
from langchain_core.runnables import RunnableConfig
from pydantic import Field

from react_agent.core.calls import Reading
from react_agent.core.history import read_history
from react_agent.core.run import TRUNCATED, Step, Turn
from react_agent.core.tool import Observation, Result, ToolCall
from react_agent.engines.adapters import CheckedInput, on_callers_loop, text_tool, text_tools
from react_agent.engines.ending import Ending
from react_agent.engines.grammar import next_grammar
from react_agent.engines.react.prompt import next_request
from react_agent.engines.react.reading import read_reply
from react_agent.engines.session import Session
from react_agent.engines.setup import EngineSetup
from react_agent.models.messages import Reply
from react_agent.models.protocol import Capabilities, Model
from react_agent.support.errors import UsageError
from react_agent.support.event_loops import in_thread

Steps = list[tuple[AgentAction, Any]]  # The executor's `intermediate_steps`.


def build_executor(
    setup: EngineSetup, model: Model, variables: list[str], **keywords: Any
) -> AgentExecutor:
    """Build an executor for any number of questions, with AgentExecutor's own limits.

    `variables` names a PromptTemplate's further inputs, and `keywords` go to AgentExecutor.
    """
    read_turns = _history_reader(keywords.get("memory"), variables)

    def session_for(question: str, steps: Steps) -> Session:
        return session_after(setup, model, question, read_turns(), steps)

    planner = Planner(session_for=session_for, variables=variables)
    handler = keywords.pop("handle_parsing_errors", True)
    if handler is not True:  # With True, the executor sends back our own message unchanged.
        handler = partial(_handle_format_error, handler)
    return AgentExecutor(
        agent=planner,
        tools=text_tools(setup),
        handle_parsing_errors=handler,
        **keywords,
    )


def run(session: Session, config: RunnableConfig | None) -> None:
    """Answer one question within the session's limits, and record its steps there."""
    executor = AgentExecutor(
        agent=Planner(session_for=lambda _question, _steps: session),
        tools=[text_tool(listing, session.setup) for listing in session.setup.listings],
        handle_parsing_errors=True,
        max_iterations=None,
    )
    executor.invoke({"input": session.question}, config)


def _history_reader(memory: Any, variables: list[str]) -> Callable[[], list[Turn]]:
    """Return a reader of the memory's turns, unless the prompt has its own place for them."""
    if not memory or set(memory.memory_variables) & set(variables):
        return lambda: []
    if not hasattr(memory, "buffer_as_messages"):
        raise UsageError(
            f"The prompt has no place for this memory. Give a PromptTemplate with the variable "
            f"{{{memory.memory_variables[0]}}}."
        )
    return lambda: read_history(memory.buffer_as_messages, str).turns


def _handle_format_error(handler: Any, error: OutputParserException) -> str:
    """Apply the caller's `handle_parsing_errors`. A check's objection is no parsing error."""
    if isinstance(error, SentBack) and not error.step.is_format_error:
        return str(error.observation)
    if handler is False:
        raise ValueError(f"An output parsing error occurred. This is the error: {error}") from error
    if callable(handler):
        return str(handler(error))
    return str(handler)


class SentBack(OutputParserException):
    """A reply that is not used. The executor passes the reason back as an observation."""

    def __init__(self, step: Step) -> None:
        super().__init__(
            step.error,
            observation=step.observation,
            llm_output=step.completion,
            send_to_llm=True,
        )
        self.step = step

    def __str__(self) -> str:
        return self.step.completion  # The executor keeps this as the action's log.


class Planner(BaseSingleActionAgent):
    """The agent that AgentExecutor asks for each next action."""

    session_for: Callable[[str, Steps], Session] = Field(repr=False)
    variables: list[str] = Field(default_factory=list)

    @property
    def input_keys(self) -> list[str]:
        return ["input"]

    def tool_run_logging_kwargs(self) -> dict[str, str]:
        """Return the labels of `verbose=True`."""
        return {"llm_prefix": "Thought:", "observation_prefix": "Observation: "}

    def plan(
        self, intermediate_steps: Steps, callbacks: Callbacks = None, **inputs: Any
    ) -> AgentAction | AgentFinish:
        return self._plan(intermediate_steps, inputs, callbacks)

    async def aplan(
        self, intermediate_steps: Steps, callbacks: Callbacks = None, **inputs: Any
    ) -> AgentAction | AgentFinish:
        handlers = on_callers_loop(callbacks)
        return await in_thread(lambda: self._plan(intermediate_steps, inputs, handlers))

    def return_stopped_response(
        self, early_stopping_method: str, intermediate_steps: Steps, **inputs: Any
    ) -> AgentFinish:
        """Stop at the executor's limit. With `generate`, the model is asked for a last answer."""
        if early_stopping_method != "generate":
            return super().return_stopped_response(early_stopping_method, intermediate_steps)
        finish = self._plan(intermediate_steps, inputs, callbacks=None, is_last=True)
        assert isinstance(finish, AgentFinish)
        return finish

    def _plan(
        self, steps: Steps, inputs: dict[str, Any], callbacks: Callbacks, *, is_last: bool = False
    ) -> AgentAction | AgentFinish:
        """Make the text loop's one decision: stop, call a tool, or have the model try again."""
        session = self.session_for(str(inputs["input"]), steps)
        session.variables = {name: inputs[name] for name in self.variables if name in inputs}
        if is_last:  # With the limit reached, the prompt asks for an answer, and no call is run.
            session.setup = replace(session.setup, max_steps=session.steps_used)
        if session.ending:  # The last tool's result was the answer, or a replay is over.
            return _finish(session.ending, completion="")

        step, reading = _ask_model(session, callbacks)
        if call := session.review(step, reading):  # A call has passed the checks.
            return _action(session, step, call)
        if ending := session.ending:  # It is an answer, or a limit has been reached.
            return _finish(ending, step.completion)
        raise SentBack(step)  # The executor tells the model why, and comes back here.


def _ask_model(session: Session, callbacks: Callbacks) -> tuple[Step, Reading]:
    """Render the prompt, call the model, and read its reply as a call, an answer or a fault."""
    request = next_request(session, session.model.context_window)
    grammar = next_grammar(session, session.setup.names.values())
    request = replace(request, grammar=grammar)
    reply = session.ask_model(session.model.complete, request, callbacks)
    thought, reading = read_reply(reply, session.setup)
    return Step(request.prompt, reply.text, thought=thought), reading


def _finish(ending: Ending, completion: str) -> AgentFinish:
    output = ending.answer or ending.error or ""
    return AgentFinish({"output": output}, log=completion)


def session_after(
    setup: EngineSetup, model: Model, question: str, history: list[Turn], steps: Steps
) -> Session:
    """Rebuild a session for a caller's own executor, which keeps nothing but these steps."""
    session = Session(setup, model, question, history)
    for action, observation in steps:
        session.begin_call()
        # The executor keeps no such flag, so only what the model was told shows a cut-off reply.
        was_cut_off = observation == setup.correction(TRUNCATED)
        reply = Reply(action.log, truncated=was_cut_off)
        thought, reading = read_reply(reply, setup)
        step = Step(prompt="", completion=action.log, thought=thought, call=session.current_call)
        if action.tool in setup.names.values():
            _restore_call(session, step, reading, action, observation)
        else:  # The executor made this action itself, from a reply that was sent back.
            _restore_sent_back(session, step, reading, observation)
        session.steps.append(step)
    return session


def _restore_call(
    session: Session, step: Step, reading: Reading, action: AgentAction, observation: Any
) -> None:
    """Fill in the step of a call that the executor has run."""
    tool = next(listing.tool for listing in session.setup.listings if listing.name == action.tool)
    if isinstance(reading, ToolCall):
        call = reading
    else:
        call = ToolCall(tool, arguments={}, input=str(action.tool_input))
    session.accept(step, call)
    if not isinstance(observation, Observation):
        text = str(observation)
        observation = Observation.of(text, Result(text))
    if tool.may_write:
        step.write_result = "unknown"  # `add_observation` replaces this with how it ended.
    session.add_observation(step, observation)


def _restore_sent_back(session: Session, step: Step, reading: Reading, observation: Any) -> None:
    """Fill in the step of a reply that was sent back, by judging it on a copy of the session."""
    setup = session.setup
    trial = copy(session)
    trial.last_reply = copy(session.last_reply)
    # Nobody is asked again. A call that gets as far as `approve` was refused there.
    refuse = (lambda call: False) if setup.approve else None
    trial.setup = replace(setup, capabilities=Capabilities(), approve=refuse)
    trial.judge(step, reading)
    # The trial may accept a call that was sent back at the time. It did not run, so it must
    # name no tool and have some error.
    step.tool = None
    step.tool_key = None
    step.observation = str(observation)
    step.error = step.error or TRUNCATED


def _action(session: Session, step: Step, call: ToolCall) -> AgentAction:
    """Hand a checked call to the executor, which gives it to `run_text_tool`."""
    action = AgentAction(tool=str(step.tool), tool_input=str(step.input), log=step.completion)
    # It is set afterwards, because pydantic would turn it into a plain string.
    action.tool_input = CheckedInput(session, step, call)
    return action
