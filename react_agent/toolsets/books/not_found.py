"""What an answer claims where the right answer is that no such book was found.

The lab judges such an answer by what it adds, and looks for no phrase such as "not found".
"""

from react_agent.core.run import Run
from react_agent.language.values import read_values
from react_agent.support.text import mentions
from react_agent.toolsets.books.grounding import names
from react_agent.toolsets.books.grounding.claims import AnswerText
from react_agent.toolsets.books.subject import model_rejected_every_record


def claims_beyond_the_question(run: Run, ignored: str) -> list[str]:
    """Return the names, titles and figures that an answer adds to its question.

    Those of records that the model has said are other books do not count. `ignored` is further
    text that the answer may repeat, such as the lab's label NOT_FOUND.
    """
    repeatable = _repeatable_text(run, ignored)
    answer = AnswerText(run.answer or "")
    claims = [claim.text for claim in names.quoted(answer, books=[])]
    claims += [claim.text for claim in names.find(answer, books=[], known_names=[])]
    for value in read_values(answer.rest):
        # Neither "no one" nor "0 results" claims anything.
        if not value.is_spelt_out and value.number != 0:
            claims.append(value.text)
    return [claim for claim in dict.fromkeys(claims) if not mentions(repeatable, claim)]


def _repeatable_text(run: Run, ignored: str) -> str:
    """Return the text that an answer may repeat without claiming anything."""
    texts = [run.question, ignored]
    texts += [f"{turn.question}\n{turn.answer}" for turn in run.history]
    has_only_other_books = model_rejected_every_record(run)
    for step in run.steps:
        texts.append(step.tool or "")
        # The answer may quote an error, or say which other books came up.
        if step.outcome != "ok" or has_only_other_books:
            texts.append(step.observation or "")
    return "\n".join(texts)
