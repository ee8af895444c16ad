"""A process that plays many episodes at once for a coordinator, on this machine or on a node."""

import asyncio
import contextlib
import functools
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from handeye.agent.users import Nobody
from handeye.assembly.agent import Agent
from handeye.assembly.settings import forget_variables
from handeye.assembly.suites import open_suite
from handeye.core.errors import SetupError
from handeye.core.suites import Place, Suite
from handeye.core.trajectory import Task
from handeye.fleet.calls import Channel, Peer
from handeye.fleet.chores import do_chore
from handeye.fleet.job import ForwardedModel, ForwardedTool, Job, files_at, fingerprint
from handeye.fleet.rollouts import Rollout, roll_out


@dataclass(frozen=True)
class Played:
    rollout: Rollout  # without its trajectory
    run: str = ""  # the name of its folder
    files: dict[Path, bytes] | None = None  # what that holds, if the coordinator cannot see it


async def serve(channel: Channel) -> None:
    """Until the coordinator closes this worker, or is gone."""
    async with contextlib.AsyncExitStack() as cleanup:
        worker = _Worker(channel, cleanup)
        async with worker.coordinator:
            await worker.coordinator.lost.wait()


def raise_file_limit() -> None:
    """Each episode that waits for a server holds a connection, and the usual limit is 256 or 1,024."""
    if sys.platform == "win32":  # which has no such limit
        return
    with contextlib.suppress(ValueError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 24_576)), hard))


class _Worker:
    _agent: Agent
    _suite: Suite | None = None
    _job: Job

    def __init__(self, channel: Channel, cleanup: contextlib.AsyncExitStack) -> None:
        self._is_apart = not channel.shares_disk
        self._cleanup = cleanup
        methods: dict[str, Any] = {"open": self._open, "play": self._play, "chore": self._chore}
        methods |= {"take_on": self._take_on, "do": lambda unit: self._work(unit)}
        self.coordinator = Peer(channel, methods | {"close": cleanup.aclose, "ping": lambda: asyncio.sleep(0)})

    async def _open(self, job: Job | None) -> None:
        """Without a job, it only does chores."""
        if job is None:
            return
        raise_file_limit()
        self._job, settings = job, job.settings
        with contextlib.suppress(OSError):
            os.chdir(job.folder)
        if self._is_apart:
            scratch = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="handeye-"))
            settings = job.settings_in(Path(scratch))
            forget_variables("browser_path")  # a node has no say in the job
        models = {role: ForwardedModel(self.coordinator, role, *facts) for role, facts in job.models.items()}
        judge = models.pop("judge", None)
        tools = [*(ForwardedTool(self.coordinator, spec) for spec in job.tools), *settings["tools"]]
        options: dict[str, Any] = settings | models | {"tools": tools, "user": Nobody()}
        self._agent = agent = await self._cleanup.enter_async_context(Agent(**options))
        agent.conditions = replace(agent.conditions, settings=job.recorded)
        self._suite = open_suite(job.suite, agent.settings, judge, owner=self._cleanup)
        if (found := fingerprint(self._suite)) != job.fingerprint:
            raise SetupError(f"It has another suite ({found}) than this command ({job.fingerprint}).")

    async def _play(self, number: int, task: Task, place: Place | None, max_steps: int, seconds: float) -> Played:
        assert self._suite
        examine: Any = functools.partial(self.coordinator.call, "examine", number) if place else None
        rollout = await roll_out(
            self._agent, self._suite, task, place, max_steps=max_steps, lease_seconds=seconds, examine=examine
        )
        if not (run := rollout.trajectory):
            return Played(rollout)
        rollout = replace(rollout.digested(self._job.digest), trajectory=None)
        if not self._is_apart:
            return Played(rollout, run.path.name)
        files = files_at(run.path)
        shutil.rmtree(run.path, ignore_errors=True)
        return Played(rollout, run.path.name, files)

    async def _take_on(self, opener: Any) -> None:
        """For work other than episodes. `opener` gives a context manager, whose value does a unit of it."""
        self._work: Any = await self._cleanup.enter_async_context(opener())

    async def _chore(self, *arguments: Any) -> None:
        await do_chore(self._suite, *arguments)
