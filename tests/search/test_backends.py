import pytest

from react_agent import UsageError, lookup
from react_agent.search.backends import KEYLESS, choose_backend
from react_agent.support.env_vars import EnvVars
from tests.fakes.calling import built_in
from tests.fakes.facts import DUNE, NEKO, PESTE, SAMPLE_ISBN, made_up_book
from tests.fakes.server import Raw

WEB = ("google", "tavily", "searxng")
KEY = "key-that-must-stay-hidden"


@pytest.fixture
def find(monkeypatch):
    monkeypatch.setattr("googleapiclient.http.random.random", lambda: 0)  # no pause before a retry
    for name in ("GOOGLE_API_KEY", "GOOGLE_CSE_ID", "TAVILY_API_KEY"):
        monkeypatch.setenv(name, KEY)

    def run(backend, query, offline=False):
        return built_in("search", search=backend, offline=offline)(query)

    return run


@pytest.mark.parametrize("backend", WEB)
def test_a_query_arrives_as_text_and_hits_come_back(world, find, backend):
    world.pages = lambda query: [("頁", f"about {query}")]
    assert find(backend, "猫 & q=#1").text == "頁 :: about 猫 & q=#1"


@pytest.mark.parametrize("backend", WEB)
@pytest.mark.parametrize("reply", [Raw(500), Raw(401), Raw(0), Raw(200, "<html>")])
def test_no_results_is_not_a_failure(world, find, backend, reply):
    assert find(backend, "x").outcome == "empty"
    world.always[backend] = reply
    failure = find(backend, "x")
    assert failure.outcome == "unavailable"
    assert KEY not in failure.text


def test_trimming_cuts_no_isbn(world, find):
    for padding in range(170, 215):
        snippet = f"{'あ' * padding}978-4-86528-350-1{'い' * 900}ISBN {NEKO['isbn']}{'う' * 900}"
        world.pages = lambda query, snippet=snippet: [("頁", snippet)]
        text = find("searxng", "x").text
        assert SAMPLE_ISBN in text
        assert NEKO["isbn"] in text
        assert len(text) < 400


@pytest.mark.parametrize(
    ("name", "status", "outcome", "says"),
    [
        ("google/hits_wine_2016.json", 200, "ok", " :: "),
        ("google/hits_semantic_kernel.json", 200, "ok", "Semantic Kernel"),
        ("google/no_results_2016.json", 200, "empty", ""),
        ("google/error_400_invalid_2016.json", 400, "unavailable", "GOOGLE_CSE_ID"),
        ("google/error_403_closed_to_new_customers.json", 403, "unavailable", "--search serper"),
        ("google/error_429_daily_quota.json", 429, "unavailable", "per day"),
        ("tavily/search_basic.json", 200, "ok", " :: "),
        ("tavily/search_include_domains.json", 200, "ok", " :: "),
        ("tavily/error_432_plan_limit.json", 432, "unavailable", "usage limit"),
    ],
)
def test_real_replies(world, find, shared, name, status, outcome, says):
    backend = name.partition("/")[0]
    world.always[backend] = Raw(status, (shared / "recordings" / name).read_bytes())
    result = find(backend, "x")
    assert result.outcome == outcome
    assert says in result.text


def test_searxng_with_dead_engines_is_an_outage(world, find):
    world.always["searxng"] = Raw(body={"results": [], "unresponsive_engines": [["a", "timeout"]]})
    assert find("searxng", "x").outcome == "unavailable"


@pytest.mark.parametrize(
    ("query", "isbn"),
    [
        ("千葉ルー ISBN", SAMPLE_ISBN),
        ("千葉ルーという本の著者", SAMPLE_ISBN),
        ("済東鉄腸", SAMPLE_ISBN),
        ("ペスト 著者", PESTE["isbn"]),
        ("dune book ISBN", DUNE["isbn"]),
    ],
)
def test_library_search_ignores_what_the_searcher_wants_to_learn(find, query, isbn):
    assert isbn in find("library", query).text.split("\n")[0]


def test_the_novel_beats_books_about_it_even_from_a_later_page(world, find):
    studies = [made_up_book(n, title=f"カミュ『ペスト』を読む {n}") for n in range(150)]
    world.books["ndl"] = {book["isbn"]: book for book in (*studies, PESTE)}
    first = find("library", "カミュ ペスト").text.split("\n")[0]
    assert PESTE["isbn"] in first
    assert "NDL Search" in first


def test_a_fetched_record_can_be_found_offline(find):
    assert find("library", "吾輩は猫", offline=True).outcome == "empty"
    lookup(NEKO["isbn"])
    assert NEKO["isbn"] in find("library", "吾輩は猫", offline=True).text


def test_keyless_tavily_is_the_last_resort(world, monkeypatch):
    monkeypatch.delenv("REACT_AGENT_SEARCH")
    monkeypatch.delenv("REACT_AGENT_SEARXNG_URL")
    world.pages = lambda query: [("頁", "本文")]
    tool = built_in("search")
    assert SAMPLE_ISBN in tool("千葉ルー").text
    assert not world.seen["tavily"]
    assert tool("どこにもない").text == "頁 :: 本文"
    assert world.seen["tavily"][0].headers["X-Tavily-Access-Mode"] == "keyless"


@pytest.mark.parametrize(
    ("backend", "status", "words", "advice"),
    [
        ("tavily", 429, "", "wait a minute"),
        ("tavily", 433, "", "pay-as-you-go"),
        ("google", 429, "limit 'Queries per minute per user'", "per minute"),
        ("google", 429, "limit 'Queries per day'", "per day"),
    ],
)
def test_each_limit_gets_its_own_advice(world, find, backend, status, words, advice):
    world.always[backend] = Raw(status, {"error": {"message": words}})
    assert advice in find(backend, "x").text


def test_searxng_s_infoboxes_and_answers_are_hits(world, find):
    reply = {"results": [], "unresponsive_engines": [["a", "timeout"]]}
    reply |= {"infoboxes": [{"infobox": "猫", "content": "小説"}], "answers": [{"answer": "漱石"}]}
    world.always["searxng"] = Raw(body=reply)
    assert find("searxng", "x").text == " :: 漱石\n猫 :: 小説"


@pytest.mark.parametrize("reply", [Raw(403), Raw(404), Raw(410), Raw(200, "<html>")])
def test_when_google_is_gone_it_is_an_outage(world, find, reply):
    world.always["google"] = reply
    assert find("google", "猫").outcome == "unavailable"


def test_short_titles_leave_open_library_in_use(world):
    search = built_in("search")
    assert [search(title).outcome for title in ("雪国", "檸檬", "Dune")] == ["empty", "empty", "ok"]


def test_a_slow_reader_gets_only_the_records_that_fit(world):
    sequel = made_up_book(1, title="続 吾輩は猫である")
    world.books["openbd"][sequel["isbn"]] = sequel
    world.pages = lambda query: [(query, f"{sequel['isbn']} 4-00-310101-4 {DUNE['isbn']}")]
    search = built_in("search", search="searxng", prompt="books-local@4")
    result = search("吾輩は猫である")
    assert result.text == (
        "吾輩は猫である; author 夏目漱石; publisher 岩波書店; published 1990-04-16; 700 yen; "
        "ISBN 9784003101018"
    )
    assert [book.isbn for book in result.books] == [NEKO["isbn"]]
    assert search("Dune Messiah").outcome == "empty"


def test_google_is_used_only_when_it_is_named():
    google = {"GOOGLE_API_KEY": "a", "GOOGLE_CSE_ID": "b"}
    assert choose_backend(None, EnvVars(google)) == KEYLESS
    assert choose_backend("google", EnvVars(google)) == "google"
    assert choose_backend(None, EnvVars(google | {"TAVILY_API_KEY": "c"})) == "tavily"
    with pytest.raises(UsageError, match="Did you mean 'google'"):
        choose_backend("gogle", EnvVars({}))
