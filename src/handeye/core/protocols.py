"""The parts that can be swapped."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from pydantic import JsonValue

from handeye.core.actions import Action
from handeye.core.frames import Frame
from handeye.core.messages import ContextBudget, ModelCall, Reply, Request
from handeye.core.observation import Observation, Target
from handeye.core.situation import DeviceInfo, Situation, ToolSpec
from handeye.core.trajectory import Decision, Ruling, Source, Task, Trajectory, Verdict


@dataclass(frozen=True)
class Effect:
    """What a device or a tool reports after an action."""

    output: str = ""
    surprise: str = ""  # a change that ends the batch, such as "a dialog opened"
    images: tuple[Frame, ...] = ()
    sources: tuple[Source, ...] = ()  # the pages that were read


class Device(Protocol):
    """Raises `ActionFailed` for an action that cannot be done, and `DeviceError` when it is broken."""

    @property
    def info(self) -> DeviceInfo: ...

    async def begin(self, workspace: Path) -> None:
        """Get ready for a run whose downloads, uploads and commands use this folder."""

    async def observe(self) -> Observation:
        """The settled screen. Later actions are bound to it."""

    async def locate(self, action: Action) -> Target | None:
        """What the action would reach right now, without doing it."""

    async def perform(self, action: Action) -> Effect: ...

    async def close(self) -> None: ...


class Model(Protocol):
    """Raises `ModelError` or one of its kinds."""

    @property
    def name(self) -> str: ...

    async def complete(self, request: Request) -> Reply: ...

    async def close(self) -> None: ...


class Dialect(Protocol):
    """How one family of models is prompted and understood. All methods are pure."""

    def render(self, situation: Situation, budget: ContextBudget) -> Request:
        """Raises `ContextOverflow` if even the task and the newest screen do not fit."""

    def grammar(self, situation: Situation) -> str:
        """The valid replies, for `Request.grammar`."""

    def parse(self, text: str, situation: Situation, request: Request | None = None) -> Decision:
        """Raises `MalformedReply`, and nothing else, whatever the text.

        `request` is what the text answers. Pixels count in the frame as it was sent there, or else as it would be
        under the default budget.
        """

    def write(self, decision: Decision, situation: Situation, request: Request | None = None) -> str:
        """The reply that `parse` reads as this decision. Raises `ValueError` if the dialect cannot say it."""


class Policy(Protocol):
    async def decide(self, situation: Situation, record: Callable[[ModelCall], None]) -> Decision:
        """Choose the next batch, passing each model call to `record` as soon as it is over."""


@dataclass(frozen=True)
class Proposal:
    """An action in its context, as the gate and the user see it."""

    action: Action
    target: Target | None
    device: DeviceInfo


class Gate(Protocol):
    def rule(self, proposal: Proposal) -> Ruling: ...


@dataclass(frozen=True)
class Approval:
    """A person's answer to the gate. `run` and `task` also allow the like from now on."""

    scope: Literal["no", "once", "run", "task"]
    instead: str = ""  # with `no`: what the agent should do


class User(Protocol):
    """The person behind a run. None means that nobody answered."""

    async def answer(self, question: str) -> str | None: ...

    async def approve(self, question: str, grant: str | None) -> Approval | None:
        """`grant` describes what a lasting approval would cover, if one is on offer."""

    async def take_over(self, request: str) -> bool:
        """Return once the person has handed the device back; False if they did not help."""


class Tool(Protocol):
    @property
    def spec(self) -> ToolSpec: ...

    async def run(self, arguments: dict[str, JsonValue], workspace: Path) -> Effect:
        """Raises `ActionFailed`, whose message the model gets."""


@dataclass(frozen=True)
class Lease:
    """What an environment provides for one episode."""

    task: Task  # with its instruction, which may depend on the start state
    devices: Sequence[Device]
    user: User | None = None
    tools: Sequence[Tool] = ()
    reference: Policy | None = None  # a solution, if the task has one
    pointing: bool = False  # the instruction describes one thing, and the model is only asked where it is
    dialect: Dialect | None = None  # for a task that is one question, which the model is asked in the suite's way
    pictures: Sequence[Frame] = ()  # that the instruction speaks of; every request shows them
    groups: Mapping[str, str] | None = None  # as `Suite.groups`, for what depends on the seed


class Environment(Protocol):
    """The devices leased for one task, and its verifier. Raises `DeviceError` when it is broken."""

    async def reset(self) -> Lease:
        """Set the start state."""

    async def is_over(self) -> bool:
        """Whether the environment has ended the episode itself."""

    async def evaluate(self, trajectory: Trajectory) -> Verdict:
        """It is called again if it raises `VerifierError`."""

    async def release(self) -> None: ...
