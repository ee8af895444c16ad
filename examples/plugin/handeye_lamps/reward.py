"""A reward: the sandbox's own, less for each step. Train on the suite `brisk` with `partial_credit = true`."""

from handeye.core.suites import Place
from handeye.core.trajectory import Task, Trajectory, Verdict
from handeye.sandbox.tasks.suite import Attempt, SandboxSuite

DISCOUNT = 0.99


class Brisk(SandboxSuite):
    def environment(self, task: Task, place: Place | None = None) -> Attempt:
        return Discounted(task, super().environment(task, place).problem, self.renderer)


class Discounted(Attempt):
    async def evaluate(self, trajectory: Trajectory) -> Verdict:
        verdict = await super().evaluate(trajectory)
        return verdict.model_copy(update={"score": verdict.score * DISCOUNT ** len(trajectory.steps)})
