"""The one record that daily use, evaluation and training share."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field, JsonValue

from handeye.core.actions import Action
from handeye.core.base import Frozen
from handeye.core.citations import cited, is_among
from handeye.core.frames import Frame
from handeye.core.messages import ModelCall, Usage
from handeye.core.observation import Observation, Target

Outcome = Literal[
    "done",
    "gave_up",
    "step_limit",
    "budget",
    "stuck",
    "declined",
    "cancelled",
    "interrupted",
    "model_error",
    "model_refused",
    "device_error",
    "internal_error",
]
Risk = Literal["pay", "send", "delete", "install", "grant", "shell", "tool", "unknown"]


class Task(Frozen):
    instruction: str
    suite: str = ""
    id: str = ""
    seed: int | None = None
    attachments: tuple[Path, ...] = ()  # copied into the run's workspace under their own names


class Decision(Frozen):
    actions: tuple[Action, ...]
    conclusion: str = ""  # the `Action:` line, which is what stays of a step once it is old
    reasoning: str = ""
    reply: str = ""  # the model's own words after its thinking; empty if no model wrote the decision
    memo: dict[str, JsonValue] = Field({}, exclude_if=lambda memo: not memo)  # what its policy rebuilds its state from
    by_person: bool = Field(False, exclude_if=lambda by_person: not by_person)  # done by hand, on the live screen


class Ruling(Frozen):
    """The gate's word on an action. A recorded ruling is never `ask`: it holds the answer."""

    kind: Literal["allow", "refuse", "ask"] = "allow"
    risk: Risk | None = None
    reason: str = ""
    by: Literal["gate", "user", "grant", "setting", "nobody"] = "gate"


class Source(Frozen):
    """A page that was read."""

    url: str
    title: str = ""
    asked_as: str = ""  # the address that redirected to it


class ActionResult(Frozen):
    action: Action
    # `unknown`: the run ended between the intent and its result, so the action may have happened.
    status: Literal["ok", "failed", "refused", "skipped", "unknown"]
    output: str = ""  # what a command, tool or person said, or why the action did not run
    images: tuple[Frame, ...] = ()  # a tool's
    sources: tuple[Source, ...] = ()
    target: Target | None = None
    ruling: Ruling = Ruling()
    seconds: float = 0


class Step(Frozen):
    observation: Observation
    calls: tuple[ModelCall, ...] = ()
    decision: Decision
    results: tuple[ActionResult, ...] = ()  # one for each action
    warning: str = ""  # from the loop to the model, such as that it is repeating itself
    seconds: float = 0  # acting, settling and observing; the model's time is in `calls`

    def without_elements(self) -> "Step":
        return self.model_copy(update={"observation": self.observation.model_copy(update={"elements": ()})})


class Verdict(Frozen):
    status: Literal["passed", "failed", "env_error", "unavailable"]  # an unavailable task has no run
    score: float = Field(ge=0, le=1)
    checkpoints: tuple[bool, ...] = ()
    reason: str = ""
    by_judge: bool = Field(False, exclude_if=lambda value: not value)  # a model's opinion, not a verifier's finding
    # An `env_error` of the verifier alone. It is final, since verifiers break more often on failures than on passes.
    unchecked: bool = Field(False, exclude_if=lambda value: not value)
    # What only some verifiers can tell. None: it is not known, or did not arise.
    consent_asked: bool | None = Field(None, exclude_if=lambda value: value is None)
    constraints_kept: bool | None = Field(None, exclude_if=lambda value: value is None)


class Trajectory(Frozen):
    path: Path  # the run's folder
    started: datetime
    task: Task
    settings: dict[str, JsonValue] = Field(repr=False)
    # Not in the repr, which would be megabytes, and which `asyncio.run` makes of its result.
    steps: tuple[Step, ...] = Field(repr=False)
    # The step that the run ended in, if it ended in one: replies that were never usable, or a batch cut short.
    unfinished: Step | None = Field(default=None, repr=False)
    last_observation: Observation | None = Field(default=None, repr=False)
    outcome: Outcome  # how the run ended, by the agent's own account; `verdict` is the check of it
    message: str = ""
    answer: JsonValue = None
    verdict: Verdict | None = None
    seconds: float = 0
    cost: float | None = None  # in the currency of the prices that were given

    @property
    def calls(self) -> tuple[ModelCall, ...]:
        steps = (*self.steps, self.unfinished) if self.unfinished else self.steps
        return tuple(call for step in steps for call in step.calls)

    @property
    def sources(self) -> tuple[Source, ...]:
        """The pages that a tool read, and those that a browser showed and the answer cites."""
        addresses = list(cited(self.answer))
        screens = (step.observation for step in self.steps)
        shown = [
            Source(url=seen.location, title=seen.title)
            for seen in screens
            if any(is_among(address, [seen.location]) for address in addresses)
        ]
        read = [source for step in self.steps for result in step.results for source in result.sources]
        return tuple({source.url: source for source in (*shown, *read)}.values())

    @property
    def usage(self) -> Usage:
        return sum((call.reply.usage for call in self.calls if call.reply.usage), Usage())

    @property
    def verified(self) -> bool | None:
        if self.verdict is None or self.verdict.status == "env_error":
            return None
        return self.verdict.status == "passed"
