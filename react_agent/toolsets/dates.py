"""The dates tool: an age, the time between two dates, or a date moved."""

import re
from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Any

from react_agent.core.tool import Arguments, ReadyTool, Result, built_in_tool
from react_agent.language.dates import find_dates, with_western_numbers
from react_agent.schemas.walking import object_schema
from react_agent.support.text import normalise_width, to_json
from react_agent.toolsets.environment import ToolEnvironment

_LONGEST = 1000
_UNITS = {
    "years": "years?|年",
    "months": "months?|[かヶケヵカ箇]月",
    "weeks": "weeks?|週間?",
    "days": "days?|日",
}
_TODAY = re.compile(r"(?i)\b(?:today|now)\b|今日|本日|現在")
_BACKWARDS = re.compile(r"(?i)\b(?:ago|before|earlier|minus|subtract)\b|前")


class _AmbiguousDate(ValueError):
    pass


def dates_tool(_: ToolEnvironment, today: Callable[[], date] = date.today) -> ReadyTool:
    parameters = object_schema(
        date="string", to="string", years="integer", months="integer", days="integer"
    )
    return built_in_tool("dates", partial(_run, today), parameters, main_argument="date")


def _run(today: Callable[[], date], arguments: Arguments) -> Result:
    try:
        answer = _calculate(arguments, today())
        return Result(to_json(answer, compact=True))
    except _AmbiguousDate as error:
        text = str(error)
        return Result(text, outcome="invalid", message="date_ambiguous", code="ambiguous_date")
    except (ValueError, OverflowError, TypeError):
        return Result(outcome="invalid", message="date_invalid", code="invalid_date")


def _calculate(fields: Arguments, today: date) -> dict[str, object]:
    """Move a date if the arguments give a shift, and else measure between two dates."""
    from dateutil.relativedelta import relativedelta

    words = _words_of(fields)[:_LONGEST]
    dates, rest = _dates(_TODAY.sub(f" {today} ", words))
    shift = _shift(fields, rest)
    has_unread_date = re.search(r"\d[-/.]\d", rest)
    if shift and len(dates) <= 1 and not has_unread_date:
        origin = dates[0] if dates else today
        return {"date": str(origin + relativedelta(**shift))}

    has_unread_number = re.search(r"\d", rest)
    if shift or len(dates) not in (1, 2) or has_unread_number:
        raise ValueError("neither one date nor two")
    start = dates[0]
    end = dates[1] if len(dates) == 2 else today
    gap = relativedelta(end, start)
    return {
        "from": str(start),
        "to": str(end),
        "years": gap.years,
        "months": gap.months,
        "days": gap.days,
        "total_days": (end - start).days,
    }


def _words_of(fields: Arguments) -> str:
    """Join the arguments that are not counts. Whatever order the keys came in, `to` is last."""
    earlier = []
    later = []
    for key, value in fields.items():
        if not value or key in _UNITS:
            continue
        if key.startswith(("to", "end")):
            later.append(str(value))
        else:
            earlier.append(str(value))
    return normalise_width(" ; ".join(earlier + later))


def _dates(text: str) -> tuple[list[date], str]:
    """Return the whole dates in the text, and the text without them."""
    dates = []
    rest = with_western_numbers(text)
    for mention in find_dates(text):
        if len(mention.readings) > 1:
            raise _AmbiguousDate(mention.text)
        year, month, day = mention.readings[0]
        if month and day:
            dates.append(date(year, month, day))
            rest = rest.replace(mention.text, " ; ", 1)
        elif month or not re.search(rf"{mention.text} ?(?:days|日)", rest):
            raise ValueError("a date needs its day")
    if short := re.search(r"(?<!\d)\d{1,2}[-/.]\d{1,2}[-/.]\d{1,2}(?!\d)", rest):
        raise _AmbiguousDate(short[0])
    return dates, rest


def _shift(fields: Arguments, text: str) -> dict[str, Any]:
    """Return how far to move a date, from the arguments or else from the text."""
    shift = {}
    for unit in _UNITS:
        # A tool-calling model fills unused fields with 0, so a zero counts as left out.
        if fields.get(unit):
            shift[unit] = _whole_number(fields[unit])
    if not shift:
        shift = _shift_in_words(text)
    if _BACKWARDS.search(text):
        return {unit: -abs(count) for unit, count in shift.items()}
    return shift


def _shift_in_words(text: str) -> dict[str, int]:
    shift = {}
    sign = 1  # It carries over, since "-1 year 2 months" goes back by both.
    for unit, spelling in _UNITS.items():
        match = re.search(rf"(?i)([-+]?) ?(\d+(?:\.\d+)?) ?(?:{spelling})", text)
        if not match:
            continue
        written_sign, count = match.groups()
        if written_sign:
            sign = -1 if written_sign == "-" else 1
        shift[unit] = sign * int(count)
    return shift


def _whole_number(count: object) -> int:
    digits = normalise_width(str(count))
    return int(digits.removesuffix(".0"))
