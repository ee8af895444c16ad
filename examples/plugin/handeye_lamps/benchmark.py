"""A benchmark: turn on one lamp, and no other."""

from collections.abc import Sequence

from handeye.core.protocols import Lease
from handeye.core.suites import Place, Provisions, Suite
from handeye.core.trajectory import Task, Trajectory, Verdict
from handeye_lamps.device import ROOMS, Panel


class Lamps(Suite):
    version = "1"
    max_steps = 5

    def __init__(self, detail: str, provisions: Provisions) -> None:
        """`detail` is what follows the colon in `handeye eval lamps:DETAIL`."""

    def task_ids(self) -> Sequence[str]:
        return ROOMS

    def environment(self, task: Task, place: Place | None = None) -> "Room":
        return Room(task)


class Room:
    def __init__(self, task: Task) -> None:
        self._task = task.model_copy(update={"instruction": f"Turn on the light in the {task.id}."})
        self._panel = Panel()

    async def reset(self) -> Lease:
        return Lease(self._task, [self._panel])

    async def is_over(self) -> bool:
        return False

    async def evaluate(self, trajectory: Trajectory) -> Verdict:
        if self._panel.lit == {self._task.id}:
            return Verdict(status="passed", score=1)
        return Verdict(status="failed", score=0, reason=f"Lit: {', '.join(sorted(self._panel.lit)) or 'none'}.")

    async def release(self) -> None:
        await self._panel.close()
