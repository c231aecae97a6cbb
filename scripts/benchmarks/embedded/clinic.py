"""A vet's typed tools, for the held-out questions. They resemble none of the prompt's examples."""

from datetime import date
from typing import Literal

VACCINATED = {"P-3081": "2026-04-12", "P-5526": "2025-11-03", "P-7740": "2026-09-28"}


def last_vaccination(pet_id: str) -> str:
    """Return the date of a pet's most recent vaccination."""
    return VACCINATED.get(pet_id.upper(), "unknown pet")


def free_slots(day: date) -> list[str]:
    """List the open appointment times on a day."""
    return ["09:30", "14:15"] if day.day % 2 else ["11:45"]


def boarding_fee(animal: Literal["cat", "dog", "rabbit"], nights: int) -> dict:
    """Work out the fee for keeping an animal at the pet hotel."""
    return {"yen": {"cat": 3300, "dog": 4700, "rabbit": 2100}[animal] * nights}


def drop_appointment(appointment_number: int) -> str:
    """Remove an appointment from the calendar."""
    return f"Appointment {appointment_number} was removed."
