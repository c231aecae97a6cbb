"""What a model reads of a tool's return value."""

import json
import sqlite3
from collections import namedtuple
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import Enum

import pytest
import sqlalchemy
from pydantic import BaseModel, SecretStr
from sqlalchemy import orm

from react_agent import Agent
from react_agent.toolsets.results import as_result
from tests.fakes.turns import React

SELECT = "SELECT '神' AS title"


@dataclass
class Row:
    title: str
    password: str = field(default="hidden", repr=False)


class Model(BaseModel):
    title: str


class Plain:
    def __init__(self, title):
        self.title = title
        self._cache = object()


class Base(orm.DeclarativeBase):
    pass


class Mapped(Base):
    __tablename__ = "books"
    title: orm.Mapped[str] = orm.mapped_column(primary_key=True)


def sqlite_cursor():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    return database.execute(SELECT)


def sqlalchemy_result():
    return sqlalchemy.create_engine("sqlite://").connect().execute(sqlalchemy.text(SELECT))


@pytest.mark.parametrize(
    "make",
    [
        sqlite_cursor,
        lambda: sqlite_cursor().fetchall(),
        sqlalchemy_result,
        lambda: sqlalchemy_result().all(),
        lambda: sqlalchemy_result().mappings(),
        lambda: [Mapped(title="神")],
        lambda: (Row("神"),),
        lambda: map(Plain, ["神"]),
        lambda: (Model(title=title) for title in ["神"]),
        lambda: {namedtuple("Pair", "title")("神")},
    ],
)
def test_rows_of_any_kind_are_json(make):
    assert as_result(make()).text == '[{"title": "神"}]'


def test_values_inside_have_their_usual_forms():
    state = Enum("State", {"SENT": "sent"}).SENT
    value = {date(2027, 1, 2): [Decimal("1.10"), state, b"x", SecretStr("key"), object(), len]}
    shown = ["1.10", "sent", "x", "**********", "object", "len"]
    assert json.loads(as_result(value).text) == {"2027-01-02": shown}


def test_a_circle_is_cut():
    circle = Plain(None)
    circle.title = [circle]
    assert as_result(circle).text == '{"title": ["…"]}'


@pytest.mark.parametrize(
    ("returned", "read"),
    [
        (r'{"a":"\u795e\n","b":1.10}', r'{"a":"神\n","b":1.10}'),
        ('"\\u795e"\n["\\ud842\\udfb7"]', '"神"\n["𠮷"]'),
        (r'{"path": "C:\\u795e"}', r'{"path": "C:\\u795e"}'),
        (r'print("\u795e")', r'print("\u795e")'),
    ],
)
def test_escapes_are_spelt_out_only_in_json(world, returned, read):
    def fetch():
        """Fetches."""
        return returned

    world.script(React.call("fetch", "{}"), React.answer("ok"))
    assert Agent(tools=[fetch]).ask("?").steps[0].observation == read
