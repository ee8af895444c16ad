"""AndroidWorld: its own code sets up and scores each task, and the agent works the emulator as any Android phone."""

import contextlib
import re
import shutil
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from handeye.core.errors import DeviceError, SetupError
from handeye.core.protocols import Lease, Tool
from handeye.core.suites import Needs, Place, Provisions, Published, Suite
from handeye.core.trajectory import Task, Trajectory, Verdict
from handeye.devices.android import Android
from handeye.devices.android.adb import Adb
from handeye.suites.downloads import Pinned, fingerprint
from handeye.suites.isolated import Bridge, Isolated
from handeye.suites.machines import answer_of, dated, values_of
from handeye.suites.reported import reported

FILES = Pinned.of_github(
    "androidworld",
    "google-research/android_world",
    "d9c569f764b3a5629321858de03ff653d0f24056",
    "b082a392f41491660c76f2665f3239864ac1e7fae1bf0a3b1067fbc2b4c1bc64",
    *("android_world/*", "pyproject.toml", "setup.py", "README.md"),
)
# Its setup.py, which compiles its protocol buffers, needs a module that later setuptools lack.
INSTALLS = (("-r", "pyproject.toml", "setuptools<81", "matplotlib"), ("--no-build-isolation", "--no-deps", "."))
FIRST_SEED = 30  # its runner's default, which our seed 0 stands for
API_LEVEL = "33"
SNAPSHOTS = "/data/data/android_world/snapshots"  # of the apps' data, made by its one-time set-up


class Values(BaseModel):
    grpc_port: int = 0  # by default the console's port and 3000, as with 5554 and 8554
    console_port: int = 0  # by default the number in the serial


class AndroidWorld(Suite):
    def __init__(self, detail: str = "", provisions: Provisions = Provisions()) -> None:
        self.provisions = provisions
        self.isolated = _isolated(detail)
        self._tasks: dict[str, Any] = self.isolated.catalog()
        self.max_steps = max(entry["steps"] for entry in self._tasks.values())
        code = sorted((self.isolated.source / "android_world/task_evals").rglob("*"))
        written = (path for path in code if path.suffix in (".py", ".textproto") and "_pb2" not in path.name)
        self.version = f"tasks {fingerprint(written)}, adapter 1"

    @classmethod
    async def fetch(cls, detail: str) -> list[str]:
        return [await FILES.fetch(detail), await _isolated(detail).prepare()]

    def task_ids(self) -> Sequence[str]:
        return sorted(self._tasks)

    def needs(self, task: Task) -> Needs:
        return Needs(kind="androidworld")

    def steps_for(self, task: Task) -> int:
        return int(self._tasks[task.id]["steps"])

    def groups(self, task_id: str) -> dict[str, str]:
        entry = self._tasks[task_id]
        return {"app": ", ".join(sorted(entry["apps"])) or "none", "difficulty": entry["difficulty"]}

    def environment(self, task: Task, place: Place | None = None) -> "Session":
        assert place
        return Session(self, task, place)

    async def check(self, place: Place) -> None:
        _ports(place)
        try:
            with contextlib.closing(await Adb.connect(_serial(place))) as adb:
                level = (await adb.read("getprop ro.build.version.sdk")).text.strip()
                snapshots = await adb.read(f"ls {SNAPSHOTS} || su 0 ls {SNAPSHOTS}")
        except SetupError as error:
            raise DeviceError(str(error)) from None
        if level != API_LEVEL:
            raise DeviceError(f"AndroidWorld needs API level {API_LEVEL}, and {place.machine} has {level}.")
        if snapshots.status:
            raise DeviceError(f"{place.machine} lacks the apps. Run AndroidWorld once with --perform_emulator_setup.")

    def published(self, model: str) -> Published | None:
        return reported(
            "androidworld",
            model,
            {"seed": 0},
            "The authors ran a changed copy of AndroidWorld, which is in X-PLUG/MobileAgent.",
            "Actions go through handeye's Android device: typing presses no Enter, and apps are found by their labels.",
            "The screen is watched until it is still, where their agent sleeps.",
        )


class Emulator(Android):
    @property
    def tools(self) -> list[Tool]:
        return []  # the benchmark's agents cannot list or copy files


class Session:
    def __init__(self, suite: AndroidWorld, task: Task, place: Place) -> None:
        self._task, self._ports, self._aids = task, _ports(place), suite.provisions.aids
        # Reading elements would switch off the accessibility service through which some tasks are checked.
        self._phone = Emulator(_serial(place), elements=False, shell=suite.provisions.shell, disposable=True)
        self._bridge = Bridge(suite.isolated)
        self._is_set_up = False

    async def reset(self) -> Lease:
        seed, adb = FIRST_SEED + (self._task.seed or 0), shutil.which("adb") or "adb"
        start = await self._bridge.call("set_up", name=self._task.id, seed=seed, adb=adb, **self._ports)
        self._is_set_up = True
        instruction = dated(start["goal"], start["today"]) if self._aids else start["goal"]
        return Lease(self._task.model_copy(update={"instruction": instruction}), [self._phone])

    async def is_over(self) -> bool:
        return False

    async def evaluate(self, trajectory: Trajectory) -> Verdict:
        """As in its runner, a task counts only if the agent ended it, though with either status."""
        if trajectory.outcome not in ("done", "gave_up"):
            return Verdict(status="failed", score=0, reason="The agent did not end the task, as AndroidWorld requires.")
        score = await self._bridge.score(answer=answer_of(trajectory))
        if score <= 0.5:
            await self._phone.observe()  # some checks take a dead emulator for one on which nothing was done
        reason = f"AndroidWorld's check gave {score:g}."
        return Verdict(status="passed" if score > 0.5 else "failed", score=min(max(score, 0), 1), reason=reason)

    async def release(self) -> None:
        async with contextlib.aclosing(self._bridge):
            await self._phone.close()
            if self._is_set_up:
                await self._bridge.call("tear_down")


def _isolated(detail: str) -> Isolated:
    named = f"androidworld:{detail}" if detail else "androidworld"
    return Isolated(named, FILES.find(detail), "androidworld_side", INSTALLS)


def _serial(place: Place) -> str:
    if not (found := re.fullmatch(r"android:(.+)", place.device)):
        raise SetupError(f"The machine {place.machine} needs a device such as android:emulator-5554.")
    return found[1]


def _ports(place: Place) -> dict[str, int]:
    values, numbered = values_of(place, Values), re.fullmatch(r"emulator-(\d+)", _serial(place))
    if not (console := values.console_port or (numbered and int(numbered[1]))):
        raise SetupError(
            f"AndroidWorld needs an emulator. Give {place.machine} a device such as android:emulator-5554."
        )
    return {"console_port": console, "grpc_port": values.grpc_port or console + 3000}
