"""One run: each step is gated, performed, settled, observed and recorded, whoever chose it."""

import json
import math
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import JsonValue

from handeye.agent import repetition
from handeye.agent.batch import Batches
from handeye.agent.claims import Check, Claim, examine, may_try_again
from handeye.agent.gate.consent import Approve, Consent
from handeye.agent.gate.rules import Rules
from handeye.agent.limits import Limits
from handeye.agent.secrets import Vault
from handeye.agent.users import Nobody
from handeye.core.actions import Finish, Switch
from handeye.core.errors import ActionFailed, SetupError
from handeye.core.folding import Folds
from handeye.core.messages import ModelCall, Usage
from handeye.core.observation import Observation
from handeye.core.protocols import Device, Gate, Tool, User
from handeye.core.situation import WHOLE_STEPS, Offer, Situation
from handeye.core.trajectory import Decision, Outcome, Step, Task, Trajectory, Verdict
from handeye.dialects.budget import usage_of
from handeye.dialects.decisions import own_words
from handeye.dialects.turns import seen_at
from handeye.runs import events
from handeye.runs.reader import load_run
from handeye.runs.resuming import seconds_spent
from handeye.runs.writer import RunWriter

MAX_DECLINES = 2
MAX_NOTICES = 20
MAX_INSTRUCTION = 100_000  # characters
RESUMED = (
    "The run was interrupted here, and has been resumed. The device is as it is now: it may have changed or been "
    "restarted. Find out whether an interrupted action happened before you repeat it."
)

Listener = Callable[["Episode", events.Event], None]


@dataclass(frozen=True)
class Conditions:
    """What a run may do and who watches over it. Many episodes can share one."""

    runs_dir: Path = Path("runs")
    limits: Limits = field(default_factory=Limits)
    tools: Sequence[Tool] = ()
    checks: Sequence[Check] = ()
    answer_schema: dict[str, JsonValue] | None = None  # for the model; one of `checks` holds it to that
    user: User = field(default_factory=Nobody)
    gate: Gate | None = None  # the default rules
    approve: Approve = "ask"
    grants: Sequence[str] = ()
    vault: Vault = field(default_factory=Vault)
    censor: Callable[[str], str] = str  # gives what may be shown and stored of a tool's or a command's output
    settings: dict[str, JsonValue] = field(default_factory=dict)  # for the record
    listener: Listener | None = None
    writer: Callable[[Path, Task, dict[str, JsonValue], Offer], RunWriter] = RunWriter
    stops_repetition: bool = True


class Episode:
    def __init__(
        self, task: Task, devices: Sequence[Device], conditions: Conditions, past: Trajectory | None = None
    ) -> None:
        """With `past`, that run goes on in its own folder."""
        _check(task, devices, conditions.tools, attaches=past is None)
        if past:
            _check_room(past, conditions.limits)
        schema = conditions.answer_schema
        self.conditions = conditions
        self.task = task.model_copy(update={"instruction": conditions.vault.scrub(task.instruction)})
        self.offer = Offer(
            devices=tuple(device.info for device in devices),
            tools=tuple(tool.spec for tool in conditions.tools),
            secrets=conditions.vault.offer,
            answer_schema="" if schema is None else json.dumps(schema, ensure_ascii=False),
        )
        self.steps: list[Step] = []
        self.usage = Usage()
        self.has_begun = False
        self.ending: events.Ended | None = None
        self.error: BaseException | None = None  # what ended the run, if an exception did
        self._devices = devices
        gate = conditions.gate or Rules(self.offer.tools)
        self._consent = Consent(gate, conditions.user, conditions.approve, conditions.grants)
        settings = conditions.vault.scrub(conditions.settings)
        self._writer = (
            RunWriter.reopen(past.path, settings, RESUMED)
            if past
            else conditions.writer(conditions.runs_dir, self.task, settings, self.offer)
        )
        self._batches = Batches(
            devices,
            conditions.tools,
            self._consent,
            conditions.user,
            conditions.vault,
            self._record,
            self._writer.workspace,
            self._check_claim,
            conditions.censor,
        )
        self._folds = Folds(WHOLE_STEPS)
        self._repetition = repetition.Repetition(self.look)
        self._started = time.monotonic()
        self._to_attach = () if past else self.task.attachments
        self._verdict: Verdict | None = None  # of the last claim
        self._answer: JsonValue = None  # as the checks left it
        self.observation = Observation(device=devices[0].info.name)
        self._is_stored = True  # the observation
        if past:
            self._take_up(self.trajectory())

    @property
    def path(self) -> Path:
        return self._writer.path

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def situation(self) -> Situation:
        steps_left = self.conditions.limits.max_steps - len(self.steps)
        return Situation(self.task, self.offer, tuple(self.steps), self.observation, steps_left, self._folds)

    async def begin(self) -> Observation:
        for source in self._to_attach:
            try:
                _copy(source, self._writer.workspace / source.name, leave_out=self.path.parent)
            except OSError as error:
                raise SetupError(f"Cannot attach {source}: {error}") from None
        for device in self._devices:
            await device.begin(self._writer.workspace)
        self.has_begun = True
        await self._observe()
        self._consent.recall(replace(self.situation, observation=seen_at(self.situation, 0)))
        self._consent.carry_over(self.situation)
        return self.observation

    async def look(self) -> Observation:
        """Look again between steps, any number of times. Only the look that something follows from is stored."""
        seen = self.conditions.vault.conceal(await self._batches.device.observe())
        notices = tuple(dict.fromkeys((*self.observation.notices, *seen.notices)))[-MAX_NOTICES:]  # each is given once
        if (seen := seen.model_copy(update={"notices": notices})) != self.observation:
            self.observation, self._is_stored = seen, False
        return self.observation

    def record_call(self, call: ModelCall) -> None:
        self.usage += usage_of(call.request, call.reply)
        self._record(events.Called(call=call.model_copy(update={"reply": self.conditions.vault.scrub(call.reply)})))

    async def step(self, decision: Decision) -> Step:
        if self.ending:
            raise SetupError(f"This run is over: it ended as {self.ending.outcome}.")
        started = time.monotonic()
        decision = self.conditions.vault.scrub(decision)
        self._record(events.Decided(decision=decision))
        results = await self._batches.run(decision.actions, self.steps[-1].results if self.steps else ())
        step = Step(observation=self.observation, decision=decision, results=results)
        finish = next((r.action for r in step.results if isinstance(r.action, Finish) and r.status == "ok"), None)
        warning = ""
        try:
            seen = await self._observe()
            rounds = await self._repetition.rounds(step, seen) if self.conditions.stops_repetition else 0
            if rounds >= repetition.WARN_AT:
                warning = (
                    f"You have done the same thing {rounds} times and nothing came of it. "
                    "Try another way, or end the task as a failure."
                )
        finally:  # the actions have happened, whether or not the screen can still be seen
            step = step.model_copy(update={"warning": warning, "seconds": time.monotonic() - started})
            self._remember(step)
            self._record(events.Stepped(seconds=step.seconds, warning=warning))
        self._end_if_due(finish, rounds)
        return step

    def end(self, outcome: Outcome, message: str = "", answer: JsonValue = None) -> None:
        if self.ending is None:
            self.ending = events.Ended(
                outcome=outcome,
                message=self.conditions.vault.scrub(message),
                answer=answer,
                seconds=self.seconds,
                cost=self.conditions.limits.cost(self.usage),
            )
            if self._verdict:  # first, so that no kill leaves a disproved claim standing
                self.judge(self._verdict)
            self._record(self.ending)

    def judge(self, verdict: Verdict) -> None:
        self._record(events.Judged(verdict=verdict))

    def trajectory(self) -> Trajectory:
        return load_run(self.path)

    async def _check_claim(self, finish: Finish) -> None:
        claim = Claim(finish.answer, self.situation, self._writer.workspace, self.record_call)
        self._verdict = self.conditions.vault.scrub(await examine(claim, self.conditions.checks))
        self._answer = claim.answer
        if self._verdict and self._verdict.status == "failed" and may_try_again(claim.situation):
            raise ActionFailed(self._verdict.reason)

    def _take_up(self, past: Trajectory) -> None:
        self.usage = _spent(past)
        self._started -= past.seconds
        devices = {device.info.name: device for device in self._devices}
        for step in past.steps:
            self._remember(step.model_copy(update={"calls": ()}))
            for result in step.results:
                if isinstance(result.action, Switch) and result.status == "ok":
                    self._batches.device = devices.get(result.action.device, self._batches.device)

    def _end_if_due(self, finish: Finish | None, rounds: int) -> None:
        declined = self._consent.declined
        if declined and (finish or len(declined) >= MAX_DECLINES):
            # Whatever the agent claims, a step that it thought necessary did not happen.
            answer = finish.answer if finish else None
            self.end("declined", f"Not approved: {'; '.join(dict.fromkeys(declined))}", answer)
        elif finish:
            outcome: Outcome = "done" if finish.status == "success" else "gave_up"
            self.end(outcome, own_words(self.steps[-1].decision), self._answer if outcome == "done" else finish.answer)
        elif rounds >= repetition.STOP_AT:
            self.end("stuck", f"The same actions met the same screen {rounds} times.")

    async def _observe(self) -> Observation:
        self.observation = self.conditions.vault.conceal(await self._batches.device.observe())
        self._record(events.Observed(observation=self.observation))
        return self.observation

    def _remember(self, step: Step) -> None:
        self.steps.append(step)
        if len(self.steps) > WHOLE_STEPS:
            self.steps[-WHOLE_STEPS - 1] = self.steps[-WHOLE_STEPS - 1].without_elements()

    def _record(self, event: events.Event) -> None:
        if not self._is_stored:
            self._is_stored = True
            self._record(events.Observed(observation=self.observation))
        real = not self._batches.device.info.disposable
        self._writer.append(event, durable=real and isinstance(event, events.Intended))
        if self.conditions.listener:
            self.conditions.listener(self, event)


def _copy(source: Path, copy: Path, leave_out: Path) -> None:
    """A folder may hold the runs, and so the very workspace that it is copied into."""

    def ignored(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(folder, name).resolve() in (leave_out, copy.parent.parent)]

    if source.is_dir():
        shutil.copytree(source, copy, ignore=ignored)
    else:
        shutil.copy(source, copy)


def _spent(run: Trajectory) -> Usage:
    return sum((usage_of(call.request, call.reply) for call in run.calls), Usage())


def _check_room(past: Trajectory, limits: Limits) -> None:
    reached = limits.reached(len(past.steps), _spent(past))
    if reached or seconds_spent(past) >= (limits.max_seconds or math.inf):
        why = reached[1] if reached else f"The limit of {limits.max_seconds:g} seconds was reached."
        raise SetupError(f"{why} What the run has spent still counts, so raise that limit to resume it.")


def _check(task: Task, devices: Sequence[Device], tools: Sequence[Tool], *, attaches: bool) -> None:
    if not 0 < len(task.instruction.strip()) <= MAX_INSTRUCTION:
        raise SetupError(f"The task must be said in words: 1 to {MAX_INSTRUCTION:,} characters.")
    if not devices:
        raise SetupError("A run needs a device. For tools alone, use the device `none`.")
    for missing in (path for path in task.attachments if attaches and not path.exists()):
        raise SetupError(f"The file {missing} does not exist.")
    named = {
        "devices": [device.info.name for device in devices],
        "tools": [tool.spec.name for tool in tools],
        "files": [path.name for path in task.attachments],
    }
    for kind, names in named.items():
        for name in (name for name in names if names.count(name) > 1):
            raise SetupError(f"Two {kind} are named {name}.")
