"""Google Books, as a source of records and as a search."""

import json

import pytest
from googleapiclient.discovery_cache import get_static_doc

from react_agent import lookup
from tests.fakes.calling import built_in
from tests.fakes.facts import DUNE, made_up_book, made_up_isbn
from tests.fakes.replies import google_volume
from tests.fakes.server import Raw

KEY = "key-that-must-stay-hidden"
BOOK = made_up_book(
    1,
    title="海鳴り戦記",
    subtitle="序",
    authors=["森川灯"],
    pages=212,
    blurb="<b>海</b>&amp;<br>空",
)


@pytest.fixture(autouse=True)
def with_a_key(world, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", KEY)
    monkeypatch.setattr("react_agent.support.google_api.RETRIES", 0)
    world.books["google_books"][BOOK["isbn"]] = BOOK


def test_the_stand_in_has_only_fields_of_the_discovery_document():
    schemas = json.loads(get_static_doc("books", "v1"))["schemas"]
    kinds = {"string": str, "integer": int, "number": int | float, "array": list, "object": dict}

    def check(value, schema):
        assert isinstance(value, kinds[schema["type"]])
        for name, field in value.items() if isinstance(value, dict) else ():
            check(field, schema["properties"][name])
        for item in value if isinstance(value, list) else ():
            check(item, schema["items"])

    check(google_volume(BOOK), schemas["Volume"])


def test_it_gives_a_record_that_no_other_source_has_and_that_is_cached(world):
    book = lookup(BOOK["isbn"])[0].book
    assert (book.title, book.authors, book.pages) == ("海鳴り戦記 : 序", ("森川灯",), 212)
    assert (book.description, book.price, book.credit) == ("海& 空", None, "Google Books")
    assert lookup(BOOK["isbn"])[0].book == book
    assert [seen.path for seen in world.seen["google_books"]] == ["/google_books/books/v1/volumes"]


def test_its_quota_is_not_spent_on_a_book_that_another_source_has(world):
    assert lookup(DUNE["isbn"], fields="price,description")[0].book.source == "openlibrary"
    assert not world.seen["google_books"]


def test_another_edition_is_no_record_of_the_isbn(world):
    world.always["google_books"] = Raw(body={"items": [google_volume(BOOK), {"id": "x"}]})
    assert lookup(made_up_isbn(2), sources="google-books")[0].status == "not_found"


def test_it_is_a_search():
    assert BOOK["isbn"] in built_in("search", search="google-books")("海鳴り戦記").text
    assert built_in("search", search="google-books")("ない本").outcome == "empty"


def test_without_a_key_it_is_never_asked(cli, world, monkeypatch):
    monkeypatch.delenv("GOOGLE_API_KEY")
    assert lookup(BOOK["isbn"])[0].book is None
    for command in (("lookup", BOOK["isbn"], "--sources"), ("ask", "?", "--search")):
        status, _, err = cli(*command, "google-books")
        assert status == 2
        assert "GOOGLE_API_KEY" in err
    assert not world.seen["google_books"]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Raw(429, {"error": {"message": "Queries per day"}}), "1,000 requests a day"),
        (Raw(403, {"error": {"message": f"Not enabled for {KEY}"}}), "Books API is enabled"),
        (Raw(body={"items": [{"volumeInfo": 3}]}), "unreadable"),
    ],
)
def test_a_failure_is_an_outage_that_hides_the_key_and_is_not_repeated(world, reply, words):
    world.always["google_books"] = reply
    results = lookup(map(made_up_isbn, range(5)), sources="google-books")
    assert {result.status for result in results} == {"unavailable"}
    assert words in results[-1].message
    assert KEY not in results[-1].message
    assert len(world.seen["google_books"]) == 1


def test_custom_search_without_its_keys_says_that_it_closed_and_what_to_use(cli):
    status, _, err = cli("ask", "?", "--search", "google")
    assert status == 2
    assert "was due to close on 2027-01-01" in err
    assert "--search google-books" in err
