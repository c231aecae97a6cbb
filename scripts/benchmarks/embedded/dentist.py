"""The reception desk of a dental clinic."""

_CHANGING = ("cancel_appointment", "move_appointment")

_PATIENTS = {
    "P-318": ("篠原", "Shinohara"),
    "P-425": ("大久保", "Okubo"),
    "P-539": ("三枝", "Saegusa"),
    "P-647": ("ハロラン", "Halloran"),
    "P-752": ("ノヴァク", "Novak"),
}
_APPOINTMENTS = {
    "P-318": {"appointment": "A-8106", "when": "Dec 2 10:00", "dentist": "DR1"},
    "P-425": {"appointment": "A-8231", "when": "Dec 3 14:30", "dentist": "DR2"},
    "P-539": {"appointment": "A-8374", "when": "Dec 4 09:30", "dentist": "DR3"},
    "P-647": {"appointment": "A-8459", "when": "Dec 5 16:00", "dentist": "DR3"},
    "P-752": {"appointment": "A-8592", "when": "Dec 9 11:00", "dentist": "DR4"},
}
_BALANCES = {"P-318": 3240, "P-425": 18700, "P-539": 5960, "P-647": 42300, "P-752": 7150}
_DENTISTS = {"DR1": "白石", "DR2": "神崎", "DR3": "Keller", "DR4": "Amari"}


def _key(code: str) -> str:
    return code.strip().upper()


def _booked(appointment_id: str) -> bool:
    return any(a["appointment"] == _key(appointment_id) for a in _APPOINTMENTS.values())


def find_patient(name: str) -> str:
    """Find a patient's id from their surname, in Japanese or Latin letters."""
    wanted = name.strip().casefold()
    found = [
        f"{patient}: {' / '.join(names)}"
        for patient, names in _PATIENTS.items()
        if wanted and any(wanted in n.casefold() or n.casefold() in wanted for n in names)
    ]
    return "; ".join(found) or "Patient not found."


def next_appointment(patient_id: str) -> str:
    """Give the id, time and dentist code of the next appointment for a patient id."""
    appointment = _APPOINTMENTS.get(_key(patient_id))
    if appointment is None:
        return "Patient id not found."
    return ", ".join(f"{field}: {value}" for field, value in appointment.items())


def balance_due(patient_id: str) -> str:
    """Give the amount in yen still owed for a patient id."""
    amount = _BALANCES.get(_key(patient_id))
    return "Patient id not found." if amount is None else f"{amount} yen"


def dentist_name(code: str) -> str:
    """Give the name of the dentist who has this dentist code."""
    return _DENTISTS.get(_key(code), "Dentist code not found.")


def cancel_appointment(appointment_id: str) -> str:
    """Cancel the appointment that has this appointment id."""
    if not _booked(appointment_id):
        return "Appointment not found."
    return f"Cancelled {_key(appointment_id)}."


def move_appointment(appointment_id: str, when: str) -> str:
    """Move the appointment that has this appointment id to a new date and time."""
    if not _booked(appointment_id):
        return "Appointment not found."
    return f"Moved {_key(appointment_id)} to {when}."
