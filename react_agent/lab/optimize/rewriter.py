"""The model that proposes a description. Its replies are kept, so none is paid for twice."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from react_agent.agent.parts import AgentParts
from react_agent.lab.optimize.budget import Budget
from react_agent.models.protocol import Request
from react_agent.models.thinking import without_thinking
from react_agent.support.files import read_bytes, write_json
from react_agent.support.text import digest
from react_agent.support.threads import Deadline

MAX_DESCRIPTION = 1024  # OpenAI refuses a longer one
_FENCED = re.compile(r"```(?:[\w-]*\n)?(.*?)```", re.DOTALL)


class Rewriter:
    def __init__(self, agent: AgentParts, model: str | None, folder: Path, budget: Budget) -> None:
        self._agent, self._budget, self._path = agent, budget, folder / "rewrites.json"
        self._writer = agent.changed(model=model, guide=None) if model else agent
        self._model = self._writer.load_model()
        self._replies: dict[str, str] = (
            json.loads(read_bytes(self._path)) if self._path.exists() else {}
        )
        self._asked: set[str] = set()

    def rewrite(
        self, key: str, descriptions: Mapping[str, str], feedback: Mapping[str, Any]
    ) -> str:
        """Return a new description, or the old one if the reply is unusable."""
        own = self._agent.descriptions
        offered = {**own, **descriptions} if key in own else descriptions
        others = {name: text for name, text in offered.items() if name != key and text}
        prompt = self._agent.settings.mask(
            self._agent.setup.prompts.message(
                "rewrite", key=key, description=descriptions[key], others=others, **feedback
            )
        )
        if (asked := digest([self._writer.model_name, prompt])) not in self._asked:
            self._budget.charge_rewrite()
            self._asked.add(asked)
        if asked not in self._replies:
            deadline = Deadline(self._writer.options.timeout)
            request = Request.from_text(prompt, deadline=deadline)
            reply = deadline.run(lambda: self._model.complete(request))
            self._replies[asked] = "" if reply.truncated else self._agent.settings.mask(reply.text)
            write_json(self._path, self._replies)
        said = without_thinking(self._replies[asked]) or ""
        text = (fenced[1] if (fenced := _FENCED.search(said)) else said).strip()
        text = re.sub(rf"(?i)\A`?{re.escape(key)}`?:\s+", "", text)  # as the others were listed
        return text if 0 < len(text) <= MAX_DESCRIPTION else descriptions[key]
