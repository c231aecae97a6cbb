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
    given = [run.question, ignored]
    given += [f"{turn.question}\n{turn.answer}" for turn in run.history]
    has_only_other_books = chosen_by_model(run, run.books) == []
    for step in run.steps:
        given.append(step.tool or "")
        if step.outcome != "ok" or has_only_other_books:
            given.append(step.observation or "")
    known = "\n".join(given)
    text = AnswerText(run.answer or "")
    claims = [claim.text for claim in (*names.quoted(text, []), *names.find(text, [], []))]
    for value in read_values(text.rest):
        if not value.is_spelt_out and value.number != 0:
            claims.append(value.text)
    return [claim for claim in dict.fromkeys(claims) if not mentions(known, claim)]
