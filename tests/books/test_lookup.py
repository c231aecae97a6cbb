import sqlite3
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from react_agent import UsageError, lookup
from react_agent.books import catalogue
from react_agent.books.sources import ndl
from tests.fakes.facts import DUNE, NEKO, PESTE, SAMPLE_ISBN, made_up_book, made_up_isbn
from tests.fakes.server import Raw

SOURCES = ("openbd", "ndl", "openlibrary")
UNKNOWN = made_up_isbn(0)


def test_one_result_for_each_input_in_order():
    inputs = [DUNE["isbn"], "978-4-00-310101-8", "123", UNKNOWN, PESTE["isbn"], DUNE["isbn"]]
    results = lookup(inputs)
    assert [result.input for result in results] == inputs
    assert [result.book.source if result.book else result.status for result in results] == [
        *("openlibrary", "openbd", "invalid", "not_found", "ndl", "openlibrary")
    ]


def test_records_are_tidied():
    neko, peste = (result.book for result in lookup([NEKO["isbn"], PESTE["isbn"]]))
    assert neko.authors == ("夏目漱石",)
    assert neko.published == "1990-04-16"
    assert neko.price.amount == 700
    assert peste.authors == ("Albert Camus",)
    assert peste.publisher == "新潮社"
    assert peste.pages == 218


def test_a_foreign_isbn_goes_to_open_library_first(world):
    lookup(DUNE["isbn"])
    assert list(world.seen) == ["openlibrary"]


def test_many_isbns_go_in_one_post(world):
    books = [made_up_book(number) for number in range(1500)]
    world.books["openbd"] |= {book["isbn"]: book for book in books}
    results = lookup(book["isbn"] for book in books)
    assert [result.book.title for result in results] == [book["title"] for book in books]
    assert [request.method for request in world.seen["openbd"]] == ["POST"]


def test_ndl_is_asked_at_its_rate(world, monkeypatch):
    monkeypatch.setattr(ndl, "INTERVAL", 0.05)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda number: lookup(made_up_isbn(number), sources=["ndl"]), range(4)))
    assert all(b.at - a.at >= 0.05 for a, b in pairwise(world.seen["ndl"]))


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("reply", [Raw(429), Raw(503), Raw(0), Raw(200, "<html>"), Raw(404)])
def test_a_source_that_cannot_answer_is_never_not_found(world, source, reply):
    world.always[source] = reply
    assert lookup(UNKNOWN)[0].status == "unavailable"
    del world.always[source]
    assert lookup(UNKNOWN)[0].status == "not_found"


def test_a_passing_fault_is_retried(world):
    world.next["openbd"] += [Raw(503), Raw(0)]
    assert lookup(NEKO["isbn"])[0].book.source == "openbd"


def test_retry_after_is_honoured_within_bounds(world):
    world.next["openbd"].append(Raw(429, headers={"Retry-After": "1"}))
    lookup(NEKO["isbn"])
    first, second = world.seen["openbd"]
    assert second.at - first.at >= 1
    world.next["openbd"].append(Raw(429, headers={"Retry-After": "3600"}))
    assert lookup(UNKNOWN)[0].status == "unavailable"


def test_a_source_that_is_down_is_left_alone(world):
    world.always["ndl"] = Raw(500)
    results = lookup(map(made_up_isbn, range(50)))
    assert {result.status for result in results} == {"unavailable"}
    assert len(world.seen["ndl"]) == 6


def test_the_catalogue_answers_until_a_record_expires(world, monkeypatch):
    lookup(NEKO["isbn"])
    world.books["openbd"][NEKO["isbn"]] = NEKO | {"title": "改題"}
    assert lookup(NEKO["isbn"])[0].book.title == NEKO["title"]
    monkeypatch.setattr(catalogue, "FRESH_SECONDS", -1)
    assert lookup(NEKO["isbn"])[0].book.title == "改題"


def test_an_expired_record_serves_in_an_outage_and_goes_when_withdrawn(world, monkeypatch):
    lookup(NEKO["isbn"])
    monkeypatch.setattr(catalogue, "FRESH_SECONDS", -1)
    world.always["openbd"] = Raw(500)
    assert "expired" in lookup(NEKO["isbn"])[0].message
    world.always.clear()
    world.books["openbd"].clear()
    assert lookup(NEKO["isbn"])[0].status == "not_found"
    assert lookup(NEKO["isbn"], offline=True)[0].book is None


def test_open_library_s_silence_removes_no_record(world, monkeypatch):
    lookup(DUNE["isbn"])
    monkeypatch.setattr(catalogue, "FRESH_SECONDS", -1)
    world.books["openlibrary"].clear()
    assert [lookup(DUNE["isbn"])[0].book.title for _ in range(2)] == ["Dune", "Dune"]


def test_a_miss_is_remembered_for_a_while(world, monkeypatch):
    assert [lookup(UNKNOWN)[0].status for _ in range(2)] == ["not_found"] * 2
    assert [len(world.seen[source]) for source in SOURCES] == [1, 1, 1]
    monkeypatch.setattr(catalogue, "MISS_SECONDS", -1)
    lookup([made_up_isbn(1)])
    world.books["openbd"][made_up_isbn(1)] = made_up_book(1)
    assert lookup([made_up_isbn(1)])[0].status == "found"


def test_the_order_of_sources_beats_the_cache(world):
    world.books["ndl"][NEKO["isbn"]] = NEKO
    orders = (SOURCES, ["ndl", "openbd"], SOURCES)
    assert [lookup(NEKO["isbn"], sources=order)[0].book.source for order in orders] == [
        "openbd",
        "ndl",
        "openbd",
    ]


def test_a_number_and_sheet_music():
    assert lookup(int(NEKO["isbn"]))[0].book.title == NEKO["title"]
    (result,) = lookup("9790041811529")
    assert result.status == "invalid"
    assert "sheet music" in result.message


@pytest.mark.parametrize("fault", ["damaged", "no folder", "full"])
def test_a_catalogue_that_cannot_be_used_costs_one_line(cli, write, tmp_path, monkeypatch, fault):
    if fault == "full":
        opening = catalogue.open_database

        def full(*arguments, **options):
            database = opening(*arguments, **options)
            database.execute("PRAGMA query_only = ON")
            return database

        monkeypatch.setattr(catalogue, "open_database", full)
    else:
        write("home/catalogue.sqlite3" if fault == "damaged" else "home", "x" * 5000)
    status, out, err = cli("lookup", NEKO["isbn"], DUNE["isbn"])
    assert status == 0
    assert err.count("\n") == 1
    assert NEKO["title"] in out
    assert "catalogue.sqlite3" in err


def test_a_fresh_record_beats_the_sample(world):
    assert lookup(SAMPLE_ISBN, offline=True)[0].book.source == "sample"
    assert not world.seen
    world.books["openbd"][SAMPLE_ISBN] = NEKO | {"isbn": SAMPLE_ISBN}
    assert lookup(SAMPLE_ISBN)[0].book.source == "openbd"
    assert lookup(SAMPLE_ISBN, offline=True)[0].book.source == "openbd"


def test_processes_share_a_new_catalogue(world, spawn):
    books = [made_up_book(number) for number in range(400)]
    world.books["openbd"] |= {book["isbn"]: book for book in books}
    isbns = [book["isbn"] for book in books]
    children = [spawn("lookup", "--format", "jsonl", *isbns[at::4]) for at in range(4)]
    assert [child.communicate()[1] for child in children] == [""] * 4
    assert {result.status for result in lookup(isbns, offline=True)} == {"found"}


def test_a_catalogue_from_a_later_release_is_refused(tmp_path):
    lookup(NEKO["isbn"])
    sqlite3.connect(tmp_path / "home/catalogue.sqlite3").execute("PRAGMA user_version = 99")
    with pytest.raises(UsageError, match="format 99"):
        lookup(NEKO["isbn"])
