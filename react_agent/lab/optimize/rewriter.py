"""The model that rewrites descriptions. Its replies are kept, so none is paid for twice."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from react_agent.agent.loaded import LoadedAgent
from react_agent.files.reading import read_json
from react_agent.files.writing import write_json
from react_agent.lab.audit.quality import is_usable
from react_agent.lab.audit.writer import text_model, without_list_marks
from react_agent.lab.optimize.budget import Budget
from react_agent.models.thinking import without_thinking
from react_agent.support.text import digest

MAX_DESCRIPTION = 1024  # OpenAI refuses a longer one
_FENCED = re.compile(r"```(?:[\w-]*\n)?(.*?)```", re.DOTALL)


class Rewriter:
    def __init__(self, agent: LoadedAgent, model: str | None, folder: Path, budget: Budget) -> None:
        self._agent, self._budget, self._path = agent, budget, folder / "rewrites.json"
        writer = agent.changed(model=model, guide=None, measure=None) if model else agent
        self._model_name, self._complete = writer.model_name, text_model(writer, "rewriter")
        self._replies: dict[str, str] = read_json(self._path, "Delete it, and run again.")

    def rewrite(self, key: str, feedback: Mapping[str, Any]) -> str:
        """Return a new description, or the old one if the reply is unusable."""
        said = self._ask(self._agent.setup.prompts.message("rewrite", key=key, **feedback))
        text = (fenced[1] if (fenced := _FENCED.search(said)) else said).strip()
        text = re.sub(rf"(?i)\A`?{re.escape(key)}`?:\s+", "", text)  # as the others were listed
        return text if 0 < len(text) <= MAX_DESCRIPTION else str(feedback["description"])

    def more_questions(self, like: Sequence[str], count: int) -> list[str]:
        """Write from questions alone, so that neither wording of a description is echoed."""
        prompts = self._agent.setup.prompts
        prompt = prompts.message("write_more_questions", questions=like, count=count)
        said = self._ask(prompt, [f"{number}. " for number in range(1, count + 1)])
        new = list(like)
        for line in map(without_list_marks, said.splitlines()):
            new += [line] * is_usable(line, self._agent.setup.listings, new)
        return new[len(like) :][:count]

    def _ask(self, prompt: str, line_starts: Sequence[str] = ()) -> str:
        self._budget.spent += 1
        prompt = self._agent.env_vars.mask(prompt)
        if (asked := digest([self._model_name, prompt])) not in self._replies:
            self._replies[asked] = self._complete(prompt, line_starts=line_starts)
            write_json(self._path, self._replies)
        return without_thinking(self._replies[asked]) or ""
