"""The agent inside the executor: from a question and its steps to the next action."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from langchain_classic.agents import BaseSingleActionAgent
from langchain_core.agents import AgentAction, AgentFinish
from langchain_core.callbacks import Callbacks
from langchain_core.exceptions import OutputParserException
from langchain_core.runnables.config import run_in_executor
from pydantic import Field

from react_agent.core import calls
from react_agent.core.run import Status, Step
from react_agent.core.tool import Observation, Result
from react_agent.engines.guidance import next_grammar
from react_agent.engines.react.parser import Action, Fault, FinalAnswer
from react_agent.engines.react.prompt import next_request
from react_agent.engines.react.reading import read_reply
from react_agent.engines.session import Ending, Session
from react_agent.engines.transcript import Transcript

IntermediateSteps = list[tuple[AgentAction, str]]


class StepAction(AgentAction):
    """An action that carries its Step, so that nothing has to parse the log again."""

    step: Any = Field(default=None, exclude=True, repr=False)


class StepFinish(AgentFinish):
    step: Any = Field(default=None, exclude=True, repr=False)
    ending: Any = Field(default=None, exclude=True, repr=False)


class RejectedReply(OutputParserException):
    """A reply that cannot be used. The executor passes the correction back as an observation."""

    def __init__(self, step: Step) -> None:
        super().__init__(step.error, step.observation, step.thought, send_to_llm=True)
        self.step = step

    def __str__(self) -> str:
        # The executor keeps this as the action's log, from which the next prompt is built.
        return self.step.thought


class Planner(BaseSingleActionAgent):
    model: Any
    session_for: Callable[[str], Session] = Field(repr=False)
    variables: list[str] = Field(default_factory=list)

    @property
    def input_keys(self) -> list[str]:
        return ["input", *self.variables]

    def plan(
        self, intermediate_steps: IntermediateSteps, callbacks: Callbacks = None, **inputs: Any
    ) -> AgentAction | AgentFinish:
        return self._plan(intermediate_steps, inputs, callbacks)

    async def aplan(
        self, intermediate_steps: IntermediateSteps, callbacks: Callbacks = None, **inputs: Any
    ) -> AgentAction | AgentFinish:
        return await run_in_executor(None, self._plan, intermediate_steps, inputs, callbacks)

    def return_stopped_response(
        self, early_stopping_method: str, intermediate_steps: IntermediateSteps, **inputs: Any
    ) -> AgentFinish:
        """Stop at the executor's limit. With `generate`, the model is asked for a last answer."""
        if early_stopping_method != "generate":
            return super().return_stopped_response(early_stopping_method, intermediate_steps)
        finish = self._plan(intermediate_steps, inputs, None, "The executor's limit was reached.")
        assert isinstance(finish, AgentFinish)
        return finish

    def _plan(
        self,
        intermediate_steps: IntermediateSteps,
        inputs: dict[str, Any],
        callbacks: Callbacks,
        limit: str | None = None,
    ) -> AgentAction | AgentFinish:
        session = self.session_for(str(inputs["input"]))
        transcript = _transcript(session, intermediate_steps)
        transcript.variables = {name: str(inputs[name]) for name in self.variables}
        if (answer := transcript.direct_answer) is not None:
            return _finish(session.answered(answer))
        if ending := session.early_ending:
            return _finish(ending)

        limit = limit or session.limit_reached
        tools = {listing.name: listing.tool for listing in session.setup.listings}
        request = next_request(transcript, bool(limit), self.model.context_window)
        request = replace(request, grammar=next_grammar(transcript, tools, bool(limit)))
        reply = session.call_model(self.model.complete, request, callbacks)
        reading = read_reply(reply, tools, session)
        step = Step(request.prompt, session.mask(reply.text), call=session.model_calls + 1)
        step.thought = session.mask(reading.thought)

        match reading:
            case FinalAnswer(text=text):
                return _finish(session.answered(text, limit), step)
            case _ if limit:
                ending = Ending(Status.STEP_LIMIT, error=limit)
                return _finish(ending, session.rejected(step, "no_answer"))
            case Fault(kind=kind, correction=str(correction)):
                step = replace(step, error=kind, observation=correction)
            case Fault(kind=kind, detail=detail):
                step = session.rejected(step, kind, detail)
            case Action(tool=name, input=text):
                step = session.reviewed(step, calls.from_text(tools[name], text), transcript)
                if step.tool and session.setup.first_call:
                    return _finish(Ending(Status.CALLED), step)
                if step.tool:
                    return StepAction(tool=name, tool_input=text, log=step.completion, step=step)
        raise RejectedReply(step)


def _transcript(session: Session, intermediate_steps: IntermediateSteps) -> Transcript:
    transcript = session.at_start()
    for action, observation in intermediate_steps:
        number = transcript.model_calls + 1
        if isinstance(action, StepAction):
            step = replace(action.step, call=number)
            if not isinstance(observation, Observation):
                observation = Observation.of(str(observation), Result(str(observation)))
            transcript.add_observation(step, observation)
        else:  # The executor made this action itself, from a rejected reply.
            step = Step("", "", thought=action.log, observation=str(observation), call=number)
        transcript.steps.append(step)
    return transcript


def _finish(ending: Ending, step: Step | None = None) -> StepFinish:
    output = ending.answer if ending.answer is not None else ending.error or ""
    log = step.completion if step else ""
    return StepFinish(return_values={"output": output}, log=log, step=step, ending=ending)
