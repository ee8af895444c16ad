"""What evaluation, data collection and RL ask for rollouts."""

import asyncio
import contextlib
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from handeye.agent.users import Nobody
from handeye.assembly.agent import Agent
from handeye.assembly.suites import open_judge, open_suite
from handeye.core.base import listed
from handeye.core.errors import DeviceError, SetupError, Unavailable
from handeye.core.protocols import Model
from handeye.core.suites import Suite
from handeye.core.trajectory import Task, Verdict
from handeye.fleet.calls import Lost
from handeye.fleet.cluster import Cluster
from handeye.fleet.inventory import machines_of
from handeye.fleet.job import Lineup, can_be_opened_again
from handeye.fleet.keeper import Fault, Keeper
from handeye.fleet.leases import NothingHealthy, Offer
from handeye.fleet.players import Players
from handeye.fleet.rollouts import Digest, Rollout, each_at_once, spoiled
from handeye.fleet.worker import raise_file_limit
from handeye.tools.functions import Tool

MAX_PARALLEL = 10_000
MAX_WORKERS = 2_000
ATTEMPTS = 3  # that the environment may spoil
LOST_WORKERS = 6  # that one episode may outlive; it has the last half of its tries apart from other such episodes


class Fleet:
    """`settings` are the keywords of `Agent`, and `judge` may be a `Model`. Nothing starts before the first rollout.

    With `workers=0` all episodes run in this process. By default they do until the job proves large.
    A `digest` is a module's function. It gets each run where that was played, and its value replaces the trajectory.
    """

    def __init__(
        self,
        suite: str | Suite,
        settings: Mapping[str, Any],
        *,
        model: str | Model | None = None,
        tools: Sequence[Callable[..., Any] | str | Path] | None = None,
        parallel: int = 4,
        workers: int | None = None,
        ray: str | None = None,
        inventory: str | Path | None = None,
        one_of: int = 1,  # fleets that share the cluster's cores
        digest: Digest | None = None,
    ) -> None:
        if not 0 < parallel <= MAX_PARALLEL:
            raise SetupError(f"--parallel takes 1 to {MAX_PARALLEL:,}.")
        if workers is not None and not bool(ray) <= workers <= MAX_WORKERS:
            raise SetupError(f"--workers takes {bool(ray):d} to {MAX_WORKERS:,}.")
        options = {name: value for name, value in settings.items() if value is not None}
        options |= {name: value for name, value in {"model": model, "tools": tools}.items() if value is not None}
        if bound := _bound_to_this_process(suite, options):
            if workers or ray:
                raise SetupError(f"{bound}, given as an object, cannot go with workers or Ray.")
            workers = 0
        given = {name for name, value in options.items() if not isinstance(value, str)}
        judge: Model | None = options["judge"] if "judge" in given else None

        self._cleanup = contextlib.AsyncExitStack()
        self.agent = Agent(**{"user": Nobody(), **options, **({"judge": judge.name} if judge else {})})
        self._cleanup.push_async_callback(self.agent.close)
        self.settings = self.agent.settings
        if not judge and self.settings.judge:
            judge = open_judge(self.settings)
            self._cleanup.push_async_callback(judge.close)
        name = suite if isinstance(suite, str) else ""
        self.suite = open_suite(suite, self.settings, judge, owner=self._cleanup) if isinstance(suite, str) else suite
        self.machines = machines_of(inventory, self.suite)
        self.parallel = parallel

        models = {
            role: each
            for role, each in (self.agent.models | ({"judge": judge} if judge else {})).items()
            if role in given or not can_be_opened_again(each, on_ray=bool(ray))
        }
        functions = [each if isinstance(each, Tool) else Tool(each) for each in _functions(options.get("tools"))]
        lineup = Lineup(name, self.suite, self.agent, models, {each.spec.name: each for each in functions}, digest)
        cluster = Cluster(ray, one_of) if ray else None
        self._players = Players(lineup, parallel=parallel, workers=workers, cluster=cluster)
        self._cleanup.push_async_callback(self._players.close)
        self._room = asyncio.Semaphore(parallel)
        self._suspects = asyncio.Lock()
        raise_file_limit()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._cleanup.aclose()

    @functools.cached_property
    def keeper(self) -> Keeper:
        keeper = Keeper(self.machines, self._players.do_chore)
        self._cleanup.push_async_callback(keeper.close)
        return keeper

    def steps_for(self, task: Task) -> int:
        is_given = "max_steps" in self.settings.model_fields_set
        return self.settings.max_steps if is_given else self.suite.steps_for(task)

    async def roll_out(self, task: Task) -> Rollout:
        """Exactly one result, however many attempts it takes. Any number of calls may wait; `parallel` of them run."""
        faults: list[Fault] = []
        losses = 0
        async with self._room:
            while True:
                # One episode that kills its worker must not use up the tries of those beside it.
                async with self._suspects if losses >= LOST_WORKERS // 2 else contextlib.nullcontext():
                    try:
                        rollout, offer = await self._attempt(task, faults)
                        is_spoiled = rollout.verdict.status == "env_error" and not rollout.verdict.unchecked
                        is_final = not is_spoiled or len(faults) - losses + 1 >= ATTEMPTS
                    except Lost as error:
                        losses += 1
                        rollout, offer, is_final = Rollout(task, spoiled(error)), None, losses >= LOST_WORKERS
                    except NothingHealthy as error:
                        rollout, offer, is_final = Rollout(task, spoiled(error)), None, True
                if is_final:
                    return replace(rollout, faults=tuple(fault.reason for fault in faults))
                faults.append(Fault(rollout.verdict.reason, offer.parts if offer else ()))

    async def roll_out_all(self, tasks: Iterable[Task], on_done: Callable[[Rollout], None]) -> None:
        """Takes tasks only as there is room for them, and keeps no result."""

        async def one(task: Task) -> None:
            on_done(await self.roll_out(task))

        await each_at_once(one, tasks, self.parallel)

    async def _attempt(self, task: Task, faults: Sequence[Fault]) -> tuple[Rollout, Offer | None]:
        if not (needs := self.suite.needs(task)):
            return await self._players.play(task, self.steps_for(task), None, None), None
        keeper = self.keeper
        try:
            async with keeper.lease(needs, task.id, faults) as offer:
                try:
                    rollout = await self._players.play(task, self.steps_for(task), offer, keeper.examine)
                except DeviceError as error:
                    rollout = Rollout(task, spoiled(await keeper.examine(offer) or error))
                if rollout.verdict.status == "env_error":
                    keeper.health.went_wrong(offer.parts, rollout.verdict.reason)
                elif rollout.verdict.status != "unavailable":
                    keeper.learn(offer, faults)
                return replace(rollout, machine=offer.machine.name), offer
        except Unavailable as error:
            return Rollout(task, Verdict(status="unavailable", score=0, reason=str(error))), None


def _functions(given: Any) -> list[Callable[..., Any]]:
    return [each for each in listed(given or ()) if callable(each)]


def _bound_to_this_process(suite: str | Suite, options: Mapping[str, Any]) -> str:
    """An option that deals in an episode's own live objects."""
    is_given = {
        "suite": not isinstance(suite, str),
        "check": _functions(options.get("check")),
        **{name: options.get(name) for name in ("gate", "on_event", "steer", "models_of")},
        "user": not isinstance(options.get("user", Nobody()), Nobody),
    }
    return next((name for name, value in is_given.items() if value), "")
