"""The ways to reach an MCP server: a child process, streamable HTTP, or the older SSE."""

import logging
import os
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Any, TextIO
from urllib.request import getproxies_environment

import httpx2
from mcp import StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from react_agent.support.threads import start
from react_agent.toolsets.mcp.config import ServerConfig

_CERTIFICATES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
_NOT_STREAMABLE = (400, 404, 405)  # The MCP specification says to try SSE after these.


class Transport:
    """Opens connections, and keeps what the SDK's errors leave out."""

    def __init__(self, name: str, config: ServerConfig, mask: Callable[[str], str]) -> None:
        self._name = name
        self._config = config
        self._mask = mask
        url = (config.url or "").rstrip("/")
        self.uses_sse = config.type == "sse" or url.endswith("/sse")
        self.last_status: int | None = None
        self.last_log_line = ""

    @property
    def may_be_sse(self) -> bool:
        return not self.uses_sse and self.last_status in _NOT_STREAMABLE

    async def open(self, stack: AsyncExitStack) -> Any:
        config = self._config
        if config.url and self.uses_sse:
            return sse_client(config.url, config.headers, httpx_client_factory=self._http_client)
        if config.url:
            client = await stack.enter_async_context(self._http_client(config.headers))
            return streamable_http_client(config.url, http_client=client)
        launch = StdioServerParameters(
            command=str(config.command),
            args=[str(argument) for argument in config.args],
            env=_network_variables() | config.env,
            cwd=config.start_in,
        )
        read_end, write_end = os.pipe()
        log = os.fdopen(read_end, encoding="utf-8", errors="replace")
        start(self._relay_log, log)
        stderr = stack.enter_context(os.fdopen(write_end, "w"))
        return stdio_client(launch, stderr)

    def _http_client(self, headers: Any = None, timeout: Any = None, auth: Any = None) -> Any:
        async def note_status(response: httpx2.Response) -> None:
            main_method = "GET" if self.uses_sse else "POST"
            if response.request.method == main_method:
                self.last_status = response.status_code

        hooks = {"response": [note_status]}
        return httpx2.AsyncClient(headers=headers, timeout=None, event_hooks=hooks)

    def _relay_log(self, stderr: TextIO) -> None:
        """Pass each line of the child's stderr to our log, and keep the last for an error."""
        logger = logging.getLogger("react_agent.mcp")
        with stderr:
            for line in stderr:
                if not line.strip():
                    continue
                self.last_log_line = self._mask(line.rstrip())
                logger.info("%s: %s", self._name, self.last_log_line)


def _network_variables() -> dict[str, str]:
    """Return the proxy and certificate settings. The SDK gives a child almost no environment."""
    proxies = {f"{scheme}_proxy" for scheme in getproxies_environment()}
    variables = {}
    for name, value in os.environ.items():
        if name.lower() in proxies or name in _CERTIFICATES:
            variables[name] = value
    return variables
