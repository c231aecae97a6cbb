"""A library's own tools, under names that say nothing: only their descriptions can steer."""

import re

LOANS = {
    "M-204": ("佐藤", "9784079336772"),
    "M-317": ("Okafor", "9781636324012"),
    "M-451": ("高橋", "9784780610529"),
    "M-588": ("Novak", "9781052623089"),
}


def alpha(isbn: str) -> str:
    """Tells how many copies of a book are in stock. Input: its ISBN."""
    return f"{_number(isbn) % 37 + 11} copies" if _number(isbn) else "That is not an ISBN."


def beta(isbn: str) -> str:
    """Tells on which shelf a book stands. Input: its ISBN."""
    return f"Shelf {_number(isbn) % 800 + 100}" if _number(isbn) else "That is not an ISBN."


def gamma(member: str) -> str:
    """Gives a member's surname, and the ISBN of the book on loan. Input: the member's number."""
    number = "M-" + re.sub(r"\D", "", member)
    if number not in LOANS:
        return "There is no such member."
    return "surname {}; has borrowed ISBN {}".format(*LOANS[number])


def _number(isbn: str) -> int:
    digits = re.sub(r"\D", "", isbn)
    return int(digits) if len(digits) == 13 else 0
