"""What GUI-Owl-1.5's three dialects share, and the two that use points."""

from dataclasses import dataclass

from handeye.dialects.checkpoint.computer_use import MAX_SCROLL, SCREENS_PER_NOTCH, ComputerTool
from handeye.dialects.checkpoint.histories import SlidingWindow
from handeye.dialects.checkpoint.mobile_use import MobileTool
from handeye.dialects.checkpoint.qwen_frame import QwenFrame, qwen_pointing
from handeye.dialects.grammars import ACTION_LEAD
from handeye.dialects.optics import Optics


class GuiOwlDialect(QwenFrame, SlidingWindow):
    pointing = qwen_pointing(Optics(max_pixels=10_035_200))
    lead = ACTION_LEAD


class GuiOwlMobile(GuiOwlDialect):
    tool = MobileTool()


@dataclass(frozen=True, kw_only=True)
class GuiOwlComputer(GuiOwlDialect):
    screens_per_notch: float = SCREENS_PER_NOTCH
    max_scroll: float = MAX_SCROLL

    @property
    def tool(self) -> ComputerTool:
        return ComputerTool(self.screens_per_notch, self.max_scroll)
