"""Google Custom Search, as in 2023. The only module that imports langchain-community."""

import warnings

from react_agent.search.hits import MAX_HITS, Hit, web_hit
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError
from react_agent.support.google_api import google_api

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # It announces its own sunset.
    from langchain_community.utilities.google_search import GoogleSearchAPIWrapper

_CLOSED = "Google Custom Search was due to close on 2027-01-01, and gives no new keys."
_INSTEAD = "Use --search google-books or --search serper, or --search library, which needs no key."


class Google:
    """The search of the 2023 experiment, for as long as a key still works."""

    def __init__(self, env_vars: EnvVars) -> None:
        key = env_vars.get("GOOGLE_API_KEY")
        engine_id = env_vars.get("GOOGLE_CSE_ID")
        if not (key and engine_id):
            raise UsageError(
                f"{_CLOSED} {_INSTEAD} To try old keys, set GOOGLE_API_KEY and GOOGLE_CSE_ID."
            )
        self._key = key
        self._engine_id = engine_id
        self._url = env_vars.url("google", "https://customsearch.googleapis.com")

    def __call__(self, query: str) -> list[Hit]:
        api = google_api("Google", "customsearch", key=self._key, url=self._url, advice=_advice)
        with api as engine:
            wrapper = GoogleSearchAPIWrapper.model_construct(
                search_engine=engine, google_cse_id=self._engine_id
            )
            results = wrapper.results(query, MAX_HITS)
        hits = []
        for page in results:
            if "title" in page:
                hit = web_hit(page["title"], page.get("snippet"), page.get("link"))
                hits.append(hit)
        return hits


def _advice(status: int | None, reason: str) -> str:
    if status == 400:
        return f"Check GOOGLE_API_KEY and GOOGLE_CSE_ID. {_CLOSED} {_INSTEAD}"
    if status == 429 and "per minute" in reason:
        return "The quota of queries per minute is spent. Wait a minute."
    if status == 429:
        return f"The quota of queries per day is spent. {_INSTEAD}"
    return f"{_CLOSED} {_INSTEAD}"
