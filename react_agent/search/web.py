"""The web searches that speak JSON over HTTP: Serper, Tavily and SearXNG."""

import json
from functools import partial

from react_agent.search.hits import MAX_HITS, Backend, Hit, web_hit
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import Unavailable
from react_agent.support.http import Service
from react_agent.support.text import has_japanese

_TOO_MANY = "Too many requests: wait a minute."


def _serper(env_vars: EnvVars) -> Backend:
    """Get Google's results. langchain-community's wrapper has a fixed URL and no time limit."""
    headers = {"X-API-KEY": env_vars.require("SERPER_API_KEY", "Serper search")}
    advice = {401: "Check SERPER_API_KEY.", 403: "Check SERPER_API_KEY.", 429: _TOO_MANY}
    url = env_vars.url("serper", "https://google.serper.dev")
    post = partial(Service("Serper", url, headers=headers, advice=advice).call, "POST", "/search")

    def search(query: str) -> list[Hit]:
        region = {"gl": "jp", "hl": "ja"} if has_japanese(query) else {}
        return post(_read_serper, json={"q": query, "num": MAX_HITS, **region})

    return search


def _tavily(env_vars: EnvVars) -> Backend:
    """Search with a key, or in Tavily's keyless mode."""
    key = env_vars.get("TAVILY_API_KEY")
    headers = {"Authorization": f"Bearer {key}"} if key else {"X-Tavily-Access-Mode": "keyless"}
    advice = {
        401: "Check TAVILY_API_KEY.",
        429: _TOO_MANY if key else f"{_TOO_MANY} Or set TAVILY_API_KEY.",
        432: "The plan's limit is reached." if key else "Set TAVILY_API_KEY to search more.",
        433: "The pay-as-you-go limit is reached.",
    }
    url = env_vars.url("tavily", "https://api.tavily.com")
    post = partial(Service("Tavily", url, headers=headers, advice=advice).call, "POST", "/search")
    return lambda query: post(_read_results, json={"query": query, "max_results": MAX_HITS})


def _searxng(env_vars: EnvVars) -> Backend:
    """Search with an instance of the user's own."""
    advice = {403: "Add json to search.formats in its settings."}
    get = partial(Service("SearXNG", env_vars.url("searxng"), advice=advice).call, "GET", "/search")
    return lambda query: get(_read_searxng, params={"q": query, "format": "json"})


BACKENDS = {"serper": _serper, "tavily": _tavily, "searxng": _searxng}


def _read_results(body: bytes) -> list[Hit]:
    """Read a reply in the shape that Tavily and SearXNG share."""
    results = json.loads(body)["results"]
    return [web_hit(hit.get("title"), hit.get("content"), hit.get("url")) for hit in results]


def _read_serper(body: bytes) -> list[Hit]:
    reply, hits = json.loads(body), []
    boxes = filter(None, (reply.get("answerBox"), reply.get("knowledgeGraph")))
    for hit in (*boxes, *(reply.get("organic") or ())):
        texts = [hit.get(part) for part in ("answer", "snippet", "description")]
        texts += [f"{name}: {value}" for name, value in (hit.get("attributes") or {}).items()]
        snippet = " ".join(map(str, filter(None, texts)))
        hits.append(web_hit(hit.get("title"), snippet, hit.get("link")))
    return hits


def _read_searxng(body: bytes) -> list[Hit]:
    reply = json.loads(body)
    answers = (a.get("answer") if isinstance(a, dict) else a for a in reply.get("answers") or ())
    hits = [Hit("", str(answer)) for answer in answers if answer]
    # Wikipedia comes as an infobox, and `results` may be empty beside it.
    boxes = reply.get("infoboxes") or ()
    hits += [web_hit(box.get("infobox"), box.get("content"), "") for box in boxes]
    hits += _read_results(body)
    if not hits and reply.get("unresponsive_engines"):
        raise Unavailable("SearXNG's engines did not respond.")
    return hits
