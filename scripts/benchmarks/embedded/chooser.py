"""A stand-in for the model that picks at random among what the grammar allows.

It is given the benefit of the doubt: it writes whole words, and no gibberish.
"""

import random
import re

from react_agent.core.model import Completion

_PIECE = re.compile(r"[A-Z][\w'-]*(?: [A-Z]\w*)*|\d+|[^\W\dA-Za-zぁ-ゖ]+")
_VERDICTS = ("Yes.", "No.", "I could not find it.")


class Chooser:
    context = None

    def __init__(self, seed, common_words):
        self._chance, self._common = random.Random(seed), set(common_words)

    def complete(self, request):
        pick, grammar = self._chance.choice, request.grammar
        asked = request.prompt.rpartition("\nQuestion:")[2].partition("\n")[0]
        observed = "\n".join(
            re.findall(
                "^Observation: (.*)", request.prompt.rpartition("\nQuestion:")[2], re.MULTILINE
            )
        )
        values = [
            value for value in grammar.whole if value not in self._common and value in observed
        ]
        if move := pick([*grammar.moves, None]):
            quoted = re.findall("[『「](.+?)[』」]", asked)
            inputs = move.inputs or [*quoted, *_PIECE.findall(asked), *values, asked.strip()]
            return Completion(f" Next.\nAction: {move.name}\nAction Input: {pick(inputs)}")
        facts = [*values, *re.findall(r"\d+", observed)] or _PIECE.findall(asked)
        return Completion(f" Done.\nFinal Answer: {pick([*facts, *_VERDICTS])}")
