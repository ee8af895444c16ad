"""`Assistant`: keeps watch, or carries out one goal."""

import asyncio
import contextlib
import hashlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, NoReturn, Self

from filelock import FileLock, Timeout

from handeye.agent.gate.grants import Grant
from handeye.assembly.agent import Agent
from handeye.assistant import expiry, schedules, signals, triage
from handeye.assistant.displays import Displays
from handeye.assistant.inbox import Inbox, checked_words
from handeye.assistant.plans import SHELF_LIFE, Overtaken, Plans
from handeye.assistant.records import Event, Notice, Plan, Run
from handeye.assistant.times import is_within
from handeye.assistant.waiting import Away
from handeye.assistant.worker import Worker
from handeye.core.errors import ModelError, ModelUnavailable, SetupError
from handeye.core.files import is_disk_full
from handeye.core.locks import acquire
from handeye.core.protocols import Model

TICK_SECONDS = 0.5
MODEL_PAUSE = timedelta(minutes=1)  # after it could not be reached
_NOT_FOR_PLANS = ("read_only", "answer_schema", "check")

Tell = Callable[[str], Awaitable[None]]

logger = logging.getLogger(__name__)


async def _log(text: str) -> None:
    logger.warning("%s", text)


class Assistant:
    """`tell` brings a notice to the user. With `draw` off a sandbox gives no frames. Other keywords are `Agent`'s."""

    def __init__(
        self, inbox: Inbox, model: str | Model | None = None, *, tell: Tell = _log, draw: bool = True, **options: Any
    ) -> None:
        self.inbox = inbox
        self._agent = agent = Agent(model, **options)
        for name in (name for name in _NOT_FOR_PLANS if getattr(agent.settings, name)):
            raise SetupError(f"{name} is a setting of single runs, which the assistant does not take.")
        self._model = model_of(agent)
        self.displays = Displays(agent.settings, inbox.home, draw)
        self._worker = Worker(agent, self.displays)
        self._plans = Plans(inbox, self._model, self._worker, self._today)
        self._tell = tell
        self._jobs: dict[tuple[str, int], asyncio.Task[None]] = {}
        self._paused_until: datetime | None = None
        self._pruned: date | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stop_jobs()
        await self.displays.close()
        await self._agent.close()

    async def pursue(self, goal: str, on_plan: Callable[[Plan], None] = lambda _: None) -> Plan:
        """Plan a goal and carry it out. If the same goal was cut short within the last day, that goes on."""
        if any(Grant.parse(grant).budget for grant in self._agent.settings.grant):
            raise SetupError(
                "A grant's limit on paying holds for one run, and a goal may take many. Use `handeye run`."
            )
        goal, store, now = checked_words(goal, required=True), self.inbox.store, self.inbox.now()
        lock = FileLock(self.inbox.home / f"goal-{hashlib.sha256(goal.encode()).hexdigest()[:16]}.lock")
        with _alone(lock, "This goal is being pursued already."):
            last = store.find(Plan, 1, goal=goal, affair=None)
            is_cut_short = last and last[0].is_active and now - last[0].updated < SHELF_LIFE
            plan = last[0] if is_cut_short else store.add(Plan(goal=goal, updated=now))
            while plan.is_active:
                on_plan(plan)
                plan = await self._plans.advance(plan, lambda _: self._agent.conditions.user)
        return plan

    async def watch(self, sources: Sequence[str] = ()) -> NoReturn:
        """Until it is cancelled. `sources` are those of `signals.listen`; by default, the devices' own."""
        sources = sources or signals.of_devices(self.displays.names)
        async with self.watching(), signals.listen(sources, self.inbox, self.displays):
            while True:
                await self.tick()
                await asyncio.sleep(TICK_SECONDS)

    @contextlib.asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        """Be this inbox's one watcher, and clear up after the last."""
        if self._agent.settings.approve == "all":
            raise SetupError(
                "With --approve all, a stranger's notification could have money spent. Schedules take --grant."
            )
        with _alone(self.inbox.watch_lock(), f"Another assistant is watching {self.inbox.home}."):
            for question in self.inbox.questions():
                self.inbox.store.update(question, state="lapsed")
            for schedule in (each for each in self.inbox.schedules() if each.running):
                schedules.end(self.inbox, schedule, schedules.CUT_SHORT)
            try:
                yield
            finally:
                await self._stop_jobs()

    async def tick(self) -> None:
        """Start what is due, stop what the user has ended, and tell what there is to tell."""
        inbox, store = self.inbox, self.inbox.store
        for key in [key for key, job in self._jobs.items() if job.done()]:
            if not (job := self._jobs.pop(key)).cancelled():
                job.result()  # a bug of ours must not pass in silence
        has_model = inbox.now() >= (self._paused_until or datetime.min)
        if has_model and store.find(Event, 1, affair=None):
            self._start(("events", 0), self._weigh_events)
        plans = {each.id: each for state in ("preparing", "running") for each in store.find(Plan, state=state)}
        for plan in (each for each in plans.values() if each.affair and has_model):
            self._start(("plan", plan.id), self._advance, plan)
        wanted = {"plan": plans.keys(), "schedule": {each.id for each in inbox.schedules()}}
        for (kind, id), job in self._jobs.items():
            if kind in wanted and id not in wanted[kind] and not job.cancelling():
                job.cancel()
        for schedule in schedules.take_due(inbox):
            worker, user = self._worker_for(None), Away(inbox, schedule.name)
            self._start(("schedule", schedule.id), schedules.run, inbox, worker, schedule, user)
        self._start(("notices", 0), self._tell_notices)
        if not self._jobs.keys() - {("notices", 0)}:
            expiry.erase_runs(store, now := inbox.now())
            if self._pruned != now.date():
                self._pruned = now.date()
                expiry.prune(store, now)

    async def settle(self) -> None:
        """Work until all that is left waits for the user or for the clock. For scripts, inside `watching`."""
        while True:
            await self.tick()
            if not (jobs := [job for (kind, _), job in self._jobs.items() if kind != "notices"]):
                return await self._jobs["notices", 0]
            await asyncio.wait(jobs, timeout=TICK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if self.inbox.questions():
                return None

    def _today(self) -> datetime:
        return self.displays.sandbox.world.now if self.displays.sandbox else self.inbox.now()

    def _worker_for(self, affair: int | None) -> Worker:
        """Its runs expire, or else a watch would fill the disk."""

        def note(path: Path) -> None:
            self.inbox.store.add(Run(path=path, affair=affair, expires=self.inbox.now() + expiry.KEPT))

        return replace(self._worker, on_run=note)

    def _start(self, key: tuple[str, int], work: Callable[..., Coroutine[Any, Any, None]], *arguments: Any) -> None:
        if key not in self._jobs:
            self._jobs[key] = asyncio.create_task(work(*arguments))

    async def _stop_jobs(self) -> None:
        for job in self._jobs.values():
            job.cancel()
        await asyncio.gather(*self._jobs.values(), return_exceptions=True)
        self._jobs.clear()

    async def _advance(self, plan: Plan) -> None:
        try:
            plans = replace(self._plans, worker=self._worker_for(plan.affair))
            await plans.advance(plan, lambda about: Away(self.inbox, about))
            self._paused_until = None
        except ModelUnavailable as error:
            self._wait_for_model(error)
        except Exception as error:  # else the plan would meet the same bug at every start
            if is_disk_full(error):  # the watch ends, and the next one goes on with the plan
                raise
            logger.exception("An unexpected error ended plan %d", plan.id)
            with contextlib.suppress(Overtaken):
                self._plans.fail(plan, f"An error in handeye ended this: {error!r}")

    async def _weigh_events(self) -> None:
        for event in filter(self.inbox.store.holds, self.inbox.store.find(Event, affair=None)):
            try:
                await triage.weigh(self.inbox, self._model, event, self._today())
            except ModelUnavailable as error:
                self._wait_for_model(error)
                return
            except ModelError as error:
                logger.warning("A notification from %s was left for later: %s", event.app, error)
            self._paused_until = None

    def _wait_for_model(self, error: ModelUnavailable) -> None:
        if not self._paused_until:
            self.inbox.store.add(Notice(text=f"Notifications wait for the model. {error}", at=self.inbox.now()))
        self._paused_until = self.inbox.now() + MODEL_PAUSE

    async def _tell_notices(self) -> None:
        if not is_within(self.inbox.preferences().quiet, self.inbox.now()):
            for notice in self.inbox.store.find(Notice, told=False):
                await self._tell(notice.text)
                with contextlib.suppress(SetupError):  # it was erased meanwhile
                    self.inbox.store.update(notice, told=True)


def model_of(agent: Agent) -> Model:
    if agent.model is None:
        raise SetupError(f"The assistant needs a model, and {agent.settings.model} is none.")
    return agent.model


@contextlib.contextmanager
def _alone(lock: FileLock, otherwise: str) -> Iterator[None]:
    try:
        held = acquire(lock, timeout=1)  # `Inbox.is_watched` holds it for a moment
    except Timeout:
        raise SetupError(otherwise) from None
    with held:
        yield
