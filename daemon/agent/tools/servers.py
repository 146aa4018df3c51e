"""Tools from an MCP server, which is started when it is first needed and kept until the daemon stops."""

import json
import re
import time
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from sideclaw.daemon.agent.tools.deadlines import awaited
from sideclaw.daemon.agent.tools.toolbox import Arguments, Tool, ToolResult
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.skills.cancellation import stopped_by_person
from sideclaw.models.chat import Caller

if TYPE_CHECKING:
    from anyio.from_thread import BlockingPortal
    from mcp import Client, types

MAX_TOOLS = 100
_START_SECONDS, _RETRY_SECONDS = 60.0, 60.0


@dataclass(frozen=True)
class ServerSpec:
    name: str
    target: str | Sequence[str]
    """A URL, or a program and its arguments."""
    env: Mapping[str, str] = field(default_factory=dict)
    folder: Path | None = None
    offered: Collection[str] | None = None
    """The names of the tools to offer. None offers all."""
    read_only: Collection[str] | None = None
    """The names of the tools that change nothing. None trusts the server's own annotations."""
    seconds: float = 60


@dataclass(frozen=True)
class _Session:
    portal: "BlockingPortal"
    client: "Client"
    tools: Sequence[Tool]


class ToolServer:
    def __init__(
        self, spec: ServerSpec, resolve: Callable[[str], str], log: Callable[[str], None], warn: Callable[[str], None]
    ) -> None:
        """`resolve` puts secrets into its environment. `log` is told of each call, and `warn` of a failed start."""
        self._spec, self._resolve, self._log, self._warn = spec, resolve, log, warn
        self._lock, self._running = Lock(), ExitStack()
        self._session: Future[_Session] | None = None
        self._retry_at = 0.0

    def tools(self, caller: Caller) -> Sequence[Tool]:
        """The server's tools.

        Empty while it cannot be started, so that requests which do not need it are not held up.
        """
        if time.monotonic() < self._retry_at:
            return ()
        try:
            return self._connected(caller).tools
        except DaemonError as error:
            if error.code is Code.CANCELLED:
                raise
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            self._warn(str(error))
            return ()

    def close(self) -> None:
        with self._lock:
            self._session = None
            self._running.close()

    def _connected(self, caller: Caller) -> _Session:
        from anyio.from_thread import start_blocking_portal

        with self._lock:
            if (session := self._session) is None:
                session = self._session = Future()
                portal = self._running.enter_context(start_blocking_portal())
                self._running.callback(portal.call, portal.stop, True)
                portal.start_task_soon(self._hold, portal, session)
        try:
            return awaited(session, _START_SECONDS, caller)
        except Exception as error:
            if caller.cancel.is_set():
                raise
            self.close()
            raise self._failed(f"cannot be started: {_cause(error)}. Check its entry in config.toml") from None

    async def _hold(self, portal: "BlockingPortal", session: Future[_Session]) -> None:
        from anyio import sleep_forever

        spec = self._spec
        try:
            async with self._client() as client:
                page = await client.list_tools()
                listed = list(page.tools)
                while page.next_cursor and page.tools and len(listed) < 10 * MAX_TOOLS:
                    listed += (page := await client.list_tools(cursor=page.next_cursor)).tools
                offered = (each for each in listed if spec.offered is None or each.name in spec.offered)
                tools = sorted(map(self._tool, offered), key=lambda tool: tool.name)[:MAX_TOOLS]
                session.set_result(_Session(portal, client, tools))
                await sleep_forever()
        except Exception as error:
            if not session.done():
                session.set_exception(error)

    @asynccontextmanager
    async def _client(self) -> AsyncIterator["Client"]:
        import httpx2
        from mcp import Client, StdioServerParameters
        from mcp.client.streamable_http import streamable_http_client

        from sideclaw.daemon.http import discreet_client

        spec, target = self._spec, self._spec.target
        if isinstance(target, str):
            http = await discreet_client(httpx2.URL(target))
            async with http, Client(streamable_http_client(target, http_client=http)) as client:
                yield client
        else:
            env = {name: self._resolve(value) for name, value in spec.env.items()}
            program = StdioServerParameters(command=target[0], args=list(target[1:]), env=env, cwd=spec.folder)
            async with Client(program) as client:
                yield client

    def _tool(self, listed: "types.Tool") -> Tool:
        spec, claim = self._spec, bool(listed.annotations and listed.annotations.read_only_hint)
        return Tool(
            f"{spec.name}.{re.sub(r'[^A-Za-z0-9_.-]', '_', listed.name)[:128]}",
            " ".join((listed.description or listed.name).split()),
            listed.input_schema,
            partial(self._call, listed.name),
            claim if spec.read_only is None else listed.name in spec.read_only,
        )

    def _call(self, name: str, arguments: Arguments, caller: Caller) -> ToolResult:
        """Call a tool once. It is never retried, since a call that got no answer may still have done its work."""
        from mcp import MCPError, types

        session = self._connected(caller)
        self._log(f"{self._spec.name}.{name} {json.dumps(dict(arguments), ensure_ascii=False)}")
        try:
            call = session.portal.start_task_soon(session.client.call_tool, name, dict(arguments))
            try:
                reply = awaited(call, self._spec.seconds, caller)
            finally:
                call.cancel()
        except Exception as error:
            if caller.cancel.is_set():
                raise stopped_by_person() from None
            if not isinstance(error, MCPError) or error.code == types.CONNECTION_CLOSED:
                self.close()
            raise self._failed(f"failed in `{name}`: {_cause(error)}. Check what it did before asking again") from None
        text = "\n".join(part.text for part in reply.content if isinstance(part, types.TextContent))
        if reply.is_error:
            raise self._failed(f"refused `{name}`: {text[:300]!r}. Check the arguments")
        structured = reply.structured_content
        return ToolResult(text or ("" if structured is None else json.dumps(structured, ensure_ascii=False)))

    def _failed(self, what: str) -> DaemonError:
        return DaemonError(Code.TOOL_FAILED, f"The MCP server {self._spec.name} {what}.")


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    words = "no answer in time" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
    return " ".join(words.split())[:300].rstrip(".")
