"""Whatever a Python tool returns, as text that a model can read. It is never a `repr`."""

import dataclasses
import inspect
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from enum import Enum
from itertools import islice
from typing import TYPE_CHECKING, Any

from react_agent.core.tool import Observation, Result
from react_agent.support.text import as_text

if TYPE_CHECKING:
    from pydantic import ValidationError

_MAX_ITEMS = 100_000  # A generator may never end.
_MAX_DEPTH = 50
_LEFT_OUT = "…"


def as_result(value: object) -> Result:
    if isinstance(value, Observation):  # It is from one of `langchain_tools`.
        return value.result
    value = _finished(value)
    is_number = isinstance(value, int | float) and not isinstance(value, Enum)
    if value is None or is_number:
        return Result(str(value), value=value)
    data = _Converter().to_data(value)
    return Result(as_text(data), value=value)


def validation_causes(error: "ValidationError") -> list[str]:
    """Return a sentence for each argument that pydantic refused, without quoting its value."""
    causes = []
    for fault in error.errors():
        path = ".".join(str(key) for key in fault["loc"])
        causes.append(f"{path}: {fault['msg']}.")
    return causes


def _finished(value: object) -> object:
    """Run what has not run yet: a coroutine, a generator or a database cursor."""
    if inspect.iscoroutine(value):
        from react_agent.support.event_loops import wait_for

        value = wait_for(value)
    if isinstance(value, AsyncIterator):
        from react_agent.support.event_loops import wait_for

        return wait_for(_gathered(value))
    if isinstance(value, Iterator):
        return list(islice(value, _MAX_ITEMS))
    return value


async def _gathered(items: AsyncIterator[object]) -> list[object]:
    gathered = []
    async for item in items:
        gathered.append(item)
        if len(gathered) == _MAX_ITEMS:
            break
    return gathered


class _Converter:
    """Turns objects into JSON data. It cuts circles short, since a write may have been made."""

    def __init__(self) -> None:
        self._enclosing: list[int] = []
        self._containers_left = _MAX_ITEMS

    def to_data(self, value: Any) -> Any:
        if isinstance(value, Enum):
            return self.to_data(value.value)
        if isinstance(value, str | int | float | None):
            return value
        is_too_much = len(self._enclosing) == _MAX_DEPTH or self._containers_left < 0
        if is_too_much or id(value) in self._enclosing:
            return _LEFT_OUT
        self._containers_left -= 1
        self._enclosing.append(id(value))
        data = self._convert(value)
        self._enclosing.pop()
        return data

    def _convert(self, value: Any) -> Any:
        if isinstance(value, type) or inspect.isroutine(value):
            return getattr(value, "__name__", type(value).__name__)
        if isinstance(value, bytes | bytearray):
            return value.decode(errors="replace")
        plain = _in_plain_form(value)
        if plain is not value:
            return self.to_data(plain)
        if isinstance(value, Mapping):
            converted = {}
            for key, item in value.items():
                name = as_text(self.to_data(key))
                converted[name] = self.to_data(item)
            return converted
        if isinstance(value, Iterable):
            return [self.to_data(item) for item in islice(value, _MAX_ITEMS)]
        from pydantic_core import PydanticSerializationError, to_jsonable_python

        try:
            return to_jsonable_python(value)  # It knows dates, decimals, paths and the like.
        except PydanticSerializationError:
            return self.to_data(_text_or_attributes(value))


def _in_plain_form(value: Any) -> Any:
    """Return a row, a table or a model as dicts and lists, and anything else as it is."""
    kind = type(value)
    if hasattr(kind, "model_dump"):  # pydantic
        return value.model_dump(by_alias=True)
    if hasattr(kind, "_asdict"):  # A named tuple, or SQLAlchemy's Row
        return value._asdict()
    if hasattr(kind, "__mapper__"):  # SQLAlchemy's ORM, whose relations would each cost a query
        columns = [column.key for column in kind.__mapper__.column_attrs]
        return {name: getattr(value, name) for name in columns}
    if dataclasses.is_dataclass(value):
        shown = (field.name for field in dataclasses.fields(value) if field.repr)
        return {name: getattr(value, name) for name in shown}
    if hasattr(kind, "iterrows"):  # pandas
        return value.to_dict("records")
    is_like_a_dict = hasattr(kind, "keys") and hasattr(kind, "__getitem__")
    if is_like_a_dict and not isinstance(value, Mapping):
        return dict(value)  # sqlite3's Row
    if hasattr(kind, "tolist"):  # NumPy
        return value.tolist()
    return value


def _text_or_attributes(value: object) -> object:
    """Return the text that an object's class has written for readers, or else its public data."""
    if type(value).__str__ is not object.__str__:
        return str(value)
    names = list(getattr(value, "__dict__", ()))
    for base in type(value).__mro__:
        names.extend(getattr(base, "__slots__", ()))
    public = [name for name in names if name[0] != "_"]
    if not public:
        return type(value).__name__
    return {name: getattr(value, name, None) for name in public}
