"""One attempt at a task, from its reset to its release, whatever its devices are."""

import asyncio
import contextlib
import logging
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from handeye.agent.episode import Episode
from handeye.assembly.agent import Agent
from handeye.core.errors import DeviceError, HandeyeError, ModelUnavailable, SetupError, Unavailable, VerifierError
from handeye.core.files import is_disk_full
from handeye.core.protocols import Environment, Lease
from handeye.core.suites import Place, Suite
from handeye.core.trajectory import Task, Trajectory, Verdict
from handeye.fleet.blame import own_doing
from handeye.runs import events

CHECKS = 3  # of one episode, while its verifier breaks
RECHECK_SECONDS = 1

log = logging.getLogger(__name__)

T = TypeVar("T")
Digest = Callable[[Trajectory], Any]


@dataclass(frozen=True)
class Rollout:
    task: Task  # as it was asked for
    verdict: Verdict
    trajectory: Trajectory | None = None  # None if the environment never started
    machine: str = ""  # if one was leased
    faults: tuple[str, ...] = ()  # what spoiled the attempts before this one
    groups: Mapping[str, str] = field(default_factory=dict)  # the lease's
    digest: Any = None  # in place of the trajectory, if the fleet was asked for one

    def digested(self, digest: Digest | None) -> "Rollout":
        return replace(self, trajectory=None, digest=digest(self.trajectory)) if digest and self.trajectory else self


async def roll_out(
    agent: Agent,
    suite: Suite,
    task: Task,
    place: Place | None = None,
    *,
    max_steps: int | None = None,
    lease_seconds: float = math.inf,
    examine: Callable[[], Awaitable[str]] | None = None,
) -> Rollout:
    """`examine` says what is wrong with the place, if anything is.

    Raises `ModelUnavailable`: a model that cannot be reached has no score, in this or any other episode. Nor is
    a full disk the environment's fault: its `OSError` is raised.
    """
    environment, lease, run, watch = None, None, None, _Watch(lease_seconds)

    async def is_over() -> bool:
        await asyncio.sleep(0)  # an episode that never waits must not hold up the others, or a Stop
        assert environment
        watch.renew()
        is_over = await environment.is_over()
        watch.pause()  # for the model
        return is_over

    try:
        try:
            async with watch.running():
                environment = suite.environment(task, place)
                lease = await environment.reset()
                episode = await agent.play(lease, is_over, max_steps, watch.follow)
                if isinstance(episode.error, ModelUnavailable):
                    raise episode.error
                run = episode.trajectory()
                if run.outcome in ("device_error", "internal_error"):
                    verdict = spoiled(run.message)
                else:
                    verdict = await _checked(environment, lease, run, watch.renew)
        except Unavailable as error:
            verdict = Verdict(status="env_error" if lease else "unavailable", score=0, reason=str(error))
        except ModelUnavailable:
            raise
        except SetupError as error:
            if not (examine and await examine()):  # a phone that was unplugged looks like one that was never there
                raise
            verdict = spoiled(error)
        except HandeyeError as error:
            verdict = spoiled(error)
        except Exception as error:
            if is_disk_full(error):
                raise
            log.exception("An unexpected error spoiled an episode of %s", task.id)
            verdict = spoiled(f"{type(error).__name__}: {error}")
        run = run or (watch.episode.trajectory() if watch.episode else None)
        # A site that is down raises nothing: the agent just fails on its error page.
        trouble = await examine() if examine and verdict.status in ("failed", "env_error") else ""
        if trouble and (verdict.status == "failed" or verdict.unchecked):
            verdict = spoiled(trouble)
        if not (lease and run and watch.episode):
            return Rollout(task, agent.conditions.vault.scrub(verdict))
        if verdict.status == "env_error" and (deed := own_doing(run, lease.devices)):
            verdict = Verdict(status="failed", score=0, reason=f"After the agent's own {deed}: {verdict.reason}")
        watch.episode.judge(verdict := agent.conditions.vault.scrub(verdict))
        return Rollout(task, verdict, run.model_copy(update={"verdict": verdict}), groups=lease.groups or {})
    finally:
        try:
            async with watch.running():
                if environment:
                    await environment.release()
        except Exception as error:  # the verdict stands, and the other episodes go on
            log.warning("The environment of %s was not released: %s", task.id, error)


async def _checked(environment: Environment, lease: Lease, run: Trajectory, renew: Callable[[], None]) -> Verdict:
    """A verifier that breaks gets further tries at the same run, since a new one would be the agent's second chance."""
    for tries in range(CHECKS):
        await asyncio.sleep(tries * RECHECK_SECONDS)
        renew()
        try:
            return await environment.evaluate(run)
        except VerifierError as error:
            cause = str(error)
        except Exception as error:
            if isinstance(error, HandeyeError) or is_disk_full(error):
                raise
            log.exception("An unexpected error broke the verifier of %s", run.task.id)
            cause = f"{type(error).__name__}: {error}"
            break
    for device in lease.devices:
        await device.observe()  # if it has died, that is the cause
    return spoiled(cause, unchecked=True)


def spoiled(cause: object, *, unchecked: bool = False) -> Verdict:
    return Verdict(status="env_error", score=0, reason=str(cause), unchecked=unchecked)


async def each_at_once(work_on: Callable[[T], Awaitable[None]], tasks: Iterable[T], parallel: int) -> None:
    """A long task holds up only itself."""
    waiting = iter(tasks)

    async def work() -> None:
        for task in waiting:
            await work_on(task)

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(parallel):
                workers.create_task(work())
                await asyncio.sleep(0)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


class _Watch:
    """Ends a lease whose machine has gone silent. Each sign of life renews it."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._clock: asyncio.Timeout | None = None
        self.episode: Episode | None = None

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(None) as clock:
                self._clock = clock
                self.renew()
                yield
        except TimeoutError:
            if not clock.expired():
                raise
            raise DeviceError(f"The lease expired: the machine was silent for {self._seconds:g} s.") from None
        finally:
            self._clock = None

    def follow(self, episode: Episode) -> None:
        self.episode, listener = episode, episode.conditions.listener

        def hear(episode: Episode, event: events.Event) -> None:
            if isinstance(event, events.Decided | events.Resulted):
                self.renew()
            if listener:
                listener(episode, event)

        episode.conditions = replace(episode.conditions, listener=hear)

    def renew(self) -> None:
        if self._clock and self._seconds < math.inf and not self._clock.expired():
            self._clock.reschedule(asyncio.get_running_loop().time() + self._seconds)

    def pause(self) -> None:
        if self._clock and not self._clock.expired():
            self._clock.reschedule(None)
