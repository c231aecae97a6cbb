"""The clients, over HTTP, on replies that the real services gave."""

import json
import re

import pytest

from react_agent import lookup
from react_agent.books.book import Price
from react_agent.books.people import read_person
from react_agent.books.sources.ndl import NDL
from react_agent.books.sources.openlibrary import OpenLibrary
from react_agent.support.env_vars import EnvVars
from tests.fakes import replies
from tests.fakes.facts import PESTE, made_up_book, made_up_isbn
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
        ("紫式部, 平安中期", "紫式部"),
        ("清少納言, 10世紀後半", "清少納言"),
    ],
)
def test_names_are_readable(heading, name):
    assert read_person(heading).name == name


def test_every_openbd_record_is_tidy(openbd_books):
    for book in openbd_books.values():
        assert book.title
        assert book.authors
        assert book.publisher
        assert not re.search(r"[,／\d]|ほか", "".join(book.names))
        assert re.fullmatch(r"(\d{4}(-\d\d){1,2})?", book.published or "")


def test_openbd_traps(openbd_books):
    assert openbd_books["9784003101018"].price == Price(410, "JPY", tax_included=True)
    assert openbd_books["9784063286199"].volume == "1"
    assert openbd_books["9784062144490"].authors == ("Daniel H Pink",)
    assert openbd_books["9784062144490"].non_authors[0].role == "translator"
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
    assert book.authors[0] == "Peter Burke"
    assert book.publisher == "新曜社"
    assert book.published == "2004-08"
    assert book.price.amount == 3400
    assert book.pages == 408


def test_ndl_s_roles_come_from_the_statement_of_responsibility(play):
    play("ndl", "opensearch_any_4788509105.xml")
    book = lookup("9784788509108", sources=["ndl"])[0].book
    assert book.authors == ("Peter Burke",)
    assert [(who.name, who.role) for who in book.non_authors] == [
        ("井山弘幸", "translator"),
        ("城戸淳", "translator"),
    ]
    assert book.people[0].family == "Burke"
    assert book.people[0].reading == "ピーター・バーク"


def test_ndl_gives_the_class_the_subjects_and_the_reading(play):
    play("ndl", "opensearch_any_4788509105.xml")
    book = lookup("9784788509108", sources=["ndl"])[0].book
    assert book.ndc == "361.5"
    assert book.subjects == ("知識社会学",)
    assert book.title_reading[:3] == "チシキ"


def test_ndl_gives_every_author(play):
    play("ndl", "opensearch_any_ruby.xml")
    assert len(lookup("9784798130781", sources=["ndl"])[0].book.authors) == 9


@pytest.fixture
def cited(cli):
    def cite(isbn, format, *options):
        return cli("lookup", isbn, "--format", format, *options).out

    return cite


def test_citations_of_real_records(openbd_books, cited):
    assert "author = {Ryer, Mat},\n  translator = {牧野聡}" in cited("9784873117522", "bibtex")
    assert "{TOEIC}" in cited("9784062206976", "bibtex")
    assert json.loads(cited("9784873115658", "csl"))[0]["author"][0] == {
        "family": "Boswell",
        "given": "Dustin",
    }


def test_authors_and_volumes_of_real_records(openbd_books):
    assert openbd_books["9784780802047"].authors == ("山田玲子",)
    assert [
        openbd_books[isbn].volume
        for isbn in ("9784088807232", "9784048926690", "9784088725093", "9784780802047")
    ] == ["1", "21", "1", None]


def test_a_citation_has_the_edition(play, cited):
    play("ndl", "opensearch_any_camus_peste.xml")
    assert "edition = {新装版}" in cited("9784389421670", "bibtex", "--sources", "ndl")
    assert json.loads(cited("9784389421670", "csl", "--sources", "ndl"))[0]["edition"] == "新装版"


def test_an_ndl_hit_must_carry_the_isbn(play):
    play("ndl", "opensearch_any_ruby.xml")
    assert lookup(PESTE["isbn"], sources=["ndl"])[0].status == "not_found"


def test_every_ndl_reply_reads(play, shared):
    books = []
    for path in (shared / "recordings/ndl").iterdir():
        play("ndl", path.name)
        books += NDL(EnvVars.load()).search(["本"])
    assert len(books) > 20
    assert all(book.title and "発売" not in (book.publisher or "") for book in books)


def test_open_library_edition_and_search(play):
    play("openlibrary", "api_books_data_0385472579.json")
    book = lookup("0385472579", sources=["openlibrary"])[0].book
    assert book.main_title == "Zen speaks"
    assert book.published == "1994"
    play("openlibrary", "search_dune.json")
    assert OpenLibrary(EnvVars.load()).search(["dune"])[0].authors[0] == "Frank Herbert"


@pytest.mark.parametrize(
    ("names", "count"),
    [
        (["Smith, Paul", "ヨシタケシンスケ"], 2),
        (["Lee, Ann", "ナカムラケンタ"], 2),
        (["Smith, Paul", "ポール・スミス"], 1),
        (["Camus, Albert", "カミュ"], 1),
        (["Weir, Andy", "アンディ・ウィアー"], 1),
        (["Hugo, Victor", "ヴィクトル・ユゴー"], 1),
    ],
)
def test_a_name_in_katakana_is_another_author_unless_it_sounds_alike(world, names, count):
    book = made_up_book(1, authors=names)
    world.books["openbd"][book["isbn"]] = book
    assert len(lookup(book["isbn"])[0].book.authors) == count


def test_an_unreadable_record_spoils_no_other_of_its_batch(world):
    books = [made_up_book(1), made_up_book(2)]
    world.always["openbd"] = Raw(body=[{"onix": {}}, replies.openbd_record(books[1])])
    results = lookup([book["isbn"] for book in books], sources="openbd")
    assert [result.status for result in results] == ["unavailable", "found"]
