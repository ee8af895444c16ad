"""GUI-Owl-1.5, Instruct and Think: a dialect for each kind of device, and one that picks among them."""

from dataclasses import dataclass

from handeye.core.messages import ContextBudget, Request
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision
from handeye.dialects.gui_owl.base import GuiOwlDialect
from handeye.dialects.gui_owl.browser import GuiOwlBrowser
from handeye.dialects.gui_owl.computer import GuiOwlComputer
from handeye.dialects.gui_owl.mobile import GuiOwlMobile

__all__ = ["GuiOwl", "GuiOwlBrowser", "GuiOwlComputer", "GuiOwlMobile"]

_BY_KIND: dict[str, type[GuiOwlDialect]] = {
    "phone": GuiOwlMobile,
    "browser": GuiOwlBrowser,
    "desktop": GuiOwlComputer,
    "none": GuiOwlComputer,
}


@dataclass(frozen=True, kw_only=True)
class GuiOwl:
    system_prompt: str | None = None

    def render(self, situation: Situation, budget: ContextBudget) -> Request:
        return self._for(situation).render(situation, budget)

    def grammar(self, situation: Situation) -> str:
        return self._for(situation).grammar(situation)

    def parse(self, text: str, situation: Situation) -> Decision:
        return self._for(situation).parse(text, situation)

    def write(self, decision: Decision, situation: Situation) -> str:
        return self._for(situation).write(decision, situation)

    def _for(self, situation: Situation) -> GuiOwlDialect:
        return _BY_KIND[situation.device.kind](system_prompt=self.system_prompt)
