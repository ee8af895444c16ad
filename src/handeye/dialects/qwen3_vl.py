"""Qwen3-VL without GUI fine-tuning, Instruct and Thinking."""

from collections.abc import Sequence

from handeye.core.geometry import SCALE
from handeye.core.messages import Sampling
from handeye.core.trajectory import Decision
from handeye.dialects.checkpoint.base import PADDING
from handeye.dialects.checkpoint.by_device import ByDevice
from handeye.dialects.checkpoint.computer_use import ComputerTool
from handeye.dialects.checkpoint.control import ASK_USER
from handeye.dialects.checkpoint.gui_tool import unprompted
from handeye.dialects.checkpoint.histories import ProgressLine, SlidingWindow
from handeye.dialects.checkpoint.mobile_use import MobileTool
from handeye.dialects.checkpoint.qwen_frame import QwenFrame, qwen_pointing
from handeye.dialects.decisions import conclusion_of
from handeye.dialects.grammars import ACTION_LEAD
from handeye.dialects.optics import Axes, Optics
from handeye.dialects.replies import Call, call_blocks, one_line

OPTICS = Optics(scale=999)


class _MobileTool(MobileTool):
    verbs = (ASK_USER, *unprompted(MobileTool.verbs, "key", "open", "interact"))


class DesktopTool(ComputerTool):
    # Upstream lists no `answer` either, and so cannot answer a question.
    verbs = unprompted(ComputerTool.verbs, "triple_click", "hscroll", "interact")

    def resolution(self, axes: Axes) -> str:
        return f"{SCALE}x{SCALE}"  # although its points are divided by 999


class Qwen3VlMobile(QwenFrame, ProgressLine):
    tool = _MobileTool()
    optics = OPTICS
    lead = ACTION_LEAD  # a constrained reply goes without its thought
    response_format = (
        "Every reply has three parts, in this order, and nothing else:",
        '1) A line that starts with "Thought:", with one sentence of reasoning.',
        '2) A line that starts with "Action:", with one short sentence that says what to do.',
        "3) One <tool_call> block that holds only the call.",
    )

    def spell(self, decision: Decision, calls: Sequence[Call]) -> str:
        conclusion = one_line(conclusion_of(decision))
        thought = one_line(decision.reasoning) or conclusion
        return "\n".join([f"Thought: {thought}", f"Action: {conclusion}", *call_blocks(calls, PADDING)])


class Qwen3VlDesktop(QwenFrame, SlidingWindow):
    tool = DesktopTool()
    optics = OPTICS
    sampling = Sampling(temperature=0, top_p=0.9, max_tokens=32_768)
    image_first = True
    lead = ACTION_LEAD


class Qwen3Vl(ByDevice):
    pointing = qwen_pointing(Optics())
    desktop = Qwen3VlDesktop
    phone = Qwen3VlMobile
