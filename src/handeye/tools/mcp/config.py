"""The `mcpServers` JSON that other programs share. Keys that only those programs know are passed over."""

import os
import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import AliasChoices, ConfigDict, Field, ValidationError, model_validator

from handeye.core.base import Frozen, explain
from handeye.core.errors import SetupError, missing_extra
from handeye.core.hosts import endpoint
from handeye.core.reading import TOO_DEEP, bounded, read_text

MAX_BYTES = 1_000_000  # JSON with comments is slow to read
_VARIABLE = re.compile(r"\$\{(?:env:)?([^{}]*?)(?::-([^{}]*))?\}")
_EXAMPLE = '{"mcpServers": {"time": {"command": "mcp-server-time"}}}'


class Server(Frozen):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    name: str
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "streamable_http", "sse"] | None = None
    command: str = ""
    args: tuple[str, ...] = Field((), repr=False)
    env: dict[str, str] = Field({}, repr=False)
    cwd: Path
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"), repr=False)
    headers: dict[str, str] = Field({}, repr=False)
    only: tuple[str, ...] | None = Field(None, validation_alias="includeTools")
    without: tuple[str, ...] = Field((), validation_alias=AliasChoices("excludeTools", "disabledTools"))
    trust_read_only: bool = Field(False, validation_alias="trustReadOnly")
    start_seconds: float = Field(60, gt=0, validation_alias="startSeconds")
    call_seconds: float = Field(120, gt=0, validation_alias="callSeconds")
    variables: dict[str, str] = Field({}, repr=False)  # what was filled in from the environment

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError('give either "command" or "url"')
        if self.url and not (self.url.startswith("http") and endpoint(self.url)):
            raise ValueError('"url" must start with http:// or https://')
        return self


def read_servers(path: Path) -> list[Server]:
    """The servers that are not disabled. Comments and trailing commas are fine."""
    try:
        import json5
    except ImportError:
        raise missing_extra("Using MCP servers", "mcp") from None
    try:
        table = bounded(json5.loads(read_text(path, limit=MAX_BYTES), allow_duplicate_keys=False), path)
    except RecursionError:
        raise SetupError(f"{path} {TOO_DEEP}.") from None
    except ValueError as error:
        raise SetupError(f"{path} is not valid JSON: {str(error).replace('<string>:', 'line ')}") from None
    match table:
        case {"mcpServers": dict(entries)} | {"servers": dict(entries)} | {"mcp": {"servers": dict(entries)}} if (
            entries
        ):
            pass
        case _:
            raise SetupError(f"{path} names no MCP server. Write it as {_EXAMPLE}")
    servers = []
    for name, entry in entries.items():
        try:
            if not isinstance(entry, dict):
                raise ValueError('write it as an object with "command" or "url"')
            if entry.get("disabled") is not True and entry.get("enabled") is not False:
                servers.append(_server(name, entry, path.absolute().parent))
        except ValueError as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            raise SetupError(f'The server "{name}" in {path} is wrong: {cause}') from None
    return servers


def _server(name: str, entry: dict[str, Any], folder: Path) -> Server:
    if "envFile" in entry:
        raise ValueError('"envFile" is not read. Name the variables under "env", as "${NAME}"')
    project = folder.parent if folder.name in (".vscode", ".cursor") else folder
    known = {**os.environ, "workspaceFolder": str(project), "userHome": str(Path.home())}
    used: dict[str, str] = {}

    def value_of(match: re.Match[str]) -> str:
        variable, default = match.groups()
        if variable.startswith("input:"):
            raise ValueError(f"{match[0]} is a question that an editor asks. Use a variable, as in ${{NAME}}")
        if variable not in known and default is None:
            raise ValueError(f"the variable {variable} is not set")
        used[variable] = known.get(variable) or default or ""
        return used[variable]

    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: filled(item) for key, item in value.items() if item is not None}
        if isinstance(value, list):
            return list(map(filled, value))
        return _VARIABLE.sub(value_of, value) if isinstance(value, str) else value

    server = Server.model_validate({"cwd": "."} | filled(entry) | {"name": name, "variables": used})
    command = os.path.expanduser(server.command)  # noqa: PTH111 - a bare name must stay one
    return server.model_copy(update={"command": command, "cwd": project / server.cwd.expanduser()})
