"""What all grounding suites share. An episode is one decision on a still image."""

import asyncio
import hashlib
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from PIL import ExifTags, Image

from handeye.core.actions import Action, Click
from handeye.core.errors import DeviceError, SetupError
from handeye.core.frames import Frame
from handeye.core.geometry import Size, to_pixel
from handeye.core.images import as_seen
from handeye.core.observation import Observation
from handeye.core.protocols import Effect, Lease
from handeye.core.situation import DeviceInfo
from handeye.core.suites import Place, Suite
from handeye.core.trajectory import Task, Trajectory, Verdict
from handeye.suites.grounding.targets import Region


@dataclass(frozen=True)
class Example:
    id: str
    image: Path
    instruction: str
    target: Region | None  # None: it is not there, and only saying so is right
    groups: dict[str, str] = field(default_factory=dict)
    size: Size | None = None  # that the target was measured in, if the data set states one

    def verdict(self, point: tuple[float, float] | None, size: Size) -> Verdict:
        """For a 0-1000 point, or None for a refusal."""
        if point is None:
            right, said = self.target is None, "It said that the target is absent"
        else:
            right = self.target is not None and self.target.holds(point, self.size or size)
            said = f"It pointed at {to_pixel(point, size)}"
        if right:
            return Verdict(status="passed", score=1, reason=f"{said}.")
        return Verdict(status="failed", score=0, reason=f"{said}; the target is {self.target or 'absent'}.")


class GroundingSuite(Suite):
    max_steps = 1

    def __init__(self, examples: Iterable[Example], origin: Path) -> None:
        self.examples: dict[str, Example] = {}
        digest = hashlib.sha256()
        for example in examples:
            if self.examples.setdefault(example.id, example) is not example:
                raise SetupError(f"Two examples in {origin} have the id {example.id}.")
            if not example.image.is_file():
                raise SetupError(f"The image {example.image}, of example {example.id}, is not there.")
            placeless = replace(example, image=Path(example.image.name))
            digest.update(f"{placeless}{example.image.stat().st_size}".encode())
        if not self.examples:
            raise SetupError(f"There are no examples in {origin}.")
        self.version = f"examples {digest.hexdigest()[:12]}, adapter 1"

    def task_ids(self) -> Sequence[str]:
        return list(self.examples)

    def groups(self, task_id: str) -> dict[str, str]:
        return self.examples[task_id].groups

    def environment(self, task: Task, place: Place | None = None) -> "Question":
        return Question(task, self.examples[task.id])


class Question:
    def __init__(self, task: Task, example: Example) -> None:
        self._task, self._example = task, example

    async def reset(self) -> Lease:
        try:
            self._still = Still(await asyncio.to_thread(_lossless, self._example.image))
        except SetupError as error:
            raise DeviceError(str(error)) from None
        task = self._task.model_copy(update={"instruction": self._example.instruction})
        return Lease(task, [self._still], pointing=True)

    async def is_over(self) -> bool:
        return self._still.point is not None

    async def evaluate(self, trajectory: Trajectory) -> Verdict:
        if self._still.point is None and trajectory.outcome != "gave_up":
            return Verdict(status="failed", score=0, reason=f"It neither pointed nor refused. {trajectory.message}")
        return self._example.verdict(self._still.point, self._still.frame.size)

    async def release(self) -> None:
        pass


class Still:
    """An image as a device, which remembers where it was clicked."""

    info = DeviceInfo(name="image", kind="desktop", actions=("click",), disposable=True)

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.point: tuple[float, float] | None = None

    async def begin(self, workspace: Path) -> None:
        pass

    async def observe(self) -> Observation:
        return Observation(device=self.info.name, frame=self.frame)

    async def locate(self, action: Action) -> None:
        return None

    async def perform(self, action: Action) -> Effect:
        assert isinstance(action, Click)
        self.point = action.point
        return Effect()

    async def close(self) -> None:
        pass


def _lossless(path: Path) -> Frame:
    upright = as_seen(path)
    with Image.open(path) as stored:
        is_upright = stored.getexif().get(ExifTags.Base.Orientation, 1) == 1
        if stored.format in ("PNG", "JPEG") and is_upright and _is_plain(stored):
            return Frame.from_bytes(path.read_bytes())
    upright.save(png := io.BytesIO(), "PNG")
    return Frame.from_bytes(png.getvalue())


def _is_plain(image: Image.Image) -> bool:
    """Whether every reader of it sees the same colours."""
    if image.mode == "RGBA":
        return image.getchannel("A").getextrema() == (255, 255)
    return image.mode in ("RGB", "L", "P") and not image.has_transparency_data
