"""A SearXNG instance of the user's own."""

import json

from react_agent.search.hit import Hit, read_results
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import Unavailable
from react_agent.support.http import Refused, Service


class SearXNG:
    def __init__(self, env_vars: EnvVars) -> None:
        self._service = Service("SearXNG", env_vars.url("searxng"))

    def __call__(self, query: str) -> list[Hit]:
        try:
            return self._service.call(
                "GET", "/search", _read, params={"q": query, "format": "json"}
            )
        except Refused as error:
            if error.status == 403:
                raise Unavailable(f"{error} Add json to search.formats in its settings.") from None
            raise


def _read(body: bytes) -> list[Hit]:
    reply = json.loads(body)
    # Wikipedia comes as an infobox, and `results` may be empty beside it.
    answers = (a.get("answer") if isinstance(a, dict) else a for a in reply.get("answers") or ())
    hits = [
        *(Hit("", str(answer)) for answer in answers if answer),
        *(
            Hit(str(box.get("infobox") or ""), str(box.get("content") or ""))
            for box in reply.get("infoboxes") or ()
        ),
        *read_results(body),
    ]
    if not hits and reply.get("unresponsive_engines"):
        raise Unavailable("SearXNG's engines did not respond.")
    return hits
