"""The dates tool: an age, the time between two dates, or a date moved."""

import re
from collections.abc import Callable
from datetime import date
from typing import Any

from react_agent.core.tool import Arguments, ReadyTool, Result, built_in_tool
from react_agent.language.dates import find_dates, with_western_numbers
from react_agent.schemas.walking import object_schema
from react_agent.support.text import narrow, to_json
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
    def run(arguments: Arguments) -> Result:
        try:
            return Result(to_json(_calculate(arguments, today()), compact=True))
        except _AmbiguousDate as error:
            return Result(str(error), "invalid", "date_ambiguous", "ambiguous_date")
        except (ValueError, OverflowError, TypeError):
            return Result("", "invalid", "date_invalid", "invalid_date")

    shifts = dict.fromkeys(("years", "months", "days"), "integer")
    parameters = object_schema(date="string", to="string", **shifts)
    return built_in_tool("dates", run, parameters, main_argument="date")


def _calculate(fields: Arguments, today: date) -> dict[str, object]:
    from dateutil.relativedelta import relativedelta

    # Whatever order the keys came in, `to` is the later date.
    ordered = sorted(fields.items(), key=lambda field: field[0].startswith(("to", "end")))
    words = narrow(" ; ".join(str(value) for key, value in ordered if value and key not in _UNITS))
    dates, rest = _dates(_TODAY.sub(f" {today} ", words[:_LONGEST]))
    # A tool-calling model fills unused fields with 0, so a zero counts as left out.
    shift: dict[str, Any] = {unit: _whole(fields[unit]) for unit in _UNITS if fields.get(unit)}
    shift = shift or _shift_in_words(rest)
    if _BACKWARDS.search(rest):
        shift = {unit: -abs(count) for unit, count in shift.items()}
    if shift and len(dates) <= 1 and not re.search(r"\d[-/.]\d", rest):
        return {"date": str((dates[0] if dates else today) + relativedelta(**shift))}
    if shift or len(dates) not in (1, 2) or re.search(r"\d", rest):
        raise ValueError("neither one date nor two")
    start, end = [*dates, today][:2]
    gap = relativedelta(end, start)
    parts = {"years": gap.years, "months": gap.months, "days": gap.days}
    return {"from": str(start), "to": str(end), **parts, "total_days": (end - start).days}


def _dates(text: str) -> tuple[list[date], str]:
    """Return the whole dates in the text, and the text without them."""
    dates, rest = [], with_western_numbers(text)
    for mention in find_dates(text):
        (year, month, day), *others = mention.readings
        if others:
            raise _AmbiguousDate(mention.text)
        if month and day:
            dates.append(date(year, month, day))
            rest = rest.replace(mention.text, " ; ", 1)
        elif month or not re.search(rf"{mention.text} ?(?:days|日)", rest):
            raise ValueError("a date needs its day")
    if short := re.search(r"(?<!\d)\d{1,2}[-/.]\d{1,2}[-/.]\d{1,2}(?!\d)", rest):
        raise _AmbiguousDate(short[0])
    return dates, rest


def _shift_in_words(text: str) -> dict[str, int]:
    shift, sign = {}, 1
    for unit, spelling in _UNITS.items():
        if match := re.search(rf"(?i)([-+]?) ?(\d+(?:\.\d+)?) ?(?:{spelling})", text):
            sign = {"-": -1, "+": 1}.get(match[1], sign)  # "-1 year 2 months" goes back by both
            shift[unit] = sign * int(match[2])
    return shift


def _whole(count: object) -> int:
    return int(narrow(str(count)).removesuffix(".0"))
