"""Qwen2.5-VL and GUI-Owl-1, whose points are pixels of the image as it was sent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from handeye.core.actions import Action, Drag
from handeye.core.messages import Sampling
from handeye.core.observation import Observation
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision
from handeye.dialects.budget import Detail, Draft
from handeye.dialects.checkpoint.base import PADDING
from handeye.dialects.checkpoint.by_device import ByDevice
from handeye.dialects.checkpoint.computer_use import ComputerArguments, ComputerTool
from handeye.dialects.checkpoint.gui_tool import Verb, point_of, unprompted
from handeye.dialects.checkpoint.histories import ProgressLine, next_move
from handeye.dialects.checkpoint.mobile_use import MobileTool
from handeye.dialects.checkpoint.qwen_frame import QwenFrame, qwen_pointing
from handeye.dialects.decisions import conclusion_of
from handeye.dialects.optics import Optics
from handeye.dialects.pictures import FINE_PATCH, Picture
from handeye.dialects.replies import Call, call_blocks, one_line, prose
from handeye.dialects.turns import seen_at

OPTICS = Optics(scale=None, patch=FINE_PATCH, min_pixels=78_400, max_pixels=10_035_200)


class _MobileTool(MobileTool):
    verbs = unprompted(MobileTool.verbs, "interact")


class _DesktopTool(ComputerTool):
    """GUI-Owl-1's words. Qwen2.5-VL's own `left_click` and `left_click_drag` are understood too."""

    verbs = (
        Verb("click", "Click the left button.", ("click",), optional=("coordinate",)),
        Verb("drag", "Drag from one point to another.", ("drag",), ("coordinate", "coordinate2")),
        *unprompted(ComputerTool.verbs, "left_click", "left_click_drag", "triple_click", "hscroll", "interact"),
    )

    def extend(self, batch: list[Action], verb: str, given: ComputerArguments, situation: Situation) -> list[Action]:
        return super().extend(batch, "left_click" if verb == "click" else verb, given, situation)

    def say(self, actions: Sequence[Action], observation: Observation) -> Iterator[dict[str, Any]]:
        for action in actions:
            if isinstance(action, Drag) and not action.hold:
                start, end = point_of(action.start, observation), point_of(action.end, observation)
                yield {"action": "drag", "coordinate": start, "coordinate2": end}
            else:
                (call,) = super().say([action], observation)
                yield call | {"action": "click"} if call["action"] == "left_click" else call


class _Qwen25Vl(QwenFrame, ProgressLine):
    role = ("You are a helpful assistant.",)
    response_format = ()
    closing = (
        "",
        "First reason inside <thinking></thinking>. Then write the <tool_call></tool_call> block.",
        "Last, sum up what it does in one sentence inside <conclusion></conclusion>.",
    )

    def spell(self, decision: Decision, calls: Sequence[Call]) -> str:
        conclusion = one_line(conclusion_of(decision)).replace("<", "‹")
        thinking = f"<thinking>\n{prose(decision.reasoning) or conclusion}\n</thinking>"
        return "\n".join([thinking, *call_blocks(calls, PADDING), f"<conclusion>\n{conclusion}\n</conclusion>"])


class Qwen25VlMobile(_Qwen25Vl):
    tool = _MobileTool()
    optics = OPTICS


class Qwen25VlDesktop(_Qwen25Vl):
    tool = _DesktopTool()
    optics = replace(OPTICS, max_pixels=2_352_000)
    sampling = Sampling(temperature=0, top_p=0.9, top_k=1, max_tokens=1000)
    screenshots = 3

    def compose(self, system: str, situation: Situation, detail: Detail, images: int) -> list[Draft]:
        """Still one message, but with a line for each step, and with the last screenshots under labels."""
        now = len(situation.steps)
        opening = next_move(situation, detail, self.progress(situation, detail))
        parts: list[str | Picture] = ["\n".join([opening, *self.closing, ""])]
        for index in range(max(detail.start, now + 1 - images), now + 1):
            if screen := self.screen(seen_at(situation, index), detail):
                parts += ["Current screenshot:\n" if index == now else f"Screenshot of step {index + 1}:\n", *screen]
        return [Draft("system", [system]), Draft("user", parts)]


class Qwen25Vl(ByDevice):
    pointing = qwen_pointing(OPTICS)
    desktop = Qwen25VlDesktop
    phone = Qwen25VlMobile
