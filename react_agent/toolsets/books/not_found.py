"""Whether a run came up empty and kept to that. No phrase is looked for."""

from react_agent.core.run import Run
from react_agent.language.values import read_values
from react_agent.support.text import mentions
from react_agent.toolsets.books.grounding import names
from react_agent.toolsets.books.grounding.claims import AnswerText
from react_agent.toolsets.books.subject import chosen_by_model


def claims_beyond_the_question(run: Run, ignored: str) -> list[str]:
    """Return the names, titles and figures that an answer adds to its question.

    Those of records that the model has said are other books do not count.
    """
    known = _known_text(run, ignored)
    answer = AnswerText(run.answer or "")
    claims = [claim.text for claim in names.quoted(answer, books=[])]
    claims += [claim.text for claim in names.find(answer, books=[], known_names=[])]
    for value in read_values(answer.rest):
        if not value.is_spelt_out and value.number != 0:
            claims.append(value.text)
    return [claim for claim in dict.fromkeys(claims) if not mentions(known, claim)]


def _known_text(run: Run, ignored: str) -> str:
    """Return the text that an answer may repeat without claiming anything."""
    texts = [run.question, ignored]
    texts += [f"{turn.question}\n{turn.answer}" for turn in run.history]
    has_only_other_books = chosen_by_model(run, run.books) == []
    for step in run.steps:
        texts.append(step.tool or "")
        if step.outcome != "ok" or has_only_other_books:
            texts.append(step.observation or "")
    return "\n".join(texts)
