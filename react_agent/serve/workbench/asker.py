"""The Ask tab: putting a question, and going on from a step with other descriptions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from react_agent.agent.asking import ask, first_prompt
from react_agent.agent.parts import AgentParts
from react_agent.agent.replaying import continue_from
from react_agent.core.run import Run, Step
from react_agent.lab.report.data import step_data, trace_of
from react_agent.serve.workbench.notebook import Notebook
from react_agent.serve.workbench.worker import Task, Worker
from react_agent.support.errors import UsageError


class Asker:
    def __init__(self, parts: AgentParts, notebook: Notebook, worker: Worker) -> None:
        self.parts, self._notebook, self._worker = parts, notebook, worker
        self.version = 0
        self._runs = list(map(notebook.run, notebook.run_ids()[-2:]))
        self._shown: list[dict[str, Any]] = list(map(_shown, self._runs))

    def state(self) -> dict[str, Any]:
        return {
            "runs": self._shown,
            "descriptions": self.parts.descriptions,
            "model": self.parts.model_name,
        }

    def first_prompt(self, question: str, descriptions: Mapping[str, str]) -> str:
        return first_prompt(self._parts_with(descriptions), question)

    def ask(self, question: str, descriptions: Mapping[str, str]) -> None:
        self.first_prompt(question, descriptions)  # A bad question is refused at once.
        self._begin(self._parts_with(descriptions), question, None, 1)

    def continue_from(self, run: int, step: int, descriptions: Mapping[str, str]) -> None:
        if not 0 <= run < len(self._runs):
            raise UsageError("That run has not finished. Wait for it, or stop it.")
        earlier = self._runs[run]
        self._begin(self._parts_with(descriptions), earlier.question, earlier, step)

    def _parts_with(self, descriptions: Mapping[str, str]) -> AgentParts:
        parts = self.parts.with_descriptions(descriptions)
        parts.check_option_keys()
        return parts

    def _begin(self, parts: AgentParts, question: str, earlier: Run | None, step: int) -> None:
        kept = [earlier] if earlier else []
        steps = {
            id(each): replace(each, kept=True) for run in kept for each in run.steps[: step - 1]
        }

        def show(live: dict[str, Any] | None) -> None:
            finished = kept if live else self._runs
            self._shown = [*map(_shown, finished), *([live] if live else [])]
            self.version += 1

        def work(task: Task) -> None:
            def on_step(new: Step) -> None:
                steps[id(new)] = new
                is_running_tool = new.tool and new.observation is None
                task.label = (
                    f"Running {new.tool}" if is_running_tool else f"Writing step {len(steps) + 1}"
                )
                show({"question": question, "steps": list(map(step_data, steps.values()))})

            if parts.setup.confirm:
                parts.setup = replace(parts.setup, confirm=task.confirm)
            show({"question": question, "steps": list(map(step_data, steps.values()))})
            try:
                if earlier:
                    run = continue_from(parts, earlier, step, on_step, task.cancellation)
                else:
                    run = ask(parts, question, on_step=on_step, cancellation=task.cancellation)
                self._notebook.add_run(run)
                self._runs = [*kept, run]
            finally:
                show(None)

        usual = next((run.usage.seconds for run in self._runs[::-1] if run.ok), None)
        self._worker.begin("Reading the prompt and writing the next step", work, usual)


def _shown(run: Run) -> dict[str, Any]:
    about = {
        "question": run.question,
        "edited": run.settings["descriptions"],
        "outage": run.outage_cause,
    }
    return trace_of(run) | about
