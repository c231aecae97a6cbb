"""Your own API beside the book tools. Its docstring is all that steers the model to it.

react-agent ask "Where is ISBN 9784865283501 shelved?" --tools book,scripts/examples/shelf.py:shelf
"""

import re

from react_agent import Evidence, Tool

SHELVES = {"9784865283501": "Floor 2, shelf 14", "9780593318171": "Floor 1, shelf 3"}


def shelf(isbn: str) -> str:
    """Tells where our library shelves a book. Input: its ISBN of 13 digits."""
    return SHELVES.get(re.sub(r"\D", "", isbn), "We do not hold that book.")


def isbns_seen(evidence: Evidence) -> list[str]:
    asked = re.findall(r"97[89]\d{10}", evidence.question.replace("-", ""))
    return asked + [book.isbn for book in evidence.books]


def places_found(evidence: Evidence) -> dict[str, str | None]:
    places = [step.observation for step in evidence.steps if step.tool_key == "guided_shelf"]
    return {"shelf": places[-1]} if places else {}


# The same tool for the embedded model, which can then send only these inputs.
guided_shelf = Tool(shelf, inputs=isbns_seen, values=places_found)
