"""Connections to MCP servers. Whatever a server does, the run goes on, and the model is told."""

import asyncio
import base64
import contextlib
import hashlib
import logging
import os
import re
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import JsonValue

from handeye.core.errors import ActionFailed, SetupError
from handeye.core.frames import Frame
from handeye.core.hosts import is_this_machine
from handeye.core.protocols import Effect
from handeye.core.situation import ToolSpec
from handeye.core.wording import quoted, shortened
from handeye.tools.formats import picture
from handeye.tools.mcp.config import Server

MAX_LISTED = 1000  # tools, and pages of them
MAX_NAME = 64  # what chat APIs take
MAX_DESCRIPTION = 4000
LAST_WORDS = 600  # bytes of what a server wrote to standard error

# The SDK logs a traceback for each stray line that a server prints. What matters reaches us as an error.
logging.getLogger("mcp").addHandler(logging.NullHandler())


@contextlib.asynccontextmanager
async def open_servers(servers: Sequence[Server], variables: Mapping[str, str]) -> AsyncIterator[list["McpTool"]]:
    """Start all servers at once, and end them afterwards. Their processes also get `variables`."""
    connections = [Connection(server, variables) for server in servers]
    try:
        tools: dict[str, McpTool] = {}
        for connection in connections:
            for listed in await connection.tools():
                name = offered_name(connection.server.name, listed.name, tools)
                tools[name] = McpTool(_spec(name, listed, connection.server), listed.name, connection)
        yield list(tools.values())
    finally:
        await asyncio.gather(*(connection.close() for connection in connections))


def offered_name(server: str, tool: str, taken: Mapping[str, object]) -> str:
    """Always with the server's name, so that a grant cannot pass to another server's tool."""
    digest = hashlib.sha256(quoted([server, tool]).encode(errors="replace")).hexdigest()[:8]
    prefix = re.sub(r"[^A-Za-z0-9-]+", "_", server).strip("_")
    name = f"{prefix if prefix[:1].isalpha() else f'mcp{prefix}'}__{re.sub(r'[^A-Za-z0-9_-]', '_', tool)}"
    return f"{name[: MAX_NAME - 9]}_{digest}" if len(name) > MAX_NAME or name in taken else name


class Connection:
    """Lives in a task of its own, because the SDK cancels the task that opened a transport when that breaks."""

    def __init__(self, server: Server, variables: Mapping[str, str]) -> None:
        self.server = server
        self._variables = variables
        self._log: Any = tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace")  # noqa: SIM115 - see close
        self._client: Client | None = None
        self._listed: list[types.Tool] = []
        self._fault = self._status = ""
        self._started, self._closing = asyncio.Event(), asyncio.Event()
        self._deadline = asyncio.timeout(server.start_seconds)
        self._task = asyncio.create_task(self._hold())

    async def tools(self) -> list[types.Tool]:
        await self._started.wait()
        server = self.server
        if not self._client:
            raise SetupError(f'The MCP server "{server.name}" did not start: {self._fault}{self._last_words()}')
        listed = {tool.name: tool for tool in self._listed}
        for name in sorted(set(server.only or ()) - listed.keys()):
            raise SetupError(f'The MCP server "{server.name}" has no tool {name}. It has: {", ".join(listed)}')
        wanted = set(listed if server.only is None else server.only) - set(server.without)
        return [tool for name, tool in listed.items() if name in wanted]

    async def call(self, tool: str, arguments: dict[str, JsonValue]) -> types.CallToolResult:
        if not self._client:
            raise ActionFailed(f"Its server is no longer there, so nothing was done: {self._fault}")
        limit = asyncio.timeout(self.server.call_seconds)
        try:
            async with limit:
                return await self._client.call_tool(tool, arguments)
        except Exception as error:
            if limit.expired():
                cause = f"No result after {self.server.call_seconds:g} s. It may still take effect."
            elif isinstance(error, MCPError) and error.code == types.CONNECTION_CLOSED:
                self._client, self._fault = None, "the connection closed."
                cause = (
                    f"Its server stopped before it answered, so this may or may not have been done.{self._last_words()}"
                )
            else:
                cause = _cause(error) + self._status
            raise ActionFailed(cause) from None

    async def close(self) -> None:
        self._closing.set()
        if not self._started.is_set():
            self._task.cancel()
        await asyncio.wait([self._task])
        self._log.close()

    async def _hold(self) -> None:
        try:
            async with self._deadline, contextlib.AsyncExitStack() as stack:
                client = await stack.enter_async_context(Client(await self._transport(stack)))
                self._listed = await _all_tools(client)
                self._deadline.reschedule(None)
                self._client = client
                self._started.set()
                await self._closing.wait()
                self._deadline.reschedule(asyncio.get_running_loop().time() + 10)  # for saying goodbye
        except Exception as error:
            late = f"no answer within {self.server.start_seconds:g} s."
            self._fault = late if self._deadline.expired() else _cause(error) + self._status
        finally:
            self._client = None
            self._started.set()

    async def _transport(self, stack: contextlib.AsyncExitStack) -> Any:
        server = self.server
        if server.command:
            # Of this process's variables, the SDK passes on only a few, such as PATH and HOME.
            env = {**server.env, **self._variables}
            parameters = StdioServerParameters(command=server.command, args=list(server.args), env=env, cwd=server.cwd)
            return stdio_client(parameters, self._log)
        connect = partial(httpx2.AsyncClient, trust_env=not is_this_machine(server.url))
        if server.type == "sse" or (not server.type and httpx2.URL(server.url).path.endswith("/sse")):
            return sse_client(server.url, server.headers, sse_read_timeout=24 * 3600, httpx_client_factory=connect)
        http = connect(headers=server.headers, timeout=None, event_hooks={"response": [self._note_status]})
        return streamable_http_client(server.url, http_client=await stack.enter_async_context(http))

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK's errors leave it out."""
        if response.request.method == "POST":
            self._status = "" if response.is_success else f" (HTTP status {response.status_code})"

    def _last_words(self) -> str:
        cut = self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - LAST_WORDS))
        words = self._log.read().strip()
        return words and f"\nIt wrote: {'…' if cut else ''}{words}"


@dataclass(frozen=True)
class McpTool:
    spec: ToolSpec
    own_name: str
    connection: Connection

    async def run(self, arguments: dict[str, JsonValue], workspace: Path) -> Effect:
        result = await self.connection.call(self.own_name, arguments)
        parts = await asyncio.to_thread(list, map(_part, result.content))
        text = "\n".join(part if isinstance(part, str) else "[An image.]" for part in parts)
        if not text and result.structured_content is not None:
            text = quoted(result.structured_content)
        if result.is_error:
            raise ActionFailed(text or "The tool failed and did not say why.")
        return Effect(text, images=tuple(part for part in parts if isinstance(part, Frame)))


async def _all_tools(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(MAX_LISTED):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if len(tools) > MAX_LISTED:
            break
        if not (cursor := page.next_cursor):
            return tools
    raise ValueError(f"its list of tools has no end, or over {MAX_LISTED:,} entries.")


def _spec(name: str, tool: types.Tool, server: Server) -> ToolSpec:
    claims_read_only = bool(tool.annotations and tool.annotations.read_only_hint)
    return ToolSpec(
        name=name,
        description=shortened(tool.description or "", MAX_DESCRIPTION),
        parameters={"type": "object", "properties": {}} | tool.input_schema,
        read_only=claims_read_only and server.trust_read_only,
    )


def _part(content: types.ContentBlock) -> str | Frame:
    item = content.resource if isinstance(content, types.EmbeddedResource) else content
    if isinstance(item, types.TextContent | types.TextResourceContents):
        return item.text
    if isinstance(item, types.ResourceLink):
        return f"[A link to {item.name}: {item.uri}]"
    if not (item.mime_type or "").startswith("image/"):
        return f"[Content of type {item.mime_type}, which cannot be shown.]"
    try:
        return picture(base64.b64decode(item.blob if isinstance(item, types.BlobResourceContents) else item.data))
    except (ActionFailed, ValueError) as error:
        return f"[An image that cannot be shown. {error}]"


def _cause(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return _cause(error.exceptions[0])
    if isinstance(error, httpx2.HTTPStatusError):  # whose own words hold the address, and so perhaps a key
        return f"HTTP status {error.response.status_code}."
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {error.filename}"
    return str(error) or type(error).__name__
