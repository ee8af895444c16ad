"""The model clicks known buttons on a test page, prompted and read exactly as in a run, with no element list."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw

from handeye.assembly.agent import Agent
from handeye.assembly.doctor.findings import Fault
from handeye.assembly.settings import Settings
from handeye.core.actions import Click
from handeye.core.errors import ModelError, ModelUnavailable, SetupError
from handeye.core.frames import Frame
from handeye.core.geometry import SCALE, Box, Size, to_pixel
from handeye.core.messages import ModelCall
from handeye.core.observation import Observation
from handeye.core.protocols import Lease
from handeye.core.situation import DeviceInfo, Offer, Situation
from handeye.core.trajectory import Task
from handeye.core.wording import quoted, shortened

PAGE = Size(1280, 720)
# Far from the middle and the diagonal, where conventions agree. One target alone would fit any scale.
TARGETS = {"Archive": Box(1010, 150, 1170, 210), "Export": Box(300, 540, 460, 600)}
_BUTTONS = TARGETS | {"Rename": Box(90, 150, 250, 210), "Print": Box(780, 420, 940, 480)}
_NUMBERS = re.compile(r"\d*\.?\d+(?:(?:\s*,\s*(?:\W?y\W+)?|\s+)\d*\.?\d+)+")
_IN_PIXELS = "Use a dialect that counts in pixels, such as --dialect qwen2.5-vl or ui-tars."
_NO_DIALECT = "No dialect reads that. Let another model point for it with --grounder."

Pair = tuple[float, float]


@dataclass(frozen=True)
class Shot:
    label: str
    calls: Sequence[ModelCall]
    landed: tuple[int, int] | None  # the pixel that a run would have clicked

    def holds(self, pixel: Pair | None) -> bool:
        box = TARGETS[self.label]
        return pixel is not None and box.left <= pixel[0] < box.right and box.top <= pixel[1] < box.bottom

    @property
    def written(self) -> Pair | None:
        """The last point, or the middle of the last box, in the first reply: before any correction."""
        runs = _NUMBERS.findall(self.calls[0].reply.text)
        numbers = [float(each) for each in re.findall(r"\d*\.?\d+", runs[-1])] if runs else []
        if len(numbers) not in (2, 4):
            return None
        return (numbers[0] + numbers[-2]) / 2, (numbers[1] + numbers[-1]) / 2

    def __str__(self) -> str:
        if self.landed:
            where = "{},{}, and it is at {},{}".format(*self.landed, *TARGETS[self.label].centre)
            return f"The click for {self.label} fell on pixel {where}."
        last = self.calls[-1]
        return (
            f"For {self.label} it said {quoted(shortened(last.reply.text, 200))}. {last.error or 'That is no click.'}"
        )


class Examinee(Agent):
    @classmethod
    async def prove(cls, settings: Settings) -> str:
        apart = {"tools", "mcp", "secret"}  # which a click does not need
        async with cls(**{name: getattr(settings, name) for name in settings.model_fields_set - apart}) as agent:
            if agent.model is None:
                raise SetupError(f"{settings.model} is no model. Name one with --model.")
            page = draw_page()
            shots = [await agent._shoot(page, label) for label in TARGETS]
        setup = (
            f"Dialect {agent.settings.dialect}; served by {shots[0].calls[0].reply.served_by or 'an unknown server'}."
        )
        misses = [shot for shot in shots if not shot.holds(shot.landed)]
        if misses:
            raise Fault(f"{_diagnosis(shots)}\n{misses[0]}\n{setup}")
        unusable = sum(bool(call.error) for shot in shots for call in shot.calls)
        return f"Clicked both targets by point{f', after {unusable} unusable replies' * bool(unusable)}. {setup}"

    async def _shoot(self, page: Frame, label: str) -> Shot:
        task = Task(instruction=f'Click the "{label}" button.')
        device = DeviceInfo(name="desktop", kind="desktop", actions=("click", "type", "key", "scroll"))
        situation = Situation(task, Offer(devices=(device,)), (), Observation(device=device.name, frame=page), 10)
        calls: list[ModelCall] = []
        try:
            decision = await self._policy(Lease(task, ())).decide(situation, calls.append)
        except ModelError as error:
            if isinstance(error, ModelUnavailable) or not calls:
                raise
            return Shot(label, calls, None)
        points = (action.point for action in decision.actions if isinstance(action, Click) and action.point)
        return Shot(label, calls, next((to_pixel(point, PAGE) for point in points), None))


def draw_page() -> Frame:
    image = Image.new("RGB", PAGE, "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, PAGE.width, 80), "#e8ebf0")
    draw.text((40, 40), "Documents", "black", anchor="lm", font_size=32)
    for label, box in _BUTTONS.items():
        draw.rounded_rectangle(box, 10, "#1d5fd1")
        draw.text(box.centre, label, "white", anchor="mm", font_size=26)
    return Frame.from_image(image)


def _diagnosis(shots: Sequence[Shot]) -> str:
    """Names the convention under which every first reply would have hit."""
    points = [point for shot in shots if (point := shot.written)]
    if len(points) < len(shots):
        return "It did not answer with a click by point. Check --dialect, and the server's chat template."

    def fits(width: float, height: float, points: Sequence[Pair] = points) -> bool:
        pixels = ((x * PAGE.width / width, y * PAGE.height / height) for x, y in points)
        return all(map(Shot.holds, shots, pixels))

    sent = [frame for message in shots[0].calls[0].request.messages for frame in message.frames][-1].size
    scale = statistics.fmean(
        point[0] / TARGETS[shot.label].centre[0] for shot, point in zip(shots, points, strict=True)
    )
    if fits(SCALE, SCALE):
        return (
            "Its points are right in 0-1000, and this dialect does not read them so. "
            "Use its own, such as --dialect qwen3-vl, gui-owl or handeye."
        )
    if fits(*sent):
        return f"It points in pixels of the image that was sent, {sent.width}x{sent.height}. {_IN_PIXELS}"
    if fits(SCALE, SCALE, [(x, y) for y, x in points]):
        return f"It points in 0-1000 with y before x. {_NO_DIALECT}"
    for extent, name in ((1, "fractions from 0 to 1"), (100, "percent")):
        if fits(extent, extent):
            return f"It points in {name}. {_NO_DIALECT}"
    if scale and fits(PAGE.width * scale, PAGE.height * scale):
        return (
            f"It points in pixels of a resized image, about {PAGE.width * scale:.0f}x{PAGE.height * scale:.0f}, though "
            f"{sent.width}x{sent.height} was sent. Set the server's min_pixels and max_pixels so that it does not "
            f"resize. {_IN_PIXELS}"
        )
    return (
        "It missed, in every known coordinate convention, so it may not see the image. Check that the server has "
        "loaded the vision part (for GGUF, the mmproj file), and try the original weights or another server version."
    )
