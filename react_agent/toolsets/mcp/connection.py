"""One MCP server, started once for the whole process and stopped when that ends."""

import asyncio
import atexit
import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack
from typing import Any, TextIO

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from react_agent.core.tool import Arguments, Result
from react_agent.support.errors import Outage, Unavailable, UsageError, root_cause
from react_agent.support.text import clip, one_line, to_json
from react_agent.support.threads import start, submit
from react_agent.toolsets.mcp import ServerConfig

MAX_TOOLS = 1000
_SHORTEST_START = 20  # seconds; an interpreter has to load, whatever --timeout says
_STOP_SECONDS = 10

_log = logging.getLogger("react_agent.mcp")
_servers: dict[str, "Server"] = {}
_connecting = threading.Lock()


def connect(
    name: str, config: ServerConfig, redact: Callable[[str], str], seconds: float
) -> "Server":
    with _connecting:
        if (key := repr((name, config, os.getcwd()))) not in _servers:  # noqa: PTH109
            _servers[key] = Server(name, config, redact, max(seconds, _SHORTEST_START))
        return _servers[key]


class Server:
    def __init__(
        self, name: str, config: ServerConfig, redact: Callable[[str], str], start_seconds: float
    ) -> None:
        self.tools: list[types.Tool] = []
        self._name, self._config, self._redact = name, config, redact
        self._start_seconds, self._last_words = start_seconds, ""
        self._lock = threading.Lock()
        self._client: Client | None = None
        self._stop: Callable[[], object] = lambda: None
        atexit.register(lambda: self._stop())
        try:
            self._connected()
        except Unavailable as error:
            raise Outage(str(error)) from None

    def call(self, tool: str, seconds: float, arguments: Arguments) -> Result:
        client = self._connected()
        try:
            reply = submit(
                asyncio.wait_for(client.call_tool(tool, arguments), seconds), "mcp"
            ).result()
        except Exception as error:  # the SDK lets its transports' errors through
            if isinstance(error, MCPError) and error.code in _REFUSALS:
                return Result(error.message, "failed", "tool_failed")
            with self._lock:
                if self._client is client:
                    self._client = None  # the next call starts it again
            raise self._outage(error) from None
        text = "\n".join(map(_text_of, reply.content)) or to_json(reply.structured_content)
        return Result(text, "failed", "tool_failed") if reply.is_error else Result(text)

    def _connected(self) -> Client:
        with self._lock:
            if not self._client:
                self._stop()
                ready: Future[Client] = Future()
                ended: Future[None] = Future()
                serving = submit(self._serve(ready, ended), "mcp")
                self._stop = lambda: (serving.cancel(), wait([ended], _STOP_SECONDS))
                try:
                    self._client = ready.result(self._start_seconds)
                except Exception as error:
                    self._stop()
                    if isinstance(error, FileNotFoundError | PermissionError):
                        cause = f"{error.filename or self._config.command}: {error.strerror}"
                        raise UsageError(
                            f"The MCP server {self._name} cannot start. {cause}."
                        ) from None
                    raise self._outage(error) from None
            return self._client

    async def _serve(self, ready: Future[Client], ended: Future[None]) -> None:
        """The SDK wants a connection closed by the task that opened it."""
        try:
            async with AsyncExitStack() as stack:
                client = await stack.enter_async_context(Client(await self._transport(stack)))
                page = await client.list_tools()
                tools = list(page.tools)
                while page.next_cursor and page.tools and len(tools) < MAX_TOOLS:
                    page = await client.list_tools(cursor=page.next_cursor)
                    tools += page.tools
                self.tools = tools
                ready.set_result(client)
                await asyncio.Event().wait()
        except Exception as error:
            if not ready.done():
                ready.set_exception(error)
        finally:
            ended.set_result(None)

    async def _transport(self, stack: AsyncExitStack) -> Any:
        config = self._config
        if config.url and (config.type == "sse" or config.url.rstrip("/").endswith("/sse")):
            return sse_client(config.url, config.headers)
        if config.url:
            http = httpx2.AsyncClient(headers=config.headers, timeout=None)
            return streamable_http_client(
                config.url, http_client=await stack.enter_async_context(http)
            )
        launch = StdioServerParameters(
            command=str(config.command),
            args=list(map(str, config.args)),
            env={name: str(value) for name, value in config.env.items()},
            cwd=config.cwd,
        )
        reading, writing = os.pipe()
        start(self._relay, os.fdopen(reading, encoding="utf-8", errors="replace"))
        return stdio_client(launch, stack.enter_context(os.fdopen(writing, "w")))

    def _relay(self, stderr: TextIO) -> None:
        with stderr:
            for line in filter(str.strip, stderr):
                self._last_words = self._redact(line.rstrip())
                _log.info("%s: %s", self._name, self._last_words)

    def _outage(self, error: Exception) -> Unavailable:
        cause = "no answer in time" if isinstance(error, TimeoutError) else root_cause(error)
        said = f" It last said: {clip(self._last_words, 200)}" if self._last_words else ""
        return Unavailable(
            self._redact(one_line(f"The MCP server {self._name} is down: {cause}.{said}"))
        )


_REFUSALS = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND, types.INVALID_REQUEST)


def _text_of(block: object) -> str:
    held = getattr(block, "resource", block)
    return getattr(
        held, "text", None
    ) or f"[{getattr(block, 'type', '')} {getattr(held, 'uri', '')}]".replace(" ]", "]")
