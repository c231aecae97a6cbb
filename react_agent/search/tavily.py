"""Tavily, with a key or in its keyless mode."""

from react_agent.search.hit import MAX_HITS, Hit, read_results
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import Unavailable
from react_agent.support.http import Refused, Service


class Tavily:
    def __init__(self, env_vars: EnvVars) -> None:
        key = env_vars.get("TAVILY_API_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {"X-Tavily-Access-Mode": "keyless"}
        url = env_vars.url("tavily", "https://api.tavily.com")
        self._service = Service("Tavily", url, headers=headers)
        self._advice = {
            401: "Check TAVILY_API_KEY.",
            429: "Too many requests: wait a minute." + ("" if key else " Or set TAVILY_API_KEY."),
            432: "The plan's limit is reached." if key else "Set TAVILY_API_KEY to search more.",
            433: "The pay-as-you-go limit is reached.",
        }

    def __call__(self, query: str) -> list[Hit]:
        request = {"query": query, "max_results": MAX_HITS}
        try:
            return self._service.call("POST", "/search", read_results, json=request)
        except Refused as error:
            raise Unavailable(error.explained(self._advice)) from None
