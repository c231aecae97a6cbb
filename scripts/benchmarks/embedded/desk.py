"""A loans desk, for tuning chains: most of its tools take what another one gives."""

MEMBERS = {"abe": "M-204", "阿部": "M-204", "okafor": "M-317", "高橋": "M-451", "novak": "M-588"}
LOANS = {"M-204": "9784079336772", "M-317": "9781636324012", "M-451": "9784780610529"}


def find_member(surname: str) -> str:
    """Gives the member number of the person with this surname."""
    return next((n for name, n in MEMBERS.items() if name in surname.lower()), "No such member.")


def fines(member_number: str) -> str:
    """Tells how much a member owes."""
    owed = {"M-204": 360, "M-317": 0, "M-451": 1240, "M-588": 90}
    return f"{owed[member_number]} yen" if member_number in owed else "No such member."


def loans(member_number: str) -> list[str]:
    """Lists the ISBNs that a member has on loan."""
    return [LOANS[member_number]] if member_number in LOANS else []


def shelf(isbn: str) -> str:
    """Tells on which shelf a book stands."""
    return f"Shelf {int(isbn[-3:])}" if isbn.isdecimal() else "That is not an ISBN."


def copies_free(isbn: str) -> int:
    """Tells how many copies of a book can be borrowed now."""
    return int(isbn[-2:])
