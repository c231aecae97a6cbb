"""The clients, over HTTP, on replies that the real services gave."""

import json
import re

import pytest

from react_agent import lookup
from react_agent.books import tidy
from react_agent.books.book import Price
from react_agent.books.sources.ndl import NDL
from react_agent.books.sources.openlibrary import OpenLibrary
from react_agent.support.settings import Settings
from tests.fakes.facts import PESTE, made_up_isbn
from tests.fakes.server import Raw


@pytest.fixture
def play(world, shared):
    def always(service, name):
        world.always[service] = Raw(body=(shared / "recordings" / service / name).read_bytes())

    return always


@pytest.fixture
def openbd_books(world, shared):
    lines = (shared / "recordings/openbd/records.jsonl").read_text("utf-8").splitlines()
    records = [json.loads(line) for line in lines]
    world.always["openbd"] = Raw(body=records)
    results = lookup([record["summary"]["isbn"] for record in records], sources=["openbd"])
    return {result.input: result.book for result in results}


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("夏目,漱石,1867-1916", "夏目漱石"),
        ("伏瀬, 1975-", "伏瀬"),
        ("Burke, Peter, 1937-", "Peter Burke"),
        ("村上　春樹", "村上春樹"),
        ("ＯＮＥ", "ONE"),
    ],
)
def test_names_are_readable(heading, name):
    assert tidy.name(heading) == name


def test_every_openbd_record_is_tidy(openbd_books):
    for book in openbd_books.values():
        assert book.title and book.authors and book.publisher
        assert not re.search(r"[,／\d]|ほか", "".join(book.names))
        assert re.fullmatch(r"(\d{4}(-\d\d){1,2})?", book.published or "")


def test_openbd_traps(openbd_books):
    assert openbd_books["9784003101018"].price == Price(410, "JPY", tax_included=True)
    assert openbd_books["9784063286199"].volume == "1"
    assert openbd_books["9784062144490"].authors == ("Daniel H Pink",)
    assert openbd_books["9784062144490"].contributors[0].role == "translator"
    assert openbd_books["9784048926690"].pages == 312
    assert openbd_books["9784065368381"].published is None


def test_openbd_nulls_keep_their_slots(play, shared):
    play("openbd", "get_batch_with_nulls.json")
    slots = json.loads((shared / "recordings/openbd/get_batch_with_nulls.json").read_bytes())
    isbns = [slot["summary"]["isbn"] if slot else made_up_isbn(at) for at, slot in enumerate(slots)]
    found = [result.status == "found" for result in lookup(isbns, sources=["openbd"])]
    assert found == [bool(slot) for slot in slots]


def test_ndl_record_with_an_isbn_10(play):
    play("ndl", "opensearch_any_4788509105.xml")
    book = lookup("9784788509108", sources=["ndl"])[0].book
    assert (book.authors[0], book.publisher, book.published) == ("Peter Burke", "新曜社", "2004-08")
    assert (book.price.amount, book.pages) == (3400, 408)


def test_an_ndl_hit_must_carry_the_isbn(play):
    play("ndl", "opensearch_any_ruby.xml")
    assert lookup(PESTE["isbn"], sources=["ndl"])[0].status == "not_found"


def test_every_ndl_reply_reads(play, shared):
    books = []
    for path in (shared / "recordings/ndl").iterdir():
        play("ndl", path.name)
        books += NDL(Settings.load()).search(["本"])
    assert len(books) > 20
    assert all(book.title and "発売" not in (book.publisher or "") for book in books)


def test_open_library_edition_and_search(play):
    play("openlibrary", "api_books_data_0385472579.json")
    book = lookup("0385472579", sources=["openlibrary"])[0].book
    assert (book.main_title, book.published) == ("Zen speaks", "1994")
    play("openlibrary", "search_dune.json")
    assert OpenLibrary(Settings.load()).search(["dune"])[0].authors[0] == "Frank Herbert"
