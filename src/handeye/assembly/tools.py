"""The tools that settings ask for: workspace files, search and read, and those of MCP servers."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from importlib.util import find_spec

from handeye.agent.secrets import Vault
from handeye.assembly.settings import Settings
from handeye.core.errors import SetupError, missing_extra
from handeye.core.hosts import endpoint
from handeye.core.protocols import Lease, Tool
from handeye.devices import reaper
from handeye.devices.environment import child_environment, is_sensitive
from handeye.tools.mcp.config import Server, read_servers
from handeye.tools.web.providers import SERPER_KEY_VARIABLE, open_provider
from handeye.tools.web.reach import Reach

TOOL_KEY_VARIABLES = (SERPER_KEY_VARIABLE,)


class Toolbox:
    """Settings are checked here and now. Servers live for one run."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._provider = open_provider(settings.search) if settings.search else None
        if self._provider and not (find_spec("markdownify") and find_spec("ddgs")):
            raise missing_extra("Searching", "search")
        self._servers = [server for path in settings.mcp for server in read_servers(path)]
        if self._servers and not find_spec("mcp"):
            raise missing_extra("Using MCP servers", "mcp")
        names = [server.name for server in self._servers]
        for name in (name for name in names if names.count(name) > 1):
            raise SetupError(f"Two MCP servers are named {name}.")

    @property
    def keys(self) -> list[str]:
        """What the servers are given that must stay out of prompts and records."""
        return [key for server in self._servers for key in _keys_of(server)]

    @contextlib.asynccontextmanager
    async def open(self, lease: Lease, own: Sequence[Tool], vault: Vault) -> AsyncIterator[list[Tool]]:
        """`own` and all the others. One of `own` takes the place of a file tool with its name."""
        taken = {tool.spec.name for tool in own}
        tools = [*own, *(tool for tool in self._file_tools(lease) if tool.spec.name not in taken)]
        if self._provider:
            from handeye.tools.web.research import Research

            tools += Research(self._provider, reach_of(self._settings)).tools
        async with contextlib.AsyncExitStack() as cleanup:
            if self._servers:
                from handeye.tools.mcp.client import open_servers

                mark = cleanup.enter_context(reaper.watching(child_environment()))
                try:
                    tools += await cleanup.enter_async_context(open_servers(self._servers, {reaper.MARK: mark}))
                except SetupError as error:
                    raise SetupError(vault.scrub(str(error))) from None
            yield tools

    def _file_tools(self, lease: Lease) -> Sequence[Tool]:
        wanted = self._settings.file_tools
        if wanted is None:
            wanted = bool(lease.task.attachments) or any(device.info.kind == "none" for device in lease.devices)
        if not wanted:
            return ()
        from handeye.tools.workspace import file_tools

        return file_tools()


def reach_of(settings: Settings) -> Reach:
    """A wildcard names no host: whoever owns a subdomain decides where it points."""
    named = [rule for rule in settings.allow_host if "*" not in rule]
    for host, port in filter(None, (endpoint(url or "") for url in (settings.start, settings.search))):
        named.append(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    return Reach(allowed=settings.allow_host, private=(*settings.private_host, *named))


def _keys_of(server: Server) -> list[str]:
    given = [*server.variables.items(), *server.env.items(), *server.headers.items()]
    return [
        value.removeprefix("Bearer ").strip()
        for name, value in given
        if is_sensitive(name.replace("-", "_")) or name.lower() == "authorization"
    ]
