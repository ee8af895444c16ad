"""What a worker needs in order to play a job's episodes, and stand-ins for what exists only in the coordinator."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from pydantic import JsonValue

from handeye.assembly.agent import Agent
from handeye.assembly.prompts import read_prompt
from handeye.core.base import listed
from handeye.core.errors import SetupError
from handeye.core.messages import Reply, Request
from handeye.core.protocols import Effect, Model
from handeye.core.situation import ToolSpec
from handeye.core.suites import Suite
from handeye.fleet.calls import Peer
from handeye.fleet.rollouts import Digest
from handeye.models.choose import runs_here
from handeye.models.providers import Provider
from handeye.tools.functions import Tool

SENT_ALONG = ("system_prompt", "apps", "tools", "answer_schema", "app_notes")  # settings that name files


@dataclass(frozen=True)
class Lineup:
    """A job as the coordinator has it."""

    name: str  # of the suite
    suite: Suite
    agent: Agent
    models: Mapping[str, Model]  # by role, those that exist only here, so that workers' calls of them are forwarded
    tools: Mapping[str, Tool]  # the same, by name
    digest: Digest | None


@dataclass(frozen=True)
class Job:
    suite: str
    fingerprint: str
    settings: dict[str, Any]
    recorded: dict[str, JsonValue]  # the settings as every run stores them
    folder: Path
    models: dict[str, tuple[str, bool]]  # by role, those that the coordinator has: the name, and whether it is local
    tools: tuple[ToolSpec, ...]  # the same
    files: dict[Path, dict[Path, bytes]]  # for nodes: what is at or under each path that a setting names
    digest: Digest | None

    @classmethod
    def of(cls, lineup: Lineup, *, on_ray: bool) -> Self:
        agent, tools = lineup.agent, lineup.tools.values()
        settings = dict(agent.settings)
        if on_ray and (needy := [tool.spec.name for tool in tools if tool.takes_workspace]):
            raise SetupError(f"The tool {needy[0]} takes the workspace, which is on another node. Give it as a file.")
        named = [path for key in SENT_ALONG for path in listed(settings[key]) if isinstance(path, Path)]
        files = {path: files_at(path) for path in named if on_ray and path.exists()}
        if on_ray and agent.settings.system_prompt:  # which may name a constant in a file
            settings["system_prompt"] = Path("system-prompt.txt")
            files[settings["system_prompt"]] = {Path(): read_prompt(agent.settings.system_prompt).encode()}
        return cls(
            suite=lineup.name,
            fingerprint=fingerprint(lineup.suite),
            settings=settings | {"runs_dir": agent.settings.runs_dir.resolve()},
            recorded=agent.conditions.settings,
            folder=Path.cwd(),
            models={role: (settings[role], runs_here(model)) for role, model in lineup.models.items()},
            tools=tuple(tool.spec for tool in tools),
            files=files,
            digest=lineup.digest,
        )

    def settings_in(self, scratch: Path) -> dict[str, Any]:
        """For a node, which may have none of the coordinator's files."""
        copies = {path: scratch / str(number) / path.name for number, path in enumerate(self.files)}
        for path, files in self.files.items():
            write_files(copies[path], files)

        def moved(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(moved, value))
            return copies.get(value, value) if isinstance(value, Path) else value

        own = {"runs_dir": scratch / "runs", "browser_path": None}
        return self.settings | {key: moved(self.settings[key]) for key in SENT_ALONG} | own


def fingerprint(suite: Suite) -> str:
    tasks = hashlib.sha256("\n".join(suite.task_ids()).encode()).hexdigest()[:8]
    return f"handeye {version('handeye')}; {suite.version}; tasks {tasks}"


def can_be_opened_again(model: Model, *, on_ray: bool) -> bool:
    """Only a server's client, and on a node only if that needs no key and does not mean this machine."""
    provider = getattr(model, "provider", None)
    if not isinstance(provider, Provider):
        return False
    return not on_ray or not (runs_here(model) or any(map(os.environ.get, provider.key_variables)))


def files_at(path: Path) -> dict[Path, bytes]:
    """By their paths from `path`. Links in a folder are left out: they could lead anywhere on the node."""
    found = [file for file in path.rglob("*") if file.is_file() and not file.is_symlink()] if path.is_dir() else [path]
    return {file.relative_to(path): file.read_bytes() for file in found}


def write_files(path: Path, files: Mapping[Path, bytes]) -> None:
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)


@dataclass
class ForwardedModel:
    coordinator: Peer
    role: str
    name: str
    is_local: bool

    async def complete(self, request: Request) -> Reply:
        reply: Reply = await self.coordinator.call("complete", self.role, request)
        return reply

    async def close(self) -> None:
        pass


class ForwardedTool(Tool):
    def __init__(self, coordinator: Peer, spec: ToolSpec) -> None:
        self._coordinator = coordinator
        self.spec = spec

    async def run(self, arguments: dict[str, JsonValue], workspace: Path) -> Effect:
        effect: Effect = await self._coordinator.call("use", self.spec.name, arguments, workspace)
        return effect
