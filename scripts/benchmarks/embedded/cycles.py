"""A bicycle shop's typed tools, for tuning. They resemble none of the prompt's examples."""

from datetime import date
from typing import Literal

REPAIRS = {4471: "ready for pickup", 4502: "waiting for a rear wheel", 4519: "being painted"}


def repair_status(job_number: int) -> str:
    """Look up how far a repair job has got."""
    return REPAIRS.get(job_number, "no such job")


def rental_price(bike: Literal["city", "road", "electric"], days: int) -> dict:
    """Quote the price of renting a bicycle."""
    return {"total_yen": {"city": 1200, "road": 3100, "electric": 2400}[bike] * days}


def cancel_rental(booking_id: str) -> str:
    """Cancel a rental booking. This cannot be undone.

    Args:
        booking_id: As on the confirmation mail, such as BK-1000.
    """
    return f"Booking {booking_id} is cancelled."


def opening_hours(day: date) -> str:
    """Give the shop's opening hours on a date."""
    return "closed" if day.weekday() == 2 else "10:00 to 19:00"
