"""Repeating a saved run with no model, or going on live from one of its steps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from react_agent.agent.asking import Caller, ready_model, run_session
from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import Options, Trait, checked_question, options_that
from react_agent.core.run import Run
from react_agent.engines.choosing import next_request
from react_agent.engines.closing.closing import closing_prompts
from react_agent.engines.replay import Replay
from react_agent.engines.session import Session
from react_agent.engines.transcript import Transcript
from react_agent.models.loading import capabilities_of
from react_agent.models.messages import Reply
from react_agent.prompting.loading import means_this_set
from react_agent.support.errors import UsageError
from react_agent.toolsets.registry import from_recording


def replay(agent: LoadedAgent, saved: Run, caller: Caller, question: str | None = None) -> Run:
    """Run the loop on the recording's replies and results. The Run keeps its id and its cost."""
    question = checked_question(question or saved.question)
    session = Replay(agent.setup, saved, question, caller.on_step)
    run = run_session(agent, session, caller)
    return replace(
        run,
        id=saved.id,
        started_at=saved.started_at,
        model=saved.model,
        usage=saved.usage,
        settings=saved.settings,
        meta=saved.meta,
    )


def continue_from(agent: LoadedAgent, saved: Run, step: int, caller: Caller) -> Run:
    """Keep the steps before `step`, which counts from 1, and go on with the model.

    If the model repeats a write that the recording made later, it gets the recorded result.
    """
    _check_step(agent, saved, step)
    model = ready_model(agent, agent.setup, caller.cancellation)
    session = Session(
        agent.setup, model, saved.question, saved.history, caller.on_step, caller.cancellation
    )
    keep_steps_before(step, saved, session, agent)
    return run_session(agent, session, caller)


def prompt_at(agent: LoadedAgent, saved: Run, step: int) -> str:
    """Return the prompt that this agent would send at a step of the recording, counted from 1."""
    _check_step(agent, saved, step)
    agent.check_prompt_keys()
    transcript = Transcript(agent.setup, saved.question, saved.history)
    keep_steps_before(step, saved, transcript, agent)
    return next_request(transcript).prompt


def closing_prompts_of(agent: LoadedAgent, saved: Run) -> list[str]:
    """Return the prompts of the closing requests after a recording's answer, for its own model."""
    setup = replace(agent.setup, capabilities=capabilities_of(saved.model))
    transcript = Transcript(setup, saved.question, saved.history)
    transcript.keep(saved, len(saved.steps))
    prompts = closing_prompts(transcript, saved.answer) if saved.answer else []
    if not prompts:
        raise UsageError(
            "This run needs no closing request: it has no answer, or no record to choose and no "
            "--output-schema."
        )
    return prompts


def keep_steps_before(step: int, saved: Run, transcript: Transcript, agent: LoadedAgent) -> None:
    """Begin the transcript with the recording's earlier steps, in a form that this model takes."""
    transcript.keep(saved, step - 1)
    if saved.model == agent.model_name:
        return
    for kept in transcript.steps:
        if kept.call_id:  # A provider's own fields would be refused by another.
            reply = Reply.from_record(kept.completion)
            kept.completion = reply.without_extras().to_record()


def first_unfinished_step(run: Run) -> int:
    """Return the number, from 1, of the first step with no observation, or else of the next step.

    The run can go on from no later step than that.
    """
    for number, step in enumerate(run.steps, 1):
        if step.observation is None:
            return number
    return len(run.steps) + 1


def _check_step(agent: LoadedAgent, saved: Run, step: int) -> None:
    """Raise UsageError unless the recording can go on from this step."""
    last = first_unfinished_step(saved)
    if not 1 <= step <= last:
        raise UsageError(f"--from-step must be from 1 to {last} for this recording.")
    engine = agent.options.engine
    recorded_engine = saved.settings.get("engine", engine)
    if step > 1 and recorded_engine != engine:
        raise UsageError("A recording can be continued only on the engine that made it.")


def recorded_options(given: Mapping[str, Any], saved: Run) -> Options:
    """Return the given options, with each of the others as it is in the recording."""
    options = Options(**given)
    settings = saved.settings
    replayed = options_that(Trait.REPLAYED)
    recorded = {name: settings[name] for name in replayed if name in settings}
    recorded["prompt"] = saved.prompt_set.ref
    if "tools" in settings:
        recorded["tools"] = from_recording(saved)
    # The recorded descriptions were written for the recorded prompt set and tools.
    if "prompt" not in given and "tools" not in given:
        recorded["descriptions"] = settings.get("descriptions")
    if "output_type" in given:
        recorded.pop("output_schema", None)
    restored = {name: value for name, value in recorded.items() if name not in given}
    # A set's name with no version, such as "tools", means the recorded version and not the newest.
    if means_this_set(options.prompt, saved.prompt_set.ref):
        restored["prompt"] = saved.prompt_set.ref
    return replace(options, **restored)
