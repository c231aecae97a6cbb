"""Making the Run of a transcript, and checking its answer."""

from collections.abc import Sequence
from dataclasses import replace

from react_agent.core.outcome import unsuccessful_writes
from react_agent.core.run import ClosingRequest, PromptSetId, Run, Status, Step
from react_agent.core.usage import Usage
from react_agent.engines.ending import Ending
from react_agent.engines.grounding.answer import MAX_ANSWER
from react_agent.engines.setup import EngineSetup
from react_agent.engines.transcript import Transcript


def unchecked_run(
    transcript: Transcript, ending: Ending, usage: Usage, closing: Sequence[ClosingRequest]
) -> Run:
    """Return the Run as it stands before its answer has been checked."""
    setup = transcript.setup
    steps = list(transcript.steps)
    tool_calls = [step for step in steps if _called_its_tool(step)]
    return Run(
        id=transcript.run_id,
        started_at=transcript.started_at,
        question=transcript.question,
        status=ending.status,
        answer=ending.answer,
        error=ending.error,
        missing=ending.missing,
        chances=ending.chances,
        output=ending.output,
        pending=ending.pending,
        closing=list(closing),
        grounded=False,
        outage=ending.model_failed or _is_a_tool_down(steps, setup),
        books=list(transcript.evidence.books),
        steps=steps,
        earlier_writes=[replace(step, prompt="") for step in transcript.recorded_writes],
        history=transcript.history,
        model="",  # `record_of` fills in this and the other settings.
        prompt_set=PromptSetId(setup.prompts.ref, setup.prompts.sha256),
        settings={"tools": [tool.to_record() for tool in setup.tools.values()]},
        usage=replace(usage, tool_calls=len(tool_calls)),
    )


def _is_a_tool_down(steps: Sequence[Step], setup: EngineSetup) -> bool:
    """Tell whether a tool's last call found its service unavailable, so that a retry may help."""
    last_outcomes = {step.tool_key: step.outcome for step in steps if step.outcome}
    if setup.stays_offline:  # What the catalogue lacks now, it will lack on a retry.
        for key, tool in setup.tools.items():
            if tool.built_in:
                last_outcomes.pop(key, None)
    return "unavailable" in last_outcomes.values()


def checked_run(run: Run, transcript: Transcript) -> Run:
    """Return the run with what the check of its answer finds. Unchecked, it is not grounded."""
    if not run.answer or run.status == Status.NEEDS_INPUT:  # Nothing is claimed.
        return run
    if len(run.answer) > MAX_ANSWER:  # It would take too long to check.
        return run
    found = transcript.setup.answer_checks.check_grounding(run, transcript.sources)
    # A model may say "done" after a write that failed, and no value in its answer would show that.
    every_write_worked = not unsuccessful_writes(run)
    return replace(
        run,
        grounded=found.grounded and every_write_worked,
        unsupported=found.unsupported,
        omitted=found.omitted,
    )


def _called_its_tool(step: Step) -> bool:
    """Tell whether the step's tool was really called in this run."""
    if step.kept or step.write_result == "reused":
        return False
    return bool(step.outcome) or step.may_write  # A write that was cut short has no outcome.
