"""The web searches that speak JSON over HTTP: Serper, Tavily and SearXNG."""

import json
from typing import Any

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
    service = Service("Serper", url, headers=headers, advice=advice)

    def search(query: str) -> list[Hit]:
        body = {"q": query, "num": MAX_HITS}
        if has_japanese(query):
            body |= {"gl": "jp", "hl": "ja"}
        return service.call("POST", "/search", _read_serper, json=body)

    return search


def _tavily(env_vars: EnvVars) -> Backend:
    """Search with a key, or in Tavily's keyless mode."""
    advice = {401: "Check TAVILY_API_KEY.", 433: "The pay-as-you-go limit is reached."}
    if key := env_vars.get("TAVILY_API_KEY"):
        headers = {"Authorization": f"Bearer {key}"}
        advice[429] = _TOO_MANY
        advice[432] = "The plan's limit is reached."
    else:
        headers = {"X-Tavily-Access-Mode": "keyless"}
        advice[429] = f"{_TOO_MANY} Or set TAVILY_API_KEY."
        advice[432] = "Set TAVILY_API_KEY to search more."
    url = env_vars.url("tavily", "https://api.tavily.com")
    service = Service("Tavily", url, headers=headers, advice=advice)

    def search(query: str) -> list[Hit]:
        body = {"query": query, "max_results": MAX_HITS}
        return service.call("POST", "/search", _read_results, json=body)

    return search


def _searxng(env_vars: EnvVars) -> Backend:
    """Search with an instance of the user's own."""
    advice = {403: "Add json to search.formats in its settings."}
    service = Service("SearXNG", env_vars.url("searxng"), advice=advice)

    def search(query: str) -> list[Hit]:
        params = {"q": query, "format": "json"}
        return service.call("GET", "/search", _read_searxng, params=params)

    return search


BACKENDS = {"serper": _serper, "tavily": _tavily, "searxng": _searxng}


def _read_results(body: bytes) -> list[Hit]:
    """Read a reply in the shape that Tavily and SearXNG share."""
    hits = []
    for page in json.loads(body)["results"]:
        hit = web_hit(page.get("title"), page.get("content"), page.get("url"))
        hits.append(hit)
    return hits


def _read_serper(body: bytes) -> list[Hit]:
    reply = json.loads(body)
    boxes = [reply[name] for name in ("answerBox", "knowledgeGraph") if reply.get(name)]
    pages = reply.get("organic") or ()
    return [_serper_hit(result) for result in (*boxes, *pages)]


def _serper_hit(result: dict[str, Any]) -> Hit:
    texts = []
    for part in ("answer", "snippet", "description"):
        if text := result.get(part):
            texts.append(str(text))
    attributes = result.get("attributes") or {}
    for name, value in attributes.items():
        texts.append(f"{name}: {value}")
    return web_hit(result.get("title"), " ".join(texts), result.get("link"))


def _read_searxng(body: bytes) -> list[Hit]:
    reply = json.loads(body)
    hits = []
    for answer in reply.get("answers") or ():
        text = answer.get("answer") if isinstance(answer, dict) else answer
        if text:
            hits.append(Hit(title="", snippet=str(text)))
    # Wikipedia comes as an infobox, and `results` may be empty beside it.
    for box in reply.get("infoboxes") or ():
        hits.append(web_hit(box.get("infobox"), box.get("content"), address=""))
    hits += _read_results(body)
    if not hits and reply.get("unresponsive_engines"):
        raise Unavailable("SearXNG's engines did not respond.")
    return hits
