"""A device: a panel of lamps that a click turns on and off."""

from pathlib import Path

from PIL import Image, ImageDraw

from handeye.assembly.settings import Settings
from handeye.core.actions import Action, Click
from handeye.core.errors import ActionFailed
from handeye.core.frames import Frame
from handeye.core.geometry import SCALE, Box
from handeye.core.observation import Element, Observation, Target
from handeye.core.protocols import Effect
from handeye.core.situation import DeviceInfo

ROOMS = ("Hall", "Kitchen", "Study")
SIDE = 120


def panel(name: str, detail: str, settings: Settings) -> "Panel":
    """`detail` is what follows the colon in `--device panel:DETAIL`."""
    return Panel(name)


class Panel:
    def __init__(self, name: str = "panel") -> None:
        self.info = DeviceInfo(name=name, kind="desktop", actions=("click",))
        self.lit: set[str] = set()

    async def begin(self, workspace: Path) -> None:
        pass

    async def observe(self) -> Observation:
        image = Image.new("RGB", (SIDE * len(ROOMS), SIDE))
        draw, lamps = ImageDraw.Draw(image), self._lamps()
        for lamp in lamps:
            draw.ellipse(lamp.box, "gold" if lamp.states else "grey")
            draw.text(lamp.box.centre, lamp.label, "black", anchor="mm")
        return Observation(device=self.info.name, frame=Frame.from_image(image), elements=lamps)

    async def locate(self, action: Action) -> Target:
        """The gate rules on this, and asks about whatever it cannot name."""
        if not isinstance(action, Click):
            raise ActionFailed("The panel can only be clicked.")
        number = int(action.point[0] * len(ROOMS) / (SCALE + 1)) if action.point else action.element or 0
        lamp = self._lamps()[number]
        return Target(role=lamp.role, label=lamp.label, box=lamp.box)

    async def perform(self, action: Action) -> Effect:
        self.lit ^= {(await self.locate(action)).label}
        return Effect()

    async def close(self) -> None:
        pass

    def _lamps(self) -> tuple[Element, ...]:
        return tuple(
            Element(
                role="switch",
                label=room,
                box=Box(SIDE * number, 0, SIDE * (number + 1), SIDE),
                states=("checked",) if room in self.lit else (),
            )
            for number, room in enumerate(ROOMS)
        )
