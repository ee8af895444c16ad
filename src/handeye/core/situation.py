"""Everything that a policy decides from."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from pydantic import JsonValue

from handeye.core.base import Frozen
from handeye.core.folding import Folds
from handeye.core.observation import Observation
from handeye.core.trajectory import Step, Task

# Steps older than this lose their elements in memory, which keeps long runs flat. The store keeps them.
WHOLE_STEPS = 8
ALWAYS_OFFERED = ("wait", "note", "ask_user", "take_over", "finish")

T = TypeVar("T")


class DeviceInfo(Frozen):
    name: str
    kind: Literal["browser", "desktop", "phone", "none"]
    actions: tuple[str, ...]  # the names of the actions that `perform` takes
    shell: str = ""  # for the model: which shell, on which machine, and what persists
    shell_confined: bool = False  # commands reach only the run's workspace
    disposable: bool = False  # nothing done here matters afterwards, so the gate only records


class ToolSpec(Frozen):
    name: str
    description: str
    parameters: dict[str, JsonValue]  # a JSON schema
    read_only: bool = False
    confined: bool = False  # it reaches only the run's workspace
    disposable: bool = False  # it reaches only a disposable environment


class SecretInfo(Frozen):
    placeholder: str  # what the model types, such as {{password}}
    site: str
    one_time: bool = False


class Offer(Frozen):
    """What a run lets the model use."""

    devices: tuple[DeviceInfo, ...]
    tools: tuple[ToolSpec, ...] = ()
    secrets: tuple[SecretInfo, ...] = ()
    answer_schema: str = ""  # as JSON

    @property
    def actions(self) -> frozenset[str]:
        names = {*ALWAYS_OFFERED, *(name for device in self.devices for name in device.actions)}
        return frozenset(names | {"switch"} if len(self.devices) > 1 else names)

    def device(self, name: str) -> DeviceInfo:
        return next(device for device in self.devices if device.name == name)


@dataclass(frozen=True)
class Situation:
    task: Task
    offer: Offer
    steps: tuple[Step, ...]  # without their model calls
    observation: Observation
    steps_left: int  # counting this one
    # Shared by the situations of one run.
    folds: Folds = field(default_factory=lambda: Folds(WHOLE_STEPS), compare=False, repr=False)

    @property
    def device(self) -> DeviceInfo:
        return self.offer.device(self.observation.device)

    def fold(self, name: Hashable, first: T, advance: Callable[[T, range], T]) -> T:
        """What all steps add up to, at the cost of the new ones. `advance` gives a new value, with the steps of those
        indices in it. `name` must tell apart all that it depends on, besides those steps and the ones before.
        """
        return self.folds.value(name, self.steps, first, advance)

    def for_each_step(self, name: Hashable, work_out: Callable[[int], T]) -> tuple[T, ...]:
        nothing: tuple[T, ...] = ()
        return self.fold(name, nothing, lambda known, new: known + tuple(map(work_out, new)))
