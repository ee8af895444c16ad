"""All that the user can see and decide. It only reads and writes the store, where a running assistant picks it up.

Every method raises `SetupError`, with a message for the user, if it cannot do as asked. Text in events, affairs, plans
and questions comes from strangers and models: show it as text.
"""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from pydantic import ValidationError

from handeye.assistant import expiry
from handeye.assistant.records import (
    Affair,
    Event,
    Lesson,
    Notice,
    Plan,
    PlanState,
    Preferences,
    Question,
    Reaction,
    Run,
    Schedule,
    Standing,
)
from handeye.assistant.store import Store
from handeye.assistant.times import local_now, next_time
from handeye.core.base import Frozen, explain
from handeye.core.errors import SetupError
from handeye.core.files import data_folder
from handeye.core.locks import acquire
from handeye.core.protocols import Approval

MAX_WORDS = 4000  # characters of an edit, a reason, an answer or a scheduled task
NOT_BOTH = "You wrote what to do instead. Refuse to send that, or clear it to approve."


class Item(Frozen):
    """An affair, with its latest events and its latest plan."""

    affair: Affair
    events: tuple[Event, ...]
    plan: Plan | None


class Inbox:
    def __init__(self, home: str | Path | None = None, clock: Callable[[], datetime] = local_now) -> None:
        self.home = Path(home).expanduser().absolute() if home else data_folder() / "assistant"
        self.store = Store(self.home)
        self.now = clock

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()

    def watch_lock(self) -> FileLock:
        return FileLock(self.home / "watch.lock", thread_local=False)

    def is_watched(self) -> bool:
        """Whether an assistant is running. If not, decisions wait for the next one."""
        try:
            with acquire(self.watch_lock()):
                return False
        except Timeout:
            return True

    # Affairs and plans

    def items(self, standing: Standing = "raised", limit: int = 100) -> list[Item]:
        """Newest first."""
        return [self.item(affair.id) for affair in reversed(self.store.find(Affair, limit, standing=standing))]

    def item(self, affair_id: int) -> Item:
        events, plans = self.store.find(Event, 20, affair=affair_id), self.store.find(Plan, 1, affair=affair_id)
        return Item(affair=self.store.get(Affair, affair_id), events=tuple(events), plan=next(iter(plans), None))

    def plan(self, plan_id: int) -> Plan:
        return self.store.get(Plan, plan_id)

    def approve(self, plan_id: int) -> None:
        """Covers that plan's steps and permits, so show them all."""
        self._decide(plan_id, "running", "approved")

    def edit(self, plan_id: int, wish: str) -> Plan:
        """Have the plan made again with this wish. The new one needs its own approval."""
        with self.store.transaction():
            old = self._decide(plan_id, "replaced", "edited", checked_words(wish, required=True))
            return self.store.add(old.again(self.now(), wishes=(*old.wishes, checked_words(wish))))

    def reject(self, plan_id: int, why: str = "") -> None:
        with self.store.transaction():
            if affair := self._decide(plan_id, "rejected", "rejected", checked_words(why)).affair:
                self.store.update(self.store.get(Affair, affair), standing="closed")

    def dismiss(self, affair_id: int) -> None:
        """Close an affair. A plan of it that is being prepared or carried out is stopped."""
        with self.store.transaction():
            item = self.item(affair_id)
            if item.plan and item.plan.state in ("preparing", "proposed", "running"):
                self.store.update(item.plan, state="rejected", updated=self.now())
            if item.affair.standing == "raised" and item.plan and item.plan.state in ("preparing", "proposed"):
                self._learn("dismissed", item.affair)
            self.store.update(item.affair, standing="closed")

    def take_up(self, affair_id: int) -> None:
        """Raise an affair that was left for later, suppressed or closed, and have a plan prepared for it."""
        with self.store.transaction():
            item = self.item(affair_id)
            if item.plan and item.plan.state in ("preparing", "proposed", "running"):
                raise SetupError(f"Affair {affair_id} already has plan {item.plan.id}, which is {item.plan.state}.")
            if item.affair.standing != "raised":
                self._learn("raised", item.affair)
            self.store.update(item.affair, standing="raised", reason="You took it up.", updated=self.now())
            goal = item.affair.goal or f"Deal with this: {item.affair.title}"
            first = Plan(goal=goal, affair=affair_id, updated=self.now())
            self.store.add(item.plan.again(self.now(), goal=goal) if item.plan else first)

    def notices(self, limit: int = 50) -> list[Notice]:
        """What the user has been told or will be, newest first."""
        return self.store.find(Notice, limit)[::-1]

    # What runs wait for

    def questions(self) -> list[Question]:
        return self.store.find(Question, state="open")

    def answer(self, question_id: int, text: str) -> None:
        """For the kind `question`."""
        self._reply(question_id, ("question",), answer=checked_words(text, required=True))

    def allow(self, question_id: int, approval: Approval) -> None:
        """For the kind `approval`; and for `take_over`, where any scope but `no` hands the device back."""
        if checked_words(approval.instead) and approval.scope != "no":
            raise SetupError(NOT_BOTH)
        if approval.scope in ("run", "task") and not self.store.get(Question, question_id).grant:
            raise SetupError(f"Question {question_id} can be approved only once.")
        self._reply(question_id, ("approval", "take_over"), approval=approval)

    # Memory

    def preferences(self) -> Preferences:
        return self.store.get(Preferences, 1)

    def prefer(self, **changes: Any) -> Preferences:
        """Set any of `apps`, `quiet` (see `times.hours`), `cap` and `profile`. What an app said goes with its leave."""
        try:
            with self.store.transaction():
                before = self.preferences()
                after = self.store.update(before, **changes)
                for app in set(before.apps) - set(after.apps):
                    self._erase(app)
        except ValidationError as error:
            raise SetupError(f"Wrong preference: {explain(error)}") from None
        if set(before.apps) - set(after.apps) and not self.is_watched():  # a watcher does it, once it has stopped them
            expiry.erase_runs(self.store, self.now())
        return after

    def lessons(self, limit: int = 100) -> list[Lesson]:
        """The part of the profile that was learnt from the user's decisions, oldest first."""
        return self.store.find(Lesson, limit)

    def forget(self, lesson_id: int) -> None:
        self.store.remove(self.store.get(Lesson, lesson_id))

    def erase_profile(self) -> None:
        """The user's own words, and every lesson."""
        with self.store.transaction():
            self.prefer(profile="")
            self.store.remove(*self.store.find(Lesson))

    # Schedules

    def schedules(self) -> list[Schedule]:
        return self.store.find(Schedule)

    def schedule(self, when: str, task: str = "", workflow: str | Path | None = None) -> Schedule:
        """`when` is such as `daily 08:00`, `mon,thu 6pm`, `every 2h` or `2027-03-01 09:00`."""
        if bool(task := checked_words(task)) == bool(workflow):
            raise SetupError("A schedule runs either a task or a workflow.")
        if (due := next_time(when, self.now())) is None:
            raise SetupError(f"{when} has passed.")
        path = Path(workflow).expanduser().absolute() if workflow else None
        if path and not path.is_file():
            raise SetupError(f"The workflow {path} does not exist.")
        return self.store.add(Schedule(when=when.strip(), task=task, workflow=path, due=due))

    def unschedule(self, schedule_id: int) -> None:
        self.store.remove(self.store.get(Schedule, schedule_id))

    def _erase(self, app: str) -> None:
        """Affairs are emptied rather than removed, since a running assistant may hold their numbers."""
        store = self.store
        store.remove(*store.find(Event, app=app), *store.find(Lesson, app=app))
        notices = store.find(Notice)
        for affair in store.find(Affair, app=app):
            plans = store.find(Plan, affair=affair.id)
            if any(plan.state == "running" for plan in plans):  # the user approved it, and must learn how it ends
                continue
            store.remove(*(notice for notice in notices if notice.text.startswith(f"{affair.title}: ")))
            store.update(affair, title="Erased", summary="", goal="", reason="Its app was removed.", standing="closed")
            for plan in plans:
                store.update(plan, state="rejected", goal="", earlier=(), summary="", steps=(), result="")
            for run in store.find(Run, affair=affair.id):
                store.update(run, expires=self.now())

    def _decide(self, plan_id: int, state: PlanState, reaction: Reaction, words: str = "") -> Plan:
        with self.store.transaction():
            plan = self.plan(plan_id)
            if plan.state != "proposed":
                raise SetupError(f"Plan {plan_id} is {plan.state}, so it does not wait for a decision.")
            if plan.affair:
                self._learn(reaction, self.store.get(Affair, plan.affair), words)
            return self.store.update(plan, state=state, updated=self.now())

    def _learn(self, reaction: Reaction, affair: Affair, words: str = "") -> None:
        self.store.add(
            Lesson(
                reaction=reaction, about=affair.title, app=affair.app, topic=affair.topic, words=words, at=self.now()
            )
        )

    def _reply(self, question_id: int, kinds: tuple[str, ...], **reply: Any) -> None:
        with self.store.transaction():
            question = self.store.get(Question, question_id)
            if question.state != "open":
                raise SetupError(f"Question {question_id} is {question.state}: no run waits for it any more.")
            if question.kind not in kinds:
                wanted = "words" if question.kind == "question" else "a yes or a no"
                raise SetupError(f"Question {question_id} is answered with {wanted}.")
            self.store.update(question, state="answered", **reply)


def checked_words(text: str, required: bool = False) -> str:
    text = text.encode(errors="replace").decode().strip()
    if len(text) > MAX_WORDS or (required and not text):
        raise SetupError(f"Say it in 1 to {MAX_WORDS:,} characters.")
    return text
