"""What a model sees of a web search: the order of the hits, their ISBNs, and a refusal."""

import pytest

from tests.fakes.calling import built_in
from tests.fakes.facts import SAMPLE_ISBN, made_up_book
from tests.fakes.server import Raw

KEY = "key-that-must-stay-hidden"
TITLES = ["The Fall of Hyperion", "Dune Messiah", "雪国の春", "The Road", "On the Road"]
TITLES += ["Hyperion", "Dune", "雪国"]
every_service = pytest.mark.parametrize("service", ["google", "serper", "tavily", "searxng"])


@pytest.fixture
def search(monkeypatch):
    for name in ("GOOGLE_API_KEY", "GOOGLE_CSE_ID", "TAVILY_API_KEY", "SERPER_API_KEY"):
        monkeypatch.setenv(name, KEY)
    return lambda service, query: built_in("search", search=service)(query).text


@pytest.mark.parametrize(
    ("query", "first"),
    [
        *((f'"{title}" ISBN', title) for title in TITLES),
        ("when was hyperion published", "Hyperion"),
        ("雪国の春を書いたのは誰", "雪国の春"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_the_hit_that_fits_the_query_comes_first(world, search, query, first, order):
    pages = [(f"{t} | A shop", f"ISBN {made_up_book(n)['isbn']}") for n, t in enumerate(TITLES)]
    world.pages = lambda query: [(f"Results for {query}", pages[0][1]), *pages[::order]]
    assert search("searxng", query).startswith(f"{first} :: ")


@every_service
@pytest.mark.parametrize(
    "address",
    ["https://shop.example.org/%E5%8D%83/dp/4865283501/ref=1", f"https://a.example/{SAMPLE_ISBN}"],
)
def test_an_isbn_that_stands_only_in_the_address_is_shown(world, search, service, address):
    world.pages = lambda query: [("千葉ルー", "左右社", address)]
    assert search(service, "千葉ルー") == f"千葉ルー :: ISBN {SAMPLE_ISBN} 左右社"


def test_a_number_in_an_address_is_no_isbn(world, search):
    world.pages = lambda query: [("千葉ルー", "左右社", "https://a.example/post/1673412345")]
    assert search("searxng", "千葉ルー") == "千葉ルー :: 左右社"


@pytest.mark.parametrize(
    ("service", "status", "body", "words"),
    [
        ("tavily", 429, {"detail": {"error": "daily_cap_reached"}}, "daily_cap_reached"),
        ("serper", 400, {"message": f"Query pattern not allowed for {KEY}"}, "Query pattern not"),
    ],
)
def test_a_refusal_is_given_in_the_words_of_the_service(
    world, search, service, status, body, words
):
    world.always[service] = Raw(status, body)
    text = search(service, "x")
    assert words in text
    assert not any(guess in text for guess in ("minute", "credits", KEY))
