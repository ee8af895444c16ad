"""One run, as it happens."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from handeye.agent.episode import MAX_INSTRUCTION, Episode
from handeye.core.base import Frozen, explain
from handeye.core.errors import HandeyeError, SetupError
from handeye.core.files import is_disk_full
from handeye.core.trajectory import Verdict
from handeye.live.changes import Changes
from handeye.live.moves import Move
from handeye.live.questions import Questions, Reply
from handeye.live.steering import Steering
from handeye.live.viewing import Viewing
from handeye.runs import events
from handeye.runs.report import write_report

logger = logging.getLogger(__name__)

State = Literal["queued", "starting", "running", "asking", "pausing", "paused", "by_hand", "ending", "ended"]
_TAKING_OVER = "I am taking over for a moment. Look at the screen afterwards."


class Order(Frozen):
    """What to run. What is left out is as the command was started."""

    task: Annotated[str, Field(max_length=MAX_INSTRUCTION, description="In words; with a suite, its id there.")]
    suite: str = ""
    seed: int | None = None
    device: Annotated[tuple[str, ...], Field(max_length=20)] = ()
    start: str | None = Field(None, description="The first page or app.")
    max_steps: Annotated[int, Field(gt=0)] | None = None
    by_hand: bool = Field(False, description="No model acts: the steps come from outside.")

    @classmethod
    def of(cls, **fields: Any) -> Self:
        try:
            return cls(**fields)
        except ValidationError as error:
            raise SetupError(f"This cannot be started: {explain(error)}.") from None

    @model_validator(mode="after")
    def _goes_together(self) -> Self:
        if not self.task.strip():
            raise ValueError("the task must be said in words")
        if self.suite and (self.device or self.start):
            raise ValueError("a suite's task brings its own device and start")
        return self


class LiveRun:
    """Its `questions`, `steering` and `hear` are an `Agent`'s `user`, `steer` and `on_event`."""

    def __init__(self, order: Order, changes: Changes) -> None:
        self.id = secrets.token_hex(6)
        self.order = order
        self.questions = Questions(changes)
        self.steering = Steering("outside" if order.by_hand else "model", changes)
        self.viewing = Viewing(self.steering, changes)
        self.is_queued = True
        self.is_over = False  # and its devices are let go
        self.verdict: Verdict | None = None
        self.failure: Exception | None = None  # what kept it from starting, or from being stored or scored
        self.is_cut_short = False  # its record has no end, whatever the episode came to
        self._changes = changes
        self._is_stopped = False
        self._task: asyncio.Task[None] | None = None

    @property
    def episode(self) -> Episode | None:
        return self.steering.episode

    @property
    def error(self) -> str:
        if self.episode and is_disk_full(self.failure):
            return f"The disk is full. What was stored until then is in {self.episode.path}."
        return str(self.failure or "")

    @property
    def state(self) -> State:
        if self.is_over:
            return "ended"
        if self.is_queued or not self.episode:
            return "queued" if self.is_queued else "starting"
        if self.episode.ending:
            return "ending"
        if self.questions.open:
            return "asking"
        if self.steering.driver == "model":
            return "running"
        if not self.steering.is_idle:
            return "pausing"
        return "paused" if self.steering.driver == "nobody" else "by_hand"

    def begin(self, work: Callable[[], Awaitable[None]]) -> None:
        self._task = asyncio.create_task(self._carry_out(work))
        self._task.add_done_callback(self._done)

    def hear(self, episode: Episode, event: events.Event) -> None:
        if episode is not self.episode:  # the fleet tries again what a suite's environment has spoiled
            self.steering.episode, self.verdict = episode, None
            if self._is_stopped:
                self.stop()
        if isinstance(event, events.Decided):
            self.questions.is_persons_step = event.decision.by_person
        elif isinstance(event, events.Judged):
            self.verdict = event.verdict
        self._changes.announce()

    def pause(self) -> None:
        self._check_has_model()
        self.steering.hand_to("nobody")

    def resume(self) -> None:
        self._check_has_model()
        self.steering.hand_to("model")

    def take_over(self) -> None:
        self._check_goes_on()
        self.steering.hand_to("outside")
        if question := self.questions.open:
            allow: Literal["once", "no"] = "once" if question.kind == "take_over" else "no"
            self.questions.reply(Reply(question=question.id, allow=allow, text=_TAKING_OVER))

    def stop(self) -> None:
        """Only the first time, and not once it has ended: what follows is scoring and cleaning up."""
        self._is_stopped = True
        if self._task and not self._task.cancelling() and not (self.episode and self.episode.ending):
            self._task.cancel()

    def send(self, move: Move) -> None:
        self._check_goes_on()
        if self.steering.driver != "outside":
            raise SetupError("Take over first.")
        self.steering.add(move)

    async def ended(self) -> None:
        await self._changes.until(lambda: self.is_over)

    async def _carry_out(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            try:
                await work()
            finally:
                if self.episode:
                    stored = await asyncio.to_thread(self.episode.trajectory)
                    self.is_cut_short = stored.outcome == "interrupted"
                    await asyncio.to_thread(write_report, stored)
        except (HandeyeError, OSError) as error:
            self.failure = error
        except Exception as error:
            logger.exception("An unexpected error ended a run")
            self.failure = HandeyeError(f"{type(error).__name__}: {error}")

    def _done(self, task: asyncio.Task[None]) -> None:
        if task.cancelled() and not self.episode:
            self.failure = SetupError("It was stopped before it began.")
        self.is_over = True
        self._changes.announce()

    def _check_goes_on(self) -> None:
        if self.state in ("ending", "ended"):
            raise SetupError("This run has ended.")

    def _check_has_model(self) -> None:
        self._check_goes_on()
        if self.order.by_hand:
            raise SetupError("This run is done by hand, so it has no model to pause or resume.")
