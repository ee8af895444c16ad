"""The sandbox's tasks as a suite and as environments."""

import fnmatch
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, Self, get_args

from handeye.core.actions import Finish
from handeye.core.errors import SetupError, Unavailable
from handeye.core.protocols import Lease
from handeye.core.suites import Place, Provisions, Suite
from handeye.core.trajectory import Step, Task, Trajectory, Verdict
from handeye.sandbox import catalog, shell
from handeye.sandbox.device import Sandbox
from handeye.sandbox.interface import Kind
from handeye.sandbox.renderer import Renderer
from handeye.sandbox.systems import trouble
from handeye.sandbox.tasks.problem import Problem
from handeye.sandbox.tasks.reference import Reference
from handeye.sandbox.tasks.templates import TEMPLATES, Tag, Template
from handeye.sandbox.tasks.user import SimulatedUser
from handeye.sandbox.tools import tools_of
from handeye.sandbox.world import Language, Split, Variant, World, some_language


@dataclass(frozen=True)
class Selection:
    """What follows the colon in a suite's name, such as `sandbox:phone,test,zh,trouble`."""

    device: Kind | None = None
    split: Split | None = None  # none: every template, with the test split's seeds and words
    language: Language | None = None
    troubles: tuple[str, ...] = ()
    draw: bool = True
    batched: bool = True  # else reference solutions take one action a step

    @classmethod
    def parse(cls, detail: str) -> Self:
        choices = {"device": get_args(Kind), "split": get_args(Split), "language": get_args(Language)}
        fields: dict[str, Any] = {}
        for word in filter(None, (word.strip() for word in detail.split(","))):
            name = next((name for name, values in choices.items() if word in values), None)
            if name and name not in fields:
                fields[name] = word
            elif word == "trouble" or word in trouble.KINDS:
                fields["troubles"] = (*fields.get("troubles", ()), *(trouble.KINDS if word == "trouble" else [word]))
            elif word == "undrawn":
                fields["draw"] = False
            elif word == "unbatched":
                fields["batched"] = False
            else:
                known = "; ".join(" or ".join(values) for values in choices.values())
                raise SetupError(
                    f"{word!r} does not fit in the suite's name. After `sandbox:` come, with commas: {known}; "
                    f"trouble, or any of {', '.join(trouble.KINDS)}; undrawn; unbatched."
                )
        return cls(**fields)

    def templates(self, patterns: Sequence[str] = ()) -> list[Template]:
        admitted = [
            name
            for name, template in sorted(TEMPLATES.items())
            if self.device in (None, *template.devices) and self.split in (None, template.split)
        ]
        for pattern in patterns:
            if not fnmatch.filter(admitted, pattern):
                raise SetupError(f"No template matches {pattern!r}. `handeye sandbox list` shows them.")
        return [TEMPLATES[name] for name in admitted if any(fnmatch.fnmatch(name, each) for each in patterns or "*")]

    def template(self, name: str) -> Template:
        if len(found := self.templates([name])) > 1:
            raise SetupError(f"{name!r} matches {len(found)} templates. Name one.")
        return found[0]

    def variant(self, seed: int) -> Variant:
        return Variant.of(seed, self.split or "test", self.language)

    def pose(self, template: Template, seed: int) -> Problem:
        # By template too, or else a suite at one seed would be all in one language.
        language = self.language or some_language(random.Random(f"language {template.id} {seed}"))
        problem = Problem.pose(template, replace(self.variant(seed), language=language), self.device, self.troubles)
        return replace(problem, batched=self.batched)


class SandboxSuite(Suite):
    max_steps = 300

    def __init__(
        self, detail: str = "", provisions: Provisions = Provisions(), renderer: Renderer | None = None
    ) -> None:
        catalog.load()
        self.selection = Selection.parse(detail)
        self.version = ", ".join([f"handeye {version('handeye')}", *catalog.additions()])
        self.renderer = renderer or (Renderer(browser_path=provisions.browser_path) if self.selection.draw else None)

    def training_detail(self, detail: str) -> str:
        return detail if self.selection.split else f"{detail},train".lstrip(",")

    def task_ids(self) -> Sequence[str]:
        return [template.id for template in self.selection.templates()]

    def groups(self, task_id: str) -> dict[str, str]:
        template = TEMPLATES[task_id]
        skill = next((tag for tag in get_args(Tag) if tag in template.tags), "plain")
        return {"app": task_id.partition(".")[0], "skill": skill, "split": template.split}

    def environment(self, task: Task, place: Place | None = None) -> "Attempt":
        return Attempt(task, self.selection.pose(TEMPLATES[task.id], task.seed or 0), self.renderer)

    async def close(self) -> None:
        if self.renderer:
            await self.renderer.close()


class Attempt:
    """One try at a problem. Without a renderer, nothing is drawn."""

    def __init__(self, task: Task, problem: Problem, renderer: Renderer | None = None) -> None:
        self.task = task.model_copy(update={"instruction": problem.instruction})
        self.problem = problem
        self.world: World = problem.first
        self.devices: list[Sandbox] = []
        self._renderer = renderer

    async def reset(self, start: World | None = None) -> Lease:
        """`start` is a later state of the problem's world to go on from."""
        problem, renderer = self.problem, self._renderer
        if problem.needs_shell and (why := await shell.obstacle()):
            raise Unavailable(f"This task needs a confined shell. {why}")
        self.world = world = (start or problem.first).fork()
        self.devices = [
            Sandbox(kind, world, renderer=renderer, draw=bool(renderer), with_shell=problem.needs_shell)
            for kind in problem.devices
        ]
        tools = [tool for app in problem.subtask.tools for tool in tools_of(app, world)]
        user, reference = SimulatedUser(world, problem.subtask), Reference(problem, self.devices)
        lease = Lease(self.task, self.devices, user, tools, reference if problem.subtask.has_solution else None)
        return replace(lease, groups={"device": " and ".join(sorted(problem.devices))})

    async def is_over(self) -> bool:
        return False

    async def evaluate(self, trajectory: Trajectory) -> Verdict:
        return self.verdict(trajectory.steps)

    def verdict(self, steps: Sequence[Step]) -> Verdict:
        done = (result.action for step in steps[-1:] for result in step.results if result.status == "ok")
        return self.problem.verify(self.world, next((action for action in done if isinstance(action, Finish)), None))

    async def release(self) -> None:
        pass
