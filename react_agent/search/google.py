"""Google Custom Search, as in 2023. The only module that imports langchain-community."""

import warnings
from http.client import HTTPException

import httplib2
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError
from googleapiclient.http import HttpRequest

from react_agent.search.backends import MAX_HITS, Hit, web_hit
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import Unavailable
from react_agent.support.http import RETRIES, UNREADABLE

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # it announces its own sunset
    from langchain_community.utilities.google_search import GoogleSearchAPIWrapper

_INSTEAD = "For Google's results, use --search serper. --search library needs no key."
_CLOSING = "Google Custom Search has an end date, 2027-01-01, and takes no new projects."


class Google:
    def __init__(self, env_vars: EnvVars) -> None:
        self._key = env_vars.require("GOOGLE_API_KEY", "Google search")
        self._engine_id = env_vars.require("GOOGLE_CSE_ID", "Google search")
        self._url = env_vars.url("google", "https://customsearch.googleapis.com")

    def __call__(self, query: str) -> list[Hit]:
        # Built for each call, because an Http object is not thread-safe.
        with build(
            "customsearch",
            "v1",
            developerKey=self._key,
            static_discovery=True,
            client_options={"api_endpoint": self._url},
            http=httplib2.Http(timeout=15),
            requestBuilder=_RetriedRequest,
        ) as engine:
            wrapper = GoogleSearchAPIWrapper.model_construct(
                search_engine=engine, google_cse_id=self._engine_id
            )
            try:
                results = wrapper.results(query, MAX_HITS)
            except HttpError as error:  # its text holds the key
                advice = _advice(error.status_code, str(error.reason))
                raise Unavailable(f"Google answered HTTP {error.status_code}. {advice}") from None
            except (OSError, HTTPException, httplib2.HttpLib2Error):
                raise Unavailable(f"Google could not be reached. {_CLOSING} {_INSTEAD}") from None
            except UNREADABLE:
                cause = "Google sent an unreadable reply."
                raise Unavailable(f"{cause} {_CLOSING} {_INSTEAD}") from None
        hits = (hit for hit in results if "title" in hit)
        return [web_hit(hit["title"], hit.get("snippet"), hit.get("link")) for hit in hits]


def _advice(status: int, reason: str) -> str:
    if status == 400:
        return f"Check GOOGLE_API_KEY and GOOGLE_CSE_ID. {_CLOSING} {_INSTEAD}"
    if status == 429 and "per minute" in reason:
        return "The quota of queries per minute is spent. Wait a minute."
    if status == 429:
        return f"The quota of queries per day is spent. {_INSTEAD}"
    return f"{_CLOSING} {_INSTEAD}"


class _RetriedRequest(HttpRequest):  # type: ignore[misc]
    """A request that retries by default, since LangChain's wrapper never asks it to."""

    def execute(self) -> object:
        return super().execute(num_retries=RETRIES)
