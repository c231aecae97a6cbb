"""One MCP server, started once for the whole process and stopped when that ends."""

import asyncio
import atexit
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mcp import Client, MCPError, SessionNotFoundError, types
from mcp.client.subscriptions import SubscriptionLost
from mcp_types.methods import validate_server_result
from pydantic import ValidationError

from react_agent.core.tool import Arguments, Result
from react_agent.support.errors import NotSent, Outage, Unavailable, UsageError, root_cause, warn
from react_agent.support.event_loops import submit
from react_agent.support.text import clip, one_line
from react_agent.support.threads import result_of
from react_agent.toolsets.mcp.config import ServerConfig
from react_agent.toolsets.mcp.replies import to_result
from react_agent.toolsets.mcp.transport import Transport

MAX_PAGES = 1000
_SHORTEST_START = 20  # An interpreter needs these seconds to load, whatever --timeout says.
_STOP_SECONDS = 10

_servers: dict[str, "Server"] = {}
_connecting: dict[str, threading.Lock] = defaultdict(threading.Lock)


def connect(
    name: str, config: ServerConfig, revision: object, mask: Callable[[str], str], seconds: float
) -> "Server":
    """Return the running server for this config, and start it if there is none."""
    key = repr((name, config, revision, Path.cwd()))
    with _connecting[key]:
        if key not in _servers:
            start_seconds = max(seconds, _SHORTEST_START)
            _servers[key] = Server(name, config, mask, start_seconds)
        return _servers[key]


class _Listing(NamedTuple):
    """A server's tools, and its version when they were listed."""

    version: int
    tools: list[types.Tool]


class Server:
    def __init__(
        self, name: str, config: ServerConfig, mask: Callable[[str], str], start_seconds: float
    ) -> None:
        self.version = 0  # It goes up when the server says that its tools have changed.
        self.refused: dict[str, str] = {}  # Why each tool that breaks the protocol is left out.
        self._listed = _Listing(version=0, tools=[])
        self.instructions = ""
        self._title = f"The MCP server {name}"
        self._command = config.command
        self._mask = mask
        self._transport = Transport(name, config, mask)
        self._start_seconds = start_seconds
        self._lock = threading.Lock()
        self._client: Client | None = None
        self._stop: Callable[[], object] = lambda: None
        atexit.register(lambda: self._stop())
        try:
            self._connected()
        except Unavailable as error:
            raise Outage(str(error)) from None

    def list_tools(self) -> tuple[int, list[types.Tool]]:
        """Return the tools, and the version that they are of."""
        if self._listed.version != self.version:
            with suppress(Exception):  # The next call to a tool reports what is wrong.
                client = self._connected()
                listing = submit(self._list_tools(client), "mcp")
                listing.result(self._start_seconds)
        return self._listed

    def call(
        self, tool: str, timeout: Callable[[], float], arguments: Arguments, *, retry: bool = True
    ) -> Result:
        """Call a tool. If the server has forgotten the session, connect again and retry once."""
        try:
            client = self._connected()
        except Unavailable as error:
            raise NotSent(str(error)) from None
        try:
            request = asyncio.wait_for(client.call_tool(tool, arguments), timeout())
            reply = result_of(submit(request, "mcp"))
            return to_result(reply)
        except TimeoutError as error:  # A slow server is kept, with its state.
            raise self._outage(error) from None
        except Exception as error:  # The SDK lets its transports' errors through.
            if self._is_servers_answer(error):
                text = getattr(error, "message", str(error))
                return Result(text, outcome="failed", message="tool_failed")
            with self._lock:
                if self._client is client:
                    self._client = None  # The next call connects again.
            if isinstance(error, SessionNotFoundError) and retry:  # The call was not carried out.
                return self.call(tool, timeout, arguments, retry=False)
            raise self._outage(error) from None

    def _is_servers_answer(self, error: Exception) -> bool:
        """Tell whether the server itself refused the call, so that the connection is sound."""
        status = self._transport.last_status or 200
        if status >= 401 or isinstance(error, SessionNotFoundError):
            return False
        if isinstance(error, MCPError):
            return type(error).__name__ != "ConnectionClosedError"
        return isinstance(error, ValueError)  # The result was malformed.

    def _connected(self) -> Client:
        """Return the client, and connect first if there is none."""
        with self._lock:
            while not self._client:
                self._stop()
                ready: Future[Client] = Future()
                ended: Future[None] = Future()
                serving = submit(self._serve(ready, ended), "mcp")
                self._stop = partial(_stop_serving, serving, ended)
                try:
                    self._client = ready.result(self._start_seconds)
                except (FileNotFoundError, PermissionError) as error:
                    cause = f"{error.filename or self._command}: {error.strerror}"
                    raise UsageError(f"{self._title} cannot start. {cause}.") from None
                except Exception as error:
                    self._stop()
                    if self._listed.tools or not self._transport.may_be_sse:
                        raise self._outage(error) from None
                    self._transport.uses_sse = True
            return self._client

    async def _serve(self, ready: Future[Client], ended: Future[None]) -> None:
        """Hold a connection open. The SDK wants it closed by the task that opened it."""
        try:
            async with AsyncExitStack() as stack:
                client = Client(
                    await self._transport.open(stack),
                    validate_tool_results=False,
                    message_handler=self._on_message,
                    middleware=[self._without_invalid_tools],
                )
                await stack.enter_async_context(client)
                self.instructions = client.instructions or ""
                await self._list_tools(client)
                changes = await _subscribe_to_changes(client, stack)
                ready.set_result(client)
                with suppress(SubscriptionLost):
                    while changes and await anext(changes, None):
                        self._note_a_change()
                await asyncio.Event().wait()
        except Exception as error:
            if not ready.done():
                ready.set_exception(error)
        finally:
            ended.set_result(None)

    async def _on_message(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._note_a_change()

    def _note_a_change(self) -> None:
        if self._listed.version == self.version:  # Warn once, until the list is read again.
            warn(
                f"{self._title} has changed its tools. A question, a batch or an experiment "
                "that has begun keeps the old list."
            )
        self.version += 1

    async def _without_invalid_tools(self, message: Any, send: Any) -> Any:
        """Take the invalid tools out of a list, since the SDK would refuse all of it for one."""
        reply = await send(message)
        if message.method != "tools/list" or not isinstance(reply.get("tools"), list):
            return reply
        valid = []
        for tool in reply["tools"]:
            page = reply | {"tools": [tool]}
            if cause := _fault_in(page, message.context.protocol_version):
                name = tool.get("name") if isinstance(tool, dict) else tool
                self.refused[str(name)] = cause
            else:
                valid.append(tool)
        return reply | {"tools": valid}

    async def _list_tools(self, client: Client) -> None:
        """Read every page of the server's tools into `_listed`."""
        version = self.version
        tools: dict[str, types.Tool] = {}
        self.refused = {}
        cursors: list[str | None] = [None]
        for cursor in cursors:  # The list grows as pages name their successors.
            try:
                page = await client.list_tools(cursor=cursor)
            except MCPError as error:
                # It offers only resources or prompts, or it meant "" as the end of its list.
                if error.code == types.METHOD_NOT_FOUND or cursor == "":
                    break
                raise
            tools |= {tool.name: tool for tool in page.tools}
            if page.next_cursor not in cursors and len(cursors) < MAX_PAGES:
                cursors.append(page.next_cursor)
        self._listed = _Listing(version, list(tools.values()))

    def _outage(self, error: Exception) -> Unavailable:
        """Word a failure, with the last HTTP status or line of the server's log."""
        status = self._transport.last_status
        log_line = self._transport.last_log_line
        if status in (401, 403):
            return Unavailable(
                f"{self._title} refused the login (HTTP {status}). "
                "Check the Authorization in its headers. OAuth is not supported."
            )
        if status and status >= 400:
            cause = f"HTTP {status}"
        elif isinstance(error, TimeoutError):
            cause = "no answer in time"
        else:
            cause = root_cause(error)
        message = f"{self._title} is down: {cause}."
        if log_line:
            message += f" It last said: {clip(log_line, 200)}"
        return Unavailable(self._mask(one_line(message)))


def _stop_serving(serving: Future[None], ended: Future[None]) -> None:
    """Cancel the task that holds a connection, and wait for it to close that."""
    serving.cancel()
    wait([ended], _STOP_SECONDS)


async def _subscribe_to_changes(client: Client, stack: AsyncExitStack) -> Any:
    """Return the stream of changes to the server's tools, or None if it offers none."""
    # Since 2026-07-28, a server tells of changes only those who ask.
    if getattr(client.server_capabilities.tools, "list_changed", False):
        with suppress(Exception):
            listening = client.listen(tools_list_changed=True)
            return await stack.enter_async_context(listening)
    return None


def _fault_in(page: dict[str, Any], version: str) -> str | None:
    """Say how the one tool on a page breaks the protocol, if it does."""
    try:
        validate_server_result("tools/list", version, page)
    except ValidationError as error:
        first = error.errors()[0]
        path = ".".join(str(key) for key in first["loc"][2:])  # It begins with "tools" and 0.
        return f"{path}: {first['msg']}."
    return None
