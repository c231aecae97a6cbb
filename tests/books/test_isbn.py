import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_agent.books import isbn
from tests.fakes.facts import made_up_isbn


@pytest.mark.parametrize(
    "text",
    [
        "9784865283501",
        "978-4-86528-350-1",
        "9784-86528-350-1",
        "978 4 86528 350 1",
        "978‐4‑86528–350ー1",
        "９７８－４－８６５２８－３５０－１",
        "ISBN978-4-86528-350-1 C0095 ¥1800E",
        "ISBN-13: 9784865283501",
        "ISBN-10: 4865283501",
        '="9784865283501"',
        "9784865283501.0",
        "9.784865283501E+12",
        "9,784,865,283,501",
    ],
)
def test_spellings_give_one_isbn(text):
    assert isbn.parse(text) == "9784865283501"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("441172717", "9780441172719"),
        ("080442957x", "9780804429573"),
        ("80442957X", "9780804429573"),
    ],
)
def test_isbn_10_even_without_its_leading_zero(text, expected):
    assert isbn.parse(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("9784865283502", "check_digit"),
        ("9.78487E+12", "rounded"),
        ("9,78487E+12", "rounded"),
        ("1920095018001", "price_code"),
        ("4901234567894", "prefix"),
        ("97848652835", "length"),
        ("未定", "no_digits"),
        ("9784865283501 / 9780441172719", "several"),
    ],
)
def test_a_bad_isbn_names_its_cause(text, cause):
    with pytest.raises(isbn.InvalidIsbn) as raised:
        isbn.parse(text)
    assert raised.value.cause == cause


@given(st.integers(0, 999_999), st.sets(st.integers(1, 12)))
def test_hyphens_may_stand_anywhere(number, places):
    bare = made_up_isbn(number)
    spelt = "".join("-" * (at in places) + digit for at, digit in enumerate(bare))
    assert isbn.parse(spelt) == bare
    assert isbn.find(f"本のISBNは{spelt}です") == [bare]


@given(st.text())
def test_any_text_gives_an_isbn_or_a_cause(text):
    try:
        assert len(isbn.parse(text)) == 13
    except isbn.InvalidIsbn as error:
        assert error.cause
