"""A stand-in for the model that picks at random among what the grammar allows.

It gets the benefit of the doubt: it copies whole words from the prompt, and writes no gibberish.
"""

import random
import re

from react_agent.models.messages import Reply
from react_agent.models.protocol import Model

_PIECE = re.compile(r"[A-Z][\w'-]*(?: [A-Z]\w*)*|\d+|[^\W\dA-Za-zぁ-ゖ]+")
_VERDICTS = ("Yes.", "No.", "I could not find it.")


class Chooser(Model):
    def __init__(self, seed):
        self._random = random.Random(seed)

    def chances(self, request, options):
        return [(yes := self._random.random()), 1 - yes], 0

    def complete(self, request):
        pick = self._random.choice
        asked, _, steps = request.prompt.rpartition("\nQuestion:")[2].partition("\n")
        observed = _PIECE.findall(" ".join(re.findall("^Observation: (.*)", steps, re.MULTILINE)))
        if call := pick([*request.grammar.tools, *[None] * request.grammar.may_answer]):
            quoted = re.findall("[『「](.+?)[』」]", asked)
            inputs = call.inputs or [*quoted, *_PIECE.findall(asked), *observed, asked.strip()]
            return Reply(f" Next.\nAction: {call.name}\nAction Input: {pick(inputs)}")
        return Reply(
            f" Done.\nFinal Answer: {pick([*(observed or _PIECE.findall(asked)), *_VERDICTS])}"
        )
