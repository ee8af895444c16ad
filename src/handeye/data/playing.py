"""Episodes that leave no run folder, and what is kept of an episode as a sample."""

import hashlib
import math
import tempfile
from collections.abc import Awaitable, Callable, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import Field, JsonValue

from handeye.agent.episode import Conditions, Episode
from handeye.agent.gate.rules import Rules
from handeye.agent.limits import Limits
from handeye.agent.loop import play
from handeye.agent.users import Nobody
from handeye.core.geometry import Box, Size
from handeye.core.protocols import Lease, Policy
from handeye.core.situation import Offer
from handeye.core.trajectory import Decision, Step, Task, Trajectory
from handeye.data.samples import Choice, Demonstration, ErrorKind
from handeye.dialects.pictures import MIN_PIXELS, at_most
from handeye.runs import events
from handeye.runs.writer import Unwritten

Pixels = Annotated[int, Field(ge=MIN_PIXELS)] | None  # the most that a stored frame may have


async def played(
    lease: Lease, policy: Policy, max_steps: int, is_over: Callable[[], Awaitable[bool]] | None = None
) -> tuple[Trajectory, Offer]:
    """The ordinary loop, recorded in memory."""
    steps: list[Step] = []

    def keep(episode: Episode, event: events.Event) -> None:
        if isinstance(event, events.Stepped):
            steps.append(episode.steps[-1])

    with tempfile.TemporaryDirectory() as folder:
        conditions = Conditions(
            Path(folder),
            Limits(max_steps=max_steps),
            lease.tools,
            user=lease.user or Nobody(),
            gate=Rules(tool.spec for tool in lease.tools),
            listener=keep,
            writer=Unwritten,
        )
        started, episode = datetime.now().astimezone(), Episode(lease.task, lease.devices, conditions)
        await play(episode, policy, is_over)
    assert episode.ending
    run = Trajectory(
        path=episode.path,
        started=started,
        task=episode.task,
        settings={"max_steps": max_steps},
        steps=tuple(steps),
        last_observation=episode.observation,
        outcome=episode.ending.outcome,
        message=episode.ending.message,
        answer=episode.ending.answer,
    )
    return run, episode.offer


def demonstration(
    task: Task,
    offer: Offer,
    max_steps: int,
    steps: Sequence[Step],
    masked: Iterable[int] = (),
    max_pixels: int | None = None,
    **provenance: JsonValue,
) -> Demonstration:
    """The same actions for the same task get the same id."""
    return Demonstration(
        id=_course(task, steps),
        domain=domain_of(offer),
        provenance=provenance,
        task=task,
        offer=offer,
        max_steps=max_steps,
        steps=tuple(_smaller(bare(step), max_pixels) for step in steps),
        masked=tuple(sorted(masked)),
    )


def choice(
    error: ErrorKind,
    task: Task,
    offer: Offer,
    max_steps: int,
    steps: Sequence[Step],
    at: Step,
    expected: Decision,
    max_pixels: int | None = None,
    **provenance: JsonValue,
) -> Choice:
    """The screen of the step `at`, which follows `steps`."""
    return Choice(
        id=identity(error, _course(task, steps)),
        domain=domain_of(offer),
        provenance=provenance,
        error=error,
        task=task,
        offer=offer,
        max_steps=max_steps,
        steps=tuple(_smaller(bare(step), max_pixels) for step in steps),
        observation=_smaller(at, max_pixels).observation,
        expected=expected.model_copy(update={"reply": "", "memo": {}}),
    )


def identity(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:24]


def domain_of(offer: Offer) -> str:
    kind = offer.devices[0].kind
    return "tool" if kind == "none" else kind


def _course(task: Task, steps: Sequence[Step]) -> str:
    taken = [(step.observation.device, each.model_dump_json()) for step in steps for each in step.decision.actions]
    return identity(task.instruction, task.id, task.seed, taken)


def bare(step: Step) -> Step:
    """Without timings, and without what belongs to one model or one dialect."""
    decision = step.decision.model_copy(update={"reply": "", "memo": {}, "by_person": False})
    results = tuple(result.model_copy(update={"seconds": 0.0}) for result in step.results)
    return step.model_copy(update={"calls": (), "decision": decision, "results": results, "seconds": 0.0})


def _smaller(step: Step, max_pixels: int | None) -> Step:
    frame = step.observation.frame
    if not (frame and max_pixels and math.prod(frame.size) > max_pixels):
        return step
    old, small = frame.size, at_most(frame, max_pixels).frame()
    elements = tuple(
        each.model_copy(update={"box": _scaled(each.box, old, small.size)}) for each in step.observation.elements
    )
    results = tuple(
        each.model_copy(update={"target": target.model_copy(update={"box": _scaled(target.box, old, small.size)})})
        if (target := each.target) and target.box
        else each
        for each in step.results
    )
    observation = step.observation.model_copy(update={"frame": small, "elements": elements})
    return step.model_copy(update={"observation": observation, "results": results})


def _scaled(box: Box, old: Size, new: Size) -> Box:
    """Rounded outwards, so that it never becomes empty."""
    across, down = new.width / old.width, new.height / old.height
    right, bottom = min(math.ceil(box.right * across), new.width), min(math.ceil(box.bottom * down), new.height)
    return Box(int(box.left * across), int(box.top * down), right, bottom)
