"""Which calls are settled: their result still holds, so the same call is not run again."""

from react_agent.core.calls import canonical, is_same_call
from react_agent.core.history import unfinished
from react_agent.core.run import Step
from react_agent.core.tool import ReadyTool, ToolCall
from react_agent.engines.transcript import Transcript


def settled_calls(tool: ReadyTool, transcript: Transcript) -> dict[str, Step]:
    """Return the tool's calls that are not to run again, by their canonical arguments."""
    if tool.may_write:
        steps = _standing_writes(transcript)
    else:
        steps = _steps_since_the_last_write(transcript)

    steps_by_arguments: dict[str, list[Step]] = {}
    for step in steps:
        if step.tool_key == tool.key:
            arguments = canonical(tool, step.arguments or {})
            steps_by_arguments.setdefault(arguments, []).append(step)

    # A user's tool that reads may be polled, until it repeats its result.
    can_poll = not tool.built_in and not tool.may_write
    settled = {}
    for arguments, same_calls in steps_by_arguments.items():
        if not can_poll or _repeats_its_result(same_calls):
            settled[arguments] = same_calls[-1]
    return settled


def standing_write(step: Step, call: ToolCall, transcript: Transcript) -> Step | None:
    """Return an earlier step that made the same write, if no other write has worked since.

    The check for repeats is not enough. A reply may hold `lock`, `unlock`, `lock`, which are all
    accepted before any runs. If `unlock` then fails, the second `lock` is a repeat after all.
    """
    for write in _standing_writes(transcript, before=step):
        if write.may_have_worked and is_same_call(call, write.tool_key, write.arguments):
            return write
    return None


def _repeats_its_result(same_calls: list[Step]) -> bool:
    if len(same_calls) < 2:
        return False
    return same_calls[-1].observation == same_calls[-2].observation


def _standing_writes(transcript: Transcript, before: Step | None = None) -> list[Step]:
    """Return the last write that worked, and each later one that is unknown or invalid.

    These must not be sent again: one of unknown result may have worked, and an invalid one would
    be rejected again. An earlier write may be, since the last one may have undone it.
    """
    steps: list[Step] = []
    for turn in unfinished(transcript.history):
        steps += turn.steps
    for step in transcript.steps:
        if step is before:
            break
        steps.append(step)

    # The graph engine judges all the calls of one reply before it runs any.
    this_reply = [step for step in transcript.steps if step.call == transcript.current_call]
    about_to_run = {id(step) for step in this_reply if step.tool and not step.outcome}

    standing: list[Step] = []
    for step in steps:
        if not step.write_result:  # It is not a write.
            continue
        if step.write_result in ("done", "reused") or id(step) in about_to_run:
            standing = [step]
        elif step.write_result == "unknown" or step.outcome == "invalid":
            standing.append(step)
    return standing


def _steps_since_the_last_write(transcript: Transcript) -> list[Step]:
    """Return the steps from the last write on. What was read before it may have changed."""
    writers = {key for key, tool in transcript.setup.tools.items() if tool.may_write}
    start = 0
    for index, step in enumerate(transcript.steps):
        if step.tool_key in writers:
            start = index
    return transcript.steps[start:]
