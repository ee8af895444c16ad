"""The sandbox as a Gymnasium environment: `gymnasium.make("handeye.sandbox.gym:Sandbox-v0")`."""

import asyncio
import json
import os
import tempfile
import threading
from collections.abc import Coroutine, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from handeye.agent.episode import Conditions, Episode
from handeye.agent.limits import Limits
from handeye.core import registry
from handeye.core.errors import MalformedReply, SetupError, missing_extra
from handeye.core.trajectory import Decision, Task
from handeye.sandbox import catalog
from handeye.sandbox.renderer import Renderer
from handeye.sandbox.tasks.suite import Attempt, SandboxSuite, Selection

try:
    import gymnasium
    import numpy
except ImportError:
    raise missing_extra("The Gymnasium environment", "gym") from None

T = TypeVar("T")
Seen = dict[str, Any]
_SEEDS = 2**31


class Words(gymnasium.Space[str]):
    """Any text. Gymnasium's own space needs an alphabet and a length."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        """A click somewhere, in the handeye dialect."""
        call = {"name": "click", "arguments": {"point": self.np_random.integers(1001, size=2).tolist()}}
        return f"Action: Click.\n<tool_call>{json.dumps(call)}</tool_call>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Words)


class Pictures(gymnasium.Space[Any]):
    """RGB arrays of any size, since the seed and the device decide the screen's."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, numpy.ndarray) and x.dtype == numpy.uint8 and x.shape[2:] == (3,)

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        return self.np_random.integers(256, size=(915, 412, 3), dtype=numpy.uint8)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pictures)


class _Studio:
    """The event loop and the browser that a process's environments share."""

    def __init__(self, browser_path: Path | None) -> None:
        self.renderer = Renderer(browser_path=browser_path)
        self.users: set[int] = set()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()


@cache
def _studio(process: int, browser_path: Path | None) -> _Studio:
    return _Studio(browser_path)


class SandboxEnv(gymnasium.Env[Seen, str | Decision]):
    """An action is a model's reply in `dialect`, or a `Decision`. The reward is 1 at the end of a task that passed.

    `only` is what follows `sandbox:` in a suite's name. Runs are kept only if `runs_dir` is given.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012 - Gymnasium's own declaration

    def __init__(
        self,
        only: str = "train",
        tasks: Sequence[str] = (),
        *,
        dialect: str = "handeye",
        max_steps: int = SandboxSuite.max_steps,
        apps: Sequence[str | Path] = (),
        runs_dir: str | Path | None = None,
        browser_path: Path | None = None,
        render_mode: str | None = None,
    ) -> None:
        catalog.load(map(Path, apps))
        self._selection = Selection.parse(only)
        self._templates = self._selection.templates([tasks] if isinstance(tasks, str) else tasks)
        self.dialect = registry.load("dialect", dialect)()
        self.render_mode = render_mode
        self.action_space = Words()
        parts: dict[str, gymnasium.Space[Any]] = {name: Words() for name in ("instruction", "screen", "results")}
        self.observation_space = gymnasium.spaces.Dict(parts | ({"frame": Pictures()} if self._selection.draw else {}))
        self._limits = Limits(max_steps=max_steps)
        self._runs_dir = runs_dir
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._studio = _studio(os.getpid(), browser_path)
        self._episode: Episode | None = None

    @property
    def episode(self) -> Episode:
        """Its `situation` is what `dialect.render` makes a prompt from."""
        if not self._episode:
            raise SetupError("Call reset first.")
        return self._episode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Seen, dict[str, Any]]:
        """`options` may name the `task` and its `seed`, as an evaluation's results do. Else they are drawn."""
        super().reset(seed=seed)
        drawn = self._templates[self.np_random.integers(len(self._templates))]
        chosen: dict[str, Any] = {"task": drawn.id, "seed": int(self.np_random.integers(_SEEDS)), **(options or {})}
        if len(chosen) > 2:
            raise SetupError("The options of reset are task and seed.")
        template = self._selection.template(chosen["task"])
        self._leave()
        self._studio.users.add(id(self))
        task = Task(instruction="", suite="sandbox", id=template.id, seed=chosen["seed"])
        renderer = self._studio.renderer if self._selection.draw else None
        self._attempt = Attempt(task, self._selection.pose(template, chosen["seed"]), renderer)
        self._lease = lease = self._studio.run(self._attempt.reset())
        self._scratch = tempfile.TemporaryDirectory(prefix="handeye-gym-")
        assert lease.user
        folder = Path(self._runs_dir or self._scratch.name)
        conditions = Conditions(folder, limits=self._limits, tools=lease.tools, user=lease.user)
        self._episode, self._turns = Episode(lease.task, lease.devices, conditions), 0
        self._studio.run(self._episode.begin())
        return self._seen([]), chosen

    def step(self, action: str | Decision) -> tuple[Seen, float, bool, bool, dict[str, Any]]:
        episode = self.episode
        if episode.ending:
            raise SetupError("This episode is over. Call reset.")
        self._turns += 1  # a reply that cannot be read uses one up too
        try:
            decision = action if isinstance(action, Decision) else self.dialect.parse(action, episode.situation)
            step = self._studio.run(episode.step(decision))
            results = [{"status": result.status, "output": result.output} for result in step.results]
        except MalformedReply as error:
            results = [{"status": "malformed", "output": str(error)}]
        if limit := self._limits.reached(self._turns, episode.usage):
            episode.end(*limit)
        if not episode.ending:
            return self._seen(results), 0.0, False, False, {}
        episode.judge(verdict := self._attempt.verdict(episode.steps))
        cut_off = episode.ending.outcome == "step_limit"
        info = {"outcome": episode.ending.outcome, "score": verdict.score, "reason": verdict.reason}
        return self._seen(results), float(verdict.status == "passed"), not cut_off, cut_off, info

    def reference(self) -> Decision:
        """What the task's reference solution would do now."""
        episode = self.episode
        assert self._lease.reference
        return self._studio.run(self._lease.reference.decide(episode.situation, episode.record_call))

    def render(self) -> Any:
        frame = self.episode.observation.frame
        return numpy.array(frame.image()) if frame and self.render_mode else None

    def close(self) -> None:
        self._leave()
        self._studio.users.discard(id(self))
        if not self._studio.users:
            self._studio.run(self._studio.renderer.close())

    def _leave(self) -> None:
        if self._episode:
            self._episode.end("cancelled", "The environment was reset or closed.")
        if self._scratch:
            self._scratch.cleanup()
        self._episode = self._scratch = None

    def _seen(self, results: list[dict[str, str]]) -> Seen:
        observation = self.episode.observation
        return {
            "instruction": self.episode.task.instruction,
            "screen": observation.model_dump_json(exclude={"frame"}, exclude_defaults=True),
            "results": json.dumps(results, ensure_ascii=False),
            **({"frame": numpy.array(observation.frame.image())} if observation.frame else {}),
        }


gymnasium.register("Sandbox-v0", f"{__name__}:SandboxEnv")
