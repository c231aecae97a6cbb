"""A run that stopped for approval, and now goes on with the verdict."""

from collections.abc import Callable
from typing import Any

from react_agent.core.approval import Verdict
from react_agent.core.calls import Reading
from react_agent.core.run import Run, Status, Step
from react_agent.core.tool import ToolCall
from react_agent.core.usage import Usage
from react_agent.engines.approving import proposal
from react_agent.engines.checks import policy
from react_agent.engines.ending import Ending
from react_agent.engines.session import Session
from react_agent.models.messages import Reply
from react_agent.models.protocol import Request
from react_agent.support.errors import UsageError


class Resumed(Session):
    """A session whose first reply is the stored one, so that the model cannot change the call.

    Its Run is the one that an `approve` function with the same verdict would have led to.
    """

    _is_waiting = False  # True from `take_over` until the verdict has been applied.

    def take_over(self, saved: Run, verdict: Verdict) -> None:
        """Continue the saved run at the step that waits, with this verdict on its call."""
        _check_can_resume(saved, self.setup.engine)
        *earlier, waiting = saved.steps
        self.keep(saved, len(earlier))
        # `keep` marks steps as taken from a recording, but these are this run's own.
        for step, stored in zip(self.steps, earlier, strict=True):
            step.kept = stored.kept
        self.run_id = str(saved.id)
        self.started_at = str(saved.started_at)
        self.usage = saved.usage
        self.adjustments = set(saved.settings.get("adjustments", ()))
        self._shown_call = self._call_that_was_shown(saved, waiting)
        self._stored_step = waiting
        self._hosts_verdict = verdict
        self._is_waiting = True

    @property
    def ending(self) -> Ending | None:
        if self._is_waiting:
            return None
        return super().ending

    def ask_model(
        self, method: Callable[[Request], Reply], request: Request, callbacks: Any
    ) -> Reply:
        """Return the stored reply while its call waits. After that, ask the model."""
        if not self._is_waiting:
            return super().ask_model(method, request, callbacks)
        stored = self._stored_step
        self.current_call = stored.call
        self.reply_usage = Usage(
            input_tokens=stored.input_tokens,
            output_tokens=stored.output_tokens,
            seconds=stored.seconds,
        )
        if self.setup.engine == "graph":
            return Reply.from_record(stored.completion)
        return Reply(stored.completion)

    def judge(self, step: Step, reading: Reading) -> ToolCall | None:
        """Give the first step the call that the host was shown, and judge later ones as usual."""
        # The stored reply may hold several calls, and each step keeps the prompt that led to it.
        if step.is_from_the_same_reply_as(self._stored_step):
            step.prompt = self._stored_step.prompt
        if not self._is_waiting:
            return super().judge(step, reading)
        self._is_waiting = False
        verdict = policy.after_approval(self._shown_call, self, self._hosts_verdict)
        return self.settle(step, self._shown_call, verdict)

    def _call_that_was_shown(self, saved: Run, waiting: Step) -> ToolCall:
        """Rebuild the call that waits, and make sure that it is the one the host was shown."""
        assert saved.pending
        tool = self.setup.tools.get(waiting.tool_key or "")
        if not tool:
            raise UsageError(f"The run waits for {saved.pending.tool}, which this agent lacks.")
        call = ToolCall(tool, arguments=waiting.arguments or {}, input=waiting.input or "")
        if proposal(call, self).arguments != saved.pending.arguments:
            raise UsageError(
                f"{saved.pending.tool} would now get other arguments than those that were shown. "
                "The tool or the stored run has changed, so ask the question again."
            )
        return call


def _check_can_resume(saved: Run, engine: str) -> None:
    has_a_waiting_call = saved.pending and saved.steps
    if saved.status != Status.NEEDS_APPROVAL or not has_a_waiting_call:
        raise UsageError(f"This run waits for no approval. Its status is {saved.status}.")
    if saved.settings.get("engine") != engine:
        raise UsageError("A run can be resumed only on the engine that began it.")
