"""OSWorld's tasks, set up and scored by its own code."""

import contextlib
import json
import tempfile
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from handeye.core.errors import DeviceError, SetupError, Unavailable
from handeye.core.protocols import Lease
from handeye.core.suites import Needs, Place, Provisions, Published, Suite
from handeye.core.trajectory import Task, Trajectory, Verdict
from handeye.suites.downloads import Pinned, fingerprint
from handeye.suites.isolated import Bridge, Isolated
from handeye.suites.machines import dated, values_of
from handeye.suites.osworld.desktop import Guest
from handeye.suites.osworld.tools import start_tools
from handeye.suites.remote import Server
from handeye.suites.reported import reported

FILES = Pinned.of_github(
    "osworld",
    "xlang-ai/OSWorld",
    "b138d348256078fa634fc3b73567a7337c793e6b",
    "",
    *("desktop_env/*", "evaluation_examples/*", "requirements.txt"),
)
TASK_LIST = "test_nogdrive.json"  # all but the eight that need a Google account


class Values(BaseModel):
    chromium_port: int = 9222
    vlc_port: int = 8080
    password: str = "password"  # of the machine's user, as in OSWorld's image
    rest_seconds: float = Field(5, ge=0)  # of stillness, after the set-up and before the scoring


class OsWorld(Suite):
    name = "osworld"
    has_tools = False
    max_steps = 50

    def __init__(self, detail: str = "", provisions: Provisions = Provisions()) -> None:
        self.provisions = provisions
        self.isolated = self._isolated(detail)
        self.problems: dict[str, str] = self.isolated.catalog()
        folder = self.isolated.source / "evaluation_examples"
        try:
            listed = json.loads((folder / TASK_LIST).read_bytes())
            paths = {f"{app}/{id}": folder / "examples" / app / f"{id}.json" for app in listed for id in listed[app]}
            self.tasks: dict[str, Any] = {name: json.loads(path.read_bytes()) for name, path in paths.items()}
        except (OSError, ValueError) as error:
            raise SetupError(f"OSWorld's tasks in {folder} cannot be read: {error}") from None
        scorer = sorted((self.isolated.source / "desktop_env").rglob("*.py"))
        self.version = f"tasks and scorer {fingerprint([*paths.values(), *scorer])}, adapter 1"

    @classmethod
    async def fetch(cls, detail: str) -> list[str]:
        return [await FILES.fetch(detail), await cls._isolated(detail).prepare()]

    def task_ids(self) -> Sequence[str]:
        return list(self.tasks)

    def needs(self, task: Task) -> Needs:
        return Needs(kind="osworld")

    def groups(self, task_id: str) -> dict[str, str]:
        feasible = "no" if self.tasks[task_id]["evaluator"]["func"] == "infeasible" else "yes"
        return {"app": task_id.partition("/")[0], "feasible": feasible}

    def environment(self, task: Task, place: Place | None = None) -> "Session":
        assert place
        return Session(self, task, place)

    async def check(self, place: Place) -> None:
        values_of(place, Values)
        async with contextlib.aclosing(Server(place)) as server:
            await Guest(server).size()

    def published(self, model: str) -> Published | None:
        differences = [
            "The step limit behind it is not stated. The authors' script has 15 unless told otherwise.",
            "Their commit of OSWorld is not stated, and its tasks and scorer keep changing.",
            "The screen is watched until it is still, where their runner sleeps.",
            "No proxy is set up for the tasks that ask for one.",
        ]
        if self.has_tools:
            differences += [
                "Tools are chosen once, by the task's apps; their runner chooses at each step, by the window in front.",
                "Tools' names are shortened, and windows are not maximised before each screenshot.",
            ]
        return reported(self.name, model, {}, *differences)

    @classmethod
    def _isolated(cls, detail: str) -> Isolated:
        named = f"{cls.name}:{detail}" if detail else cls.name
        return Isolated(named, FILES.find(detail), "osworld_side", [("-r", "requirements.txt")])


class OsWorldMcp(OsWorld):
    name = "osworld-mcp"
    has_tools = True


class Session:
    def __init__(self, suite: OsWorld, task: Task, place: Place) -> None:
        self._suite, self._task, self._values = suite, task, values_of(place, Values)
        self._guest = Guest(Server(place), shell=suite.provisions.shell)
        self._bridge = Bridge(suite.isolated)
        # Results are copied here under fixed names, where a shared folder would show one episode another's.
        self._cache = tempfile.TemporaryDirectory(prefix="osworld-", ignore_cleanup_errors=True)

    async def reset(self) -> Lease:
        suite, guest, values = self._suite, self._guest, self._values
        if problem := suite.problems.get(self._task.id):
            raise Unavailable(f"OSWorld's scorer cannot take this task: {problem}")
        if not await guest.call("claim"):
            raise DeviceError("The machine is as an earlier episode left it. Give it a `restore` command.")
        entry = suite.tasks[self._task.id]
        tools = await start_tools(guest, entry.get("related_apps", ())) if suite.has_tools else []
        await self._bridge.call(
            "set_up",
            task=entry,
            address=f"{guest.server.host}:{guest.server.port}:{values.chromium_port}:0:{values.vlc_port}",
            size=await guest.size(),
            password=values.password,
            cache=self._cache.name,
        )
        await guest.rest(values.rest_seconds)
        instruction = entry["instruction"]
        if suite.provisions.aids:
            instruction = dated(instruction, await guest.call("today"))
        return Lease(self._task.model_copy(update={"instruction": instruction}), [guest], tools=tools)

    async def is_over(self) -> bool:
        return False

    async def evaluate(self, trajectory: Trajectory) -> Verdict:
        await self._guest.rest(self._values.rest_seconds)
        score, problem = await self._bridge.score(gave_up=trajectory.outcome == "gave_up")
        if score < 1:
            await self._guest.size()  # the scorer takes a dead machine for one on which nothing was done
        reason = f"OSWorld's scorer gave {score:g}. {problem}".strip()
        return Verdict(status="passed" if score >= 1 else "failed", score=min(max(score, 0), 1), reason=reason)

    async def release(self) -> None:
        await self._bridge.aclose()
        await self._guest.close()
        self._cache.cleanup()
