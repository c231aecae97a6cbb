"""Serper, which gives Google's results.

langchain-community has a wrapper for it, but with a fixed address and no time limit.
"""

import json

from react_agent.search.hit import MAX_HITS, Hit, web_hit
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import Unavailable
from react_agent.support.http import Refused, Service
from react_agent.support.text import has_japanese

_ADVICE = {
    401: "Check SERPER_API_KEY.",
    403: "Check SERPER_API_KEY.",
    429: "Too many requests: wait a minute.",
}


class Serper:
    def __init__(self, env_vars: EnvVars) -> None:
        headers = {"X-API-KEY": env_vars.require("SERPER_API_KEY", "Serper search")}
        url = env_vars.url("serper", "https://google.serper.dev")
        self._service = Service("Serper", url, headers=headers)

    def __call__(self, query: str) -> list[Hit]:
        region = {"gl": "jp", "hl": "ja"} if has_japanese(query) else {}
        request = {"q": query, "num": MAX_HITS, **region}
        try:
            return self._service.call("POST", "/search", _read, json=request)
        except Refused as error:
            raise Unavailable(error.explained(_ADVICE)) from None


def _read(body: bytes) -> list[Hit]:
    reply = json.loads(body)
    boxes = filter(None, (reply.get("answerBox"), reply.get("knowledgeGraph")))
    hits = []
    for hit in (*boxes, *(reply.get("organic") or ())):
        texts = [hit.get(part) for part in ("answer", "snippet", "description")]
        texts += [f"{name}: {value}" for name, value in (hit.get("attributes") or {}).items()]
        hits.append(
            web_hit(hit.get("title"), " ".join(map(str, filter(None, texts))), hit.get("link"))
        )
    return hits
