"""Takes a plan from a goal to its end. Every move is stored first, so any later process can go on from there."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from handeye.assistant import memory, planner
from handeye.assistant.inbox import Inbox
from handeye.assistant.records import Affair, Notice, Plan
from handeye.assistant.steps import Subtask
from handeye.assistant.worker import Worker
from handeye.core.errors import ModelError, ModelUnavailable
from handeye.core.protocols import Model, User
from handeye.core.wording import quoted

MAX_LOOKS = 3  # rounds, before a plan is made
MAX_ATTEMPTS = 3
SHELF_LIFE = timedelta(days=1)  # of an approval that nothing has come of

StepRunner = Callable[[Subtask, list[Subtask]], Awaitable[Subtask]]


class Overtaken(asyncio.CancelledError):
    """The user, or a newer event, has ended the plan meanwhile. Its runs stop as they do when cancelled."""


@dataclass(frozen=True)
class Plans:
    inbox: Inbox
    model: Model
    worker: Worker
    today: Callable[[], datetime]  # on the devices

    async def advance(self, plan: Plan, user: Callable[[str], User]) -> Plan:
        """Until the plan ends or waits for a decision. `user` gives whom to ask about a step."""
        if plan.state == "running" and plan.affair and self.inbox.now() - plan.updated > SHELF_LIFE:
            return self._move(plan, "You approved this over a day ago. Do you still want it?", state="proposed")
        if plan.state == "preparing":
            try:
                return await self._prepare(plan)
            except ModelError as error:
                if plan.affair and isinstance(error, ModelUnavailable):  # the watcher tries again
                    raise
                return self.fail(plan, f"No plan could be made: {error}")
        return await self._carry_out(plan, user)

    def fail(self, plan: Plan, why: str) -> Plan:
        return self._move(plan, why, state="failed", result=why)

    async def _prepare(self, plan: Plan) -> Plan:
        displays, is_unasked = self.worker.displays, plan.affair is not None
        allowed = self.inbox.preferences().apps if is_unasked else None
        devices = {name: apps for name in displays.names if (apps := displays.apps(name, allowed)) or not is_unasked}
        for turn in range(MAX_LOOKS + 1):
            options = {"is_unasked": is_unasked, "may_look": turn < MAX_LOOKS}
            draft = await planner.draft(self.model, self._background(plan), devices, plan.earlier, **options)
            if not draft.look:
                break
            looks = [Subtask(**dict(order) | {"permits": ()}) for order in draft.look]
            found = await _in_order(looks, plan.earlier, functools.partial(self.worker.look, allowed=allowed))
            plan = self._move(plan, earlier=(*plan.earlier, *found))
        if draft.gives_up:
            return self.fail(plan, draft.summary)
        if not draft.steps:
            return self._move(plan, draft.summary, state="done", result=draft.summary)
        # Nobody is shown the plan for a goal of the user's own, so it permits nothing: the gate asks as ever.
        steps = tuple(Subtask(**dict(order) | ({} if is_unasked else {"permits": ()})) for order in draft.steps)
        steps = tuple(self.worker.with_enclosures(step, plan.earlier) for step in steps)
        state = "proposed" if is_unasked else "running"
        summary = "\n".join([draft.summary, *(f"{step.id}: {step.doubt}" for step in plan.earlier if step.doubt)])
        return self._move(plan, f"Plan {plan.id} waits for you. {summary}", state=state, summary=summary, steps=steps)

    async def _carry_out(self, plan: Plan, user: Callable[[str], User]) -> Plan:
        doubts = tuple(risk for step in plan.earlier if step.doubt for risk in step.risked)

        async def do(step: Subtask, inputs: list[Subtask]) -> Subtask:
            save = functools.partial(self._save, plan, step.id)
            step = step.model_copy(update={"risked": step.risked or doubts})
            return await self.worker.do(step, inputs, user(step.instruction), save, approved=plan.affair is not None)

        steps = await _in_order(plan.steps, plan.earlier, do)
        report = "\n".join(f"{step.id}: {step.result or 'not begun'} {step.doubt}".strip() for step in steps)
        states = {step.state for step in steps}
        if states == {"done"}:
            return self._move(plan, f"Done.\n{report}", state="done", result=report)
        if "declined" in states or plan.attempt >= MAX_ATTEMPTS:
            return self.fail(plan, f"Not finished.\n{report}")
        with self.inbox.store.transaction():
            failed = self._move(plan, state="failed", result=report)
            return self.inbox.store.add(failed.again(self.inbox.now(), attempt=plan.attempt + 1))

    def _background(self, plan: Plan) -> list[str]:
        lines = [f"It is {self.today():%A %Y-%m-%d %H:%M}.", *memory.about_user(self.inbox)]
        lines += ["# Goal", quoted(plan.goal) if plan.affair else plan.goal]  # which was drawn from a stranger's words
        if plan.wishes:
            lines += ["# The user saw an earlier plan, and asked for these changes", *plan.wishes]
        if plan.affair:
            lines += ["# Notifications", *memory.event_lines(self.inbox.item(plan.affair).events)]
        return lines

    def _save(self, plan: Plan, step_id: str, **changes: Any) -> Subtask:
        with self.inbox.store.transaction():
            steps = {step.id: step for step in self.inbox.plan(plan.id).steps}
            steps[step_id] = steps[step_id].model_copy(update=changes)
            self._move(plan, steps=tuple(steps.values()))
        return steps[step_id]

    def _move(self, plan: Plan, news: str = "", **changes: Any) -> Plan:
        """Store a change, unless the plan has left the state that the caller knows. The user is told the `news`."""
        store, now = self.inbox.store, self.inbox.now()
        with store.transaction():
            if self.inbox.plan(plan.id).state != plan.state:
                raise Overtaken
            moved = store.update(plan, updated=now, **changes)
            if plan.affair and news:
                affair = store.get(Affair, plan.affair)
                store.add(Notice(text=f"{affair.title}: {news}", at=now))
                if moved.state == "done" and moved.steps:
                    store.update(affair, standing="closed", updated=now)
        return moved


async def _in_order(steps: Sequence[Subtask], earlier: Collection[Subtask], run: StepRunner) -> list[Subtask]:
    """Each as soon as those that it comes after are done. It stays as it is if one of them is not."""
    known = {step.id: step for step in earlier}
    tasks: dict[str, asyncio.Task[Subtask]] = {}

    async def when_ready(step: Subtask) -> Subtask:
        inputs = [await tasks[name] if name in tasks else known[name] for name in step.after]
        is_due = step.state in ("waiting", "begun") and all(each.state == "done" for each in inputs)
        return await run(step, inputs) if is_due else step

    try:
        async with asyncio.TaskGroup() as group:
            tasks.update((step.id, group.create_task(when_ready(step))) for step in steps)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks.values()]
