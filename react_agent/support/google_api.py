"""Calling one of Google's APIs through google-api-python-client."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPException
from typing import Any

import httplib2
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError
from googleapiclient.http import HttpRequest

from react_agent.support.errors import Unavailable
from react_agent.support.http import RETRIES, UNREADABLE

# Given the status of a failure, if it had one, and Google's reason, this says what to do.
Advice = Callable[[int | None, str], str]


@contextmanager
def google_api(name: str, api: str, *, key: str, url: str, advice: Advice) -> Iterator[Any]:
    """Build a client for one call, since one is not thread-safe. A failure raises Unavailable."""
    with build(
        api,
        "v1",
        developerKey=key,
        static_discovery=True,
        client_options={"api_endpoint": url},
        http=httplib2.Http(timeout=15),
        requestBuilder=_RetriedRequest,
    ) as client:
        try:
            yield client
        except HttpError as error:  # Its text holds the key.
            cure = advice(error.status_code, str(error.reason))
            raise Unavailable(f"{name} answered HTTP {error.status_code}. {cure}") from None
        except (OSError, HTTPException, httplib2.HttpLib2Error):
            raise Unavailable(f"{name} could not be reached. {advice(None, '')}".strip()) from None
        except UNREADABLE:
            cause = f"{name} sent an unreadable reply."
            raise Unavailable(f"{cause} {advice(None, '')}".strip()) from None


class _RetriedRequest(HttpRequest):  # type: ignore[misc]
    """A request that retries by default, since LangChain's wrapper never asks it to."""

    def execute(self) -> object:
        return super().execute(num_retries=RETRIES)
