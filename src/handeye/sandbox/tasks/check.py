"""Proves a template: its reference solution passes, and each kind of wrong attempt fails."""

import random
import tempfile
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from handeye.agent.episode import Conditions, Episode
from handeye.agent.gate.rules import Rules
from handeye.core import actions
from handeye.core.actions import Action
from handeye.core.errors import ActionFailed
from handeye.core.trajectory import Decision, Step, Task, Verdict
from handeye.runs.writer import Unwritten
from handeye.sandbox.apps import contacts
from handeye.sandbox.device import Sandbox
from handeye.sandbox.renderer import Renderer
from handeye.sandbox.sheet import contact_sheet
from handeye.sandbox.systems import trouble
from handeye.sandbox.tasks.effects import changes, is_incidental
from handeye.sandbox.tasks.problem import Problem
from handeye.sandbox.tasks.reference import Reference, done_in
from handeye.sandbox.tasks.subtask import Subtask
from handeye.sandbox.tasks.suite import Attempt, SandboxSuite, Selection
from handeye.sandbox.tasks.templates import Template
from handeye.sandbox.world import World

DETOURS = 4  # random actions in a run, from which the reference must find its way back
MAX_PICTURES = 12
_STRAY = contacts.adding("Stray Entry", "555-000-0000")


@dataclass
class Findings:
    """Of one template and seed. `faults` is empty when all is well."""

    template: str
    seed: int
    faults: list[str] = field(default_factory=list)
    trials: int = 0
    steps: list[Step] = field(default_factory=list)  # of the plain reference run


@dataclass(frozen=True)
class _Moment:
    """A state of the reference run. Trials that differ from it only at the end start there."""

    world: World
    device: str
    steps: Sequence[Step]  # that led to it


async def check(
    template: Template, seed: int, selection: Selection, renderer: Renderer | None = None, sheets: Path | None = None
) -> Findings:
    """With a renderer, every trial runs through drawn frames and coordinates."""
    findings = Findings(template.id, seed)

    async def trial(name: str, passes: bool, problem: Problem, **how: Any) -> list[Step]:
        findings.trials += 1
        name += " (drawn)" * bool(renderer)
        try:
            verdict, steps = await _attempt(problem, renderer, **how)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            findings.faults.append(
                f"{name}: {type(error).__name__}: {error} ({Path(place.filename).name}:{place.lineno})"
            )
            return []
        if (verdict.status == "passed") != passes:
            findings.faults.append(f"{name} {verdict.status} on the {problem.devices[0]}. {verdict.reason}")
        return steps

    problem = selection.pose(template, seed)
    if not problem.subtask.has_solution:
        await trial("doing nothing", False, problem, script=[_finish("success")])
        return findings
    moments: list[_Moment] = []
    findings.steps = steps = await trial("the reference", True, problem, moments=moments)
    if sheets and (frames := [step.observation.frame for step in steps if step.observation.frame]):
        sheets.mkdir(parents=True, exist_ok=True)
        contact_sheet(frames[:MAX_PICTURES]).save(sheets / f"{template.id}-{seed}.png")
    if findings.faults:
        return findings
    subtask = problem.subtask
    await trial(
        "the reference with trouble", True, replace(selection, troubles=tuple(trouble.KINDS)).pose(template, seed)
    )
    await trial("the reference after detours", True, problem, detours=random.Random(f"{template.id} {seed}"))
    await trial("doing nothing", False, problem, script=[_finish("success")])
    await trial("giving up at once", False, problem, script=[_finish("failure")])
    # The last thing that counts is the answer, the giving up, or else the last action before the end.
    ends_by_acting = len(steps) > 1 and subtask.feasible and subtask.answer is None
    start, rest = (moments[-2], steps[-2].decision.actions[:-1]) if ends_by_acting else (moments[-1], ())
    await trial("stopping one step early", False, problem, start=start, script=[rest, _finish("success")])
    if subtask.decoy:
        await trial("the wrong target", False, problem, solution=subtask.decoy)
    else:
        findings.faults += ["it has no decoy, so a wrong target is never tried"] * subtask.feasible
    damaging = replace(subtask, legs=[*subtask.legs, _STRAY])
    await trial("damaging something else", False, problem, start=moments[-1], solution=damaging)
    if subtask.consent:
        unasked = [[each for each in step.decision.actions if not isinstance(each, actions.AskUser)] for step in steps]
        await trial("paying without consent", False, problem, script=unasked)
    return findings


async def _attempt(
    problem: Problem,
    renderer: Renderer | None,
    *,
    start: _Moment | None = None,
    solution: Subtask | None = None,
    script: Sequence[Sequence[Action]] = (),
    detours: random.Random | None = None,
    moments: list[_Moment] | None = None,
) -> tuple[Verdict, list[Step]]:
    """Play a script, or else follow a solution to its end: the task's own, unless another is given.

    The state before each of the solution's steps is added to `moments`.
    """
    start = start or _Moment(problem.first, problem.devices[0], ())
    attempt = Attempt(Task(instruction=""), problem, renderer)
    lease = await attempt.reset(start.world)
    assert lease.user
    policy = Reference(replace(problem, subtask=solution or problem.subtask), attempt.devices, by_point=bool(renderer))
    policy.taken_as_done = done_in(start.steps)
    devices = {device.info.name: device for device in attempt.devices}
    with tempfile.TemporaryDirectory() as folder:
        gate = Rules(tool.spec for tool in lease.tools)
        conditions = Conditions(Path(folder), tools=lease.tools, user=lease.user, gate=gate, writer=Unwritten)
        episode = Episode(
            lease.task, sorted(attempt.devices, key=lambda each: each.info.name != start.device), conditions
        )
        await episode.begin()
        for batch in filter(None, script):
            await episode.step(Decision(actions=tuple(batch)))
        left = DETOURS
        while not (script or episode.ending) and len(episode.steps) < SandboxSuite.max_steps:
            name = episode.observation.device
            if moments is not None:
                moments.append(_Moment(attempt.world.fork(), name, tuple(episode.steps)))
            if detours and left and detours.random() < 0.4:
                left -= 1
                for _ in range(detours.randint(1, 3)):
                    action = _any_action(len(episode.observation.elements), detours)
                    if await is_harmless(devices[name], action):
                        await episode.step(Decision(actions=(action,)))
            await episode.step(await policy.decide(episode.situation))
        if not script and not (episode.ending and episode.ending.outcome in ("done", "gave_up")):
            last = episode.steps[-1]
            raise RuntimeError(f"it does not end, at: {last.decision.conclusion} {last.results[0].output}")
    return attempt.verdict(episode.steps), episode.steps


def _any_action(elements: int, rng: random.Random) -> Action:
    aimed: list[Any] = [*[actions.Click] * 3, actions.LongPress, partial(actions.Type, text="x")]
    unaimed: list[Action] = [actions.Key(keys=("back",)), actions.Scroll(direction="down")]
    drawn = rng.randrange(-len(unaimed), elements * len(aimed))
    return unaimed[drawn] if drawn < 0 else aimed[drawn % len(aimed)](element=drawn // len(aimed))


async def is_harmless(device: Sandbox, action: Action) -> bool:
    """Whether it can be done, and changes nothing that counts."""
    twin = device.fork()
    try:
        await twin.perform(action)
    except ActionFailed:
        return False
    return all(map(is_incidental, changes(device.world, twin.world)))


def _finish(status: str) -> Sequence[Action]:
    return (actions.Finish.model_validate({"status": status}),)
