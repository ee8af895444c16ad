"""What the assistant stores. A time without a zone is this machine's local one."""

from datetime import datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from handeye.assistant.steps import Subtask
from handeye.core.base import Frozen
from handeye.core.protocols import Approval

MAX_EARLIER = 40  # steps that a plan is told of, besides those that risked something

Standing = Literal["raised", "later", "suppressed", "closed"]
Topic = Literal["travel", "money", "delivery", "appointment", "work", "people", "account", "advert", "scam", "other"]
PlanState = Literal["preparing", "proposed", "running", "done", "failed", "rejected", "replaced"]
Reaction = Literal["approved", "edited", "rejected", "dismissed", "raised"]


class Record(Frozen):
    id: int = 0  # given by the store, and never used twice


class Event(Record):
    """One notification. Its words are a stranger's."""

    source: str
    app: str
    title: str
    text: str
    at: datetime
    affair: int | None = None  # None until it has been weighed
    raised: bool = False  # it interrupted the user, and counts towards their cap


class Affair(Record):
    """A matter that lasts across events, apps and days."""

    title: str
    summary: str
    topic: Topic
    app: str  # of its first event
    standing: Standing
    reason: str  # for that standing
    goal: str = ""  # what the assistant could do about it
    dropped: int = 0  # events of a flood that were not kept
    updated: datetime


class Plan(Record):
    """Once it is proposed only its progress changes, so its id names exactly what the user was shown."""

    goal: str
    affair: int | None = None  # None for a goal that the user gave
    state: PlanState = "preparing"
    wishes: tuple[str, ...] = ()  # the user's edits
    earlier: tuple[Subtask, ...] = ()  # what was looked up or tried before these steps were chosen
    summary: str = ""
    steps: tuple[Subtask, ...] = ()
    attempt: int = 1
    result: str = ""
    updated: datetime

    @property
    def is_active(self) -> bool:
        return self.state in ("preparing", "running")

    def again(self, now: datetime, **changes: Any) -> "Plan":
        """The next plan for the same goal, which knows all that was found and done for this one."""
        tried = [*self.earlier, *(step for step in self.steps if step.state != "waiting")]
        earlier = [step for step in tried[:-MAX_EARLIER] if step.risked] + tried[-MAX_EARLIER:]
        same = {"goal": self.goal, "affair": self.affair, "wishes": self.wishes, "earlier": earlier}
        return Plan.model_validate(same | changes | {"updated": now})


class Question(Record):
    """What a run waits for."""

    kind: Literal["question", "approval", "take_over"]
    about: str  # the run's task
    text: str
    grant: str | None = None  # what a lasting approval would cover, if one is on offer
    at: datetime
    state: Literal["open", "answered", "lapsed"] = "open"
    answer: str = ""
    approval: Approval | None = None


class Lesson(Record):
    """How the user took something that the assistant brought up."""

    reaction: Reaction
    about: str
    app: str
    topic: Topic
    words: str = ""
    at: datetime


class Notice(Record):
    """Something to tell the user."""

    text: str
    at: datetime
    told: bool = False


class Schedule(Record):
    when: str
    task: str = ""
    workflow: Path | None = None
    due: datetime | None  # None once a single time has passed
    running: bool = False
    last: datetime | None = None
    result: str = ""
    run: Path | None = None

    @property
    def name(self) -> str:
        return self.workflow.name if self.workflow else self.task


class Run(Record):
    """A run that was begun while keeping watch, and is erased in time."""

    path: Path
    affair: int | None  # None for a schedule's
    expires: datetime


class Preferences(Record):
    apps: tuple[str, ...] = ()  # the only ones whose notifications are read, and that are looked at unasked
    quiet: tuple[time, time] | None = (time(22), time(7))
    cap: Annotated[int, Field(ge=0, le=10_000)] = 6  # events raised in any 24 hours
    profile: Annotated[str, Field(max_length=8000)] = ""  # the user's own words about themselves

    @field_validator("apps")
    @classmethod
    def _in_one_spelling(cls, apps: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted({app.strip().casefold() for app in apps} - {""}))
