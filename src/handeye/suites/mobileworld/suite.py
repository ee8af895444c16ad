"""MobileWorld's tasks, set up and scored by the server in each of its containers."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from handeye.core.errors import DeviceError, SetupError, Unavailable, VerifierError
from handeye.core.protocols import Lease, Tool
from handeye.core.suites import Needs, Place, Provisions, Published, Suite
from handeye.core.trajectory import Task, Trajectory, Verdict
from handeye.suites.downloads import Pinned, fingerprint
from handeye.suites.machines import answer_of, values_of
from handeye.suites.mobileworld.catalog import Entry, read_catalog
from handeye.suites.mobileworld.phone import SERIAL, Phone, SimulatedUser, step
from handeye.suites.remote import Server
from handeye.suites.reported import reported
from handeye.tools.mcp.config import read_servers

DEFINITIONS = "src/mobile_world/tasks/definitions"
FILES = Pinned.of_github(
    "mobileworld",
    "Tongyi-MAI/MobileWorld",
    "6a4dec2d1b81eae143438096f51df27a42d34faf",
    "8593d796dce7b10f9a581043ce6247b385ce06f710b22f45915c571b70a3d7f6",
    f"{DEFINITIONS}/*.py",
)
PASS_ABOVE = 0.99


class Values(BaseModel):
    mcp: Path | None = None  # a file of MCP servers, as for --mcp


class MobileWorld(Suite):
    name = "mobileworld"
    kinds: tuple[str, ...] = ("gui", "user", "tools")
    max_steps = 50

    def __init__(self, detail: str = "", provisions: Provisions = Provisions()) -> None:
        files = sorted((folder := FILES.find(detail) / DEFINITIONS).rglob("*.py"))
        self._entries = {name: entry for name, entry in read_catalog(files).items() if entry.kind in self.kinds}
        if not self._entries:
            raise SetupError(f"There are no tasks in {folder}.")
        self.version = f"tasks {fingerprint(files)}, adapter 1"

    @classmethod
    async def fetch(cls, detail: str) -> list[str]:
        return [await FILES.fetch(detail)]

    def task_ids(self) -> Sequence[str]:
        return sorted(self._entries)

    def needs(self, task: Task) -> Needs:
        return Needs(kind="mobileworld")

    def groups(self, task_id: str) -> dict[str, str]:
        return {"kind": self._entries[task_id].kind, "category": self._entries[task_id].category}

    def environment(self, task: Task, place: Place | None = None) -> "Session":
        assert place
        return Session(task, self._entries[task.id], place)

    async def check(self, place: Place) -> None:
        async with contextlib.aclosing(Server(place)) as server:
            await server.ask("POST", "/init", json={"device": SERIAL})  # not /health, which may restart the emulator
            known = {task["name"] for task in await server.ask("GET", "/task/list")}
        if missing := sorted(self._entries.keys() - known):
            raise DeviceError(
                f"{place.machine} runs another version of MobileWorld, without {len(missing)} of the tasks, such as "
                f"{missing[0]}. Name a copy of that version, as in {self.name}:FOLDER."
            )

    def published(self, model: str) -> Published | None:
        return reported(
            self.name,
            model,
            {"temperature": 0, "top_p": 1, "reply_tokens": 2048, "max_images": 1, "max_steps": 50},
            "The settings are the defaults of MobileWorld's agent and scripts; the authors do not state theirs.",
            "The simulated user's model and the tools' servers are yours, and the tools have other names.",
            "The screen is watched until it is still, where MobileWorld's runner sleeps.",
        )


class MobileWorldGui(MobileWorld):
    name = "mobileworld-gui"
    kinds = ("gui",)


class Session:
    def __init__(self, task: Task, entry: Entry, place: Place) -> None:
        self._task, self._entry, self._place = task, entry, place
        self._server = Server(place)
        self._subject = {"task_name": task.id, "req_device": SERIAL}
        self._cleanup = contextlib.AsyncExitStack()
        self._cleanup.push_async_callback(self._server.aclose)

    async def reset(self) -> Lease:
        server, tools = self._server, await self._tools() if self._entry.servers else []
        goal = await server.ask("GET", "/task/goal", params={"task_name": self._task.id})
        await server.ask("POST", "/task/init", json=self._subject)
        self._cleanup.push_async_callback(server.ask, "POST", "/task/tear_down", json=self._subject)
        return Lease(self._task.model_copy(update={"instruction": goal}), [Phone(server)], SimulatedUser(server), tools)

    async def is_over(self) -> bool:
        return False

    async def evaluate(self, trajectory: Trajectory) -> Verdict:
        if answer := answer_of(trajectory):
            await step(self._server, "answer", text=answer)
        result = await self._server.ask("GET", "/task/eval", json=self._subject, fault=VerifierError)
        score = float(result["score"] or 0)
        reason = f"MobileWorld's check gave {score:g}. {result.get('reason') or ''}".strip()
        return Verdict(status="passed" if score > PASS_ABOVE else "failed", score=min(max(score, 0), 1), reason=reason)

    async def release(self) -> None:
        await self._cleanup.aclose()

    async def _tools(self) -> list[Tool]:
        from handeye.tools.mcp.client import open_servers

        servers = []
        if path := values_of(self._place, Values).mcp:
            servers = read_servers(path.expanduser())
        servers = [server for server in servers if server.name.lower() in self._entry.servers]
        if missing := self._entry.servers - {server.name.lower() for server in servers}:
            raise Unavailable(
                f"It needs the MCP server {min(missing)}, in a file that the machine's `mcp` value names."
            )
        try:
            tools = await self._cleanup.enter_async_context(open_servers(servers, {}))
        except SetupError as error:
            raise DeviceError(str(error)) from None
        return [replace(tool, spec=tool.spec.model_copy(update={"disposable": True})) for tool in tools]
