"""The front desk of a small Japanese inn."""

_CHANGING = ("cancel_stay", "set_dinner_time")

_GUESTS = {
    "B-1042": ("高梨", "Takanashi"),
    "B-1057": ("小野寺", "Onodera"),
    "B-1063": ("桑原", "Kuwabara"),
    "B-1078": ("ウィテカー", "Whitaker"),
    "B-1085": ("リンドグレン", "Lindgren"),
    "B-1091": ("真鍋", "Manabe"),
}
_STAYS = {
    "B-1042": {"room": 203, "nights": 2, "dinner": "18:00", "attendant": "S-14"},
    "B-1057": {"room": 305, "nights": 1, "dinner": "18:30", "attendant": "S-27"},
    "B-1063": {"room": 108, "nights": 3, "dinner": "19:00", "attendant": "S-31"},
    "B-1078": {"room": 412, "nights": 4, "dinner": "19:30", "attendant": "S-46"},
    "B-1085": {"room": 216, "nights": 2, "dinner": "18:00", "attendant": "S-31"},
    "B-1091": {"room": 407, "nights": 1, "dinner": "17:30", "attendant": "S-14"},
}
_BILLS = {
    "B-1042": 48600,
    "B-1057": 21900,
    "B-1063": 73400,
    "B-1078": 126500,
    "B-1085": 52800,
    "B-1091": 34700,
}
_STAFF = {"S-14": "千代", "S-27": "小春", "S-31": "Marisol", "S-46": "Noelle"}


def _key(code: str) -> str:
    return code.strip().upper()


def find_booking(guest_name: str) -> str:
    """Find a guest's booking id from their surname, in Japanese or Latin letters."""
    wanted = guest_name.strip().casefold()
    found = [
        f"{booking}: {' / '.join(names)}"
        for booking, names in _GUESTS.items()
        if wanted and any(wanted in n.casefold() or n.casefold() in wanted for n in names)
    ]
    return "; ".join(found) or "Guest not found."


def stay_details(booking: str) -> str:
    """Give the room number, nights, dinner time and attendant's staff code for a booking id."""
    stay = _STAYS.get(_key(booking))
    if stay is None:
        return "Booking not found."
    return ", ".join(f"{field}: {value}" for field, value in stay.items())


def bill_total(booking: str) -> str:
    """Give the total bill in yen for a booking id."""
    total = _BILLS.get(_key(booking))
    return "Booking not found." if total is None else f"{total} yen"


def staff_name(staff_code: str) -> str:
    """Give the name of the staff member who has this staff code."""
    return _STAFF.get(_key(staff_code), "Staff code not found.")


def cancel_stay(booking: str) -> str:
    """Cancel the stay that has this booking id."""
    if _key(booking) not in _STAYS:
        return "Booking not found."
    return f"Cancelled {_key(booking)}."


def set_dinner_time(booking: str, time: str) -> str:
    """Move the dinner of a booking id to a new time, given as 24-hour HH:MM."""
    if _key(booking) not in _STAYS:
        return "Booking not found."
    return f"Dinner for {_key(booking)} moved to {time}."
