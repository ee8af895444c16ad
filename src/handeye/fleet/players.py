"""Where an attempt is played: in this process, in workers on this machine, or on a Ray cluster."""

import asyncio
import contextlib
import functools
import itertools
import logging
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from handeye.core.errors import DeviceError, SetupError
from handeye.core.files import make_private_folder
from handeye.core.messages import Reply, Request
from handeye.core.protocols import Effect
from handeye.core.suites import Place
from handeye.core.trajectory import Task
from handeye.fleet import processes
from handeye.fleet.calls import Lost, Methods, Peer
from handeye.fleet.chores import Chore, do_chore
from handeye.fleet.cluster import Cluster
from handeye.fleet.crew import Crew
from handeye.fleet.inventory import Machine
from handeye.fleet.job import Job, Lineup, write_files
from handeye.fleet.leases import Offer
from handeye.fleet.rollouts import Rollout, roll_out
from handeye.fleet.worker import Played
from handeye.runs.events import IMAGES_FOLDER
from handeye.runs.reader import load_run

# Left to itself, a job starts in this process, and gets workers once it has shown that it is worth their start.
CROWD = 32  # episodes at once
BUSY_SECONDS = 4  # of processor time,
BUSY_SHARE = 0.2  # spent at this share of a core or more

log = logging.getLogger(__name__)

Examine = Callable[[Offer], Awaitable[str]]


class Players:
    def __init__(self, lineup: Lineup, *, parallel: int, workers: int | None, cluster: Cluster | None) -> None:
        self._lineup = lineup
        self._parallel, self._workers = parallel, workers
        self._cluster = cluster
        self._crew: Crew | None = None
        self._joining = asyncio.Lock()
        self._numbers = itertools.count()
        self._examiners: dict[int, Callable[[], Awaitable[str]]] = {}
        self._playing_here = 0
        self._measured_from: tuple[float, float] | None = None

    async def close(self) -> None:
        try:
            if self._crew:
                await self._crew.close()
        finally:
            if self._cluster:
                await self._cluster.close()

    async def play(self, task: Task, max_steps: int, offer: Offer | None, examine: Examine | None) -> Rollout:
        """Raises `Lost` if the worker dies, and `DeviceError` if the machine's node has none."""
        agent, suite, digest = self._lineup.agent, self._lineup.suite, self._lineup.digest
        place, seconds = (offer.place, offer.machine.lease_seconds) if offer else (None, math.inf)
        examiner = functools.partial(examine, offer) if offer and examine else None
        async with contextlib.AsyncExitStack() as cleanup:
            if offer and self._is_on_a_node(offer.machine):
                peer = await self._worker_of(offer.machine)
            elif crew := await self._crew_if_due():
                peer = await cleanup.enter_async_context(crew.any((task.id, task.seed)))
            else:
                self._playing_here += 1
                try:
                    rollout = await roll_out(
                        agent, suite, task, place, max_steps=max_steps, lease_seconds=seconds, examine=examiner
                    )
                finally:
                    self._playing_here -= 1
                return rollout.digested(digest)
            number = next(self._numbers)
            if examiner:
                self._examiners[number] = examiner
                cleanup.callback(self._examiners.pop, number)
            played: Played = await peer.call("play", number, task, place, max_steps, seconds)
        path = agent.settings.runs_dir / played.run
        if played.files:
            _receive(path, played.files)
        return replace(played.rollout, trajectory=load_run(path)) if played.run and not digest else played.rollout

    async def do_chore(self, machine: Machine, chore: Chore, place: Place, name: str) -> None:
        if self._is_on_a_node(machine):
            return await chore_on_node(await self._open_crew(), machine, chore, place, name)
        return await do_chore(self._lineup.suite, machine, chore, place, name)

    def _is_on_a_node(self, machine: Machine) -> bool:
        return bool(self._cluster and machine.resource)

    async def _worker_of(self, machine: Machine) -> Peer:
        return await (await self._open_crew()).holding(machine.resource)

    async def _open_crew(self) -> Crew:
        async with self._joining:
            if not self._crew:
                job = Job.of(self._lineup, on_ray=bool(self._cluster))
                if self._cluster:
                    await self._cluster.connect()
                methods: Methods = {"complete": self._complete, "use": self._use, "examine": self._examine}
                self._crew = Crew(self._cluster.launch if self._cluster else processes.launch, job, methods)
        return self._crew

    async def _crew_if_due(self) -> Crew | None:
        is_asked_for = bool(self._cluster or self._workers)
        if self._workers == 0 or not (is_asked_for or self._crew or self._is_worth_workers()):
            return None
        crew = self._crew or await self._open_crew()
        if not crew.is_hired:
            room = self._cluster.cores() if self._cluster else processes.room_for_workers()
            crew.hire(max(min(self._workers or room, self._parallel), 1), self._parallel)
        if is_asked_for:
            return crew
        if self._playing_here >= CROWD:
            with contextlib.suppress(SetupError):
                await crew.ready()
        if crew.trouble and self._workers is None:  # as with tasks that only the caller's own script defines
            log.info("All episodes run in this process, since a worker could not start. %s", crew.trouble)
            self._workers = 0
        return crew if crew.is_ready else None

    def _is_worth_workers(self) -> bool:
        now = time.thread_time(), time.monotonic()
        self._measured_from = self._measured_from or now
        spent, passed = (value - start for value, start in zip(now, self._measured_from, strict=True))
        if spent > BUSY_SECONDS:
            self._measured_from = now
        is_big = self._playing_here >= CROWD or spent > max(BUSY_SECONDS, BUSY_SHARE * passed)
        return is_big and min(self._parallel, processes.room_for_workers()) > 1

    async def _complete(self, role: str, request: Request) -> Reply:
        return await self._lineup.models[role].complete(request)

    async def _use(self, name: str, arguments: dict[str, JsonValue], workspace: Path) -> Effect:
        return await self._lineup.tools[name].run(arguments, workspace)

    async def _examine(self, number: int) -> str:
        return await self._examiners[number]()


async def chore_on_node(crew: Crew, machine: Machine, chore: Chore, place: Place, name: str) -> None:
    try:
        await (await crew.holding(machine.resource)).call("chore", machine, chore, place, name)
    except Lost as error:
        raise DeviceError(str(error)) from None


def _receive(path: Path, files: Mapping[Path, bytes]) -> None:
    """A run from a node gets its name only once it is whole."""
    make_private_folder(draft := path.with_name(f".{path.name}"))
    for folder in (IMAGES_FOLDER, "workspace"):
        (draft / folder).mkdir()
    write_files(draft, files)
    draft.rename(path)
