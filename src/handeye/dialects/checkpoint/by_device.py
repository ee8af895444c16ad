"""A family whose dialect depends on the kind of device that it is working."""

from dataclasses import dataclass
from typing import ClassVar

from handeye.core.messages import ContextBudget, Request
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision
from handeye.dialects.checkpoint.base import CheckpointDialect
from handeye.dialects.pointing import Pointing


@dataclass(frozen=True, kw_only=True)
class ByDevice:
    system_prompt: str | None = None

    pointing: ClassVar[Pointing | None]
    desktop: ClassVar[type[CheckpointDialect]]  # also for any kind that has none of its own
    phone: ClassVar[type[CheckpointDialect]]
    browser: ClassVar[type[CheckpointDialect] | None] = None

    def render(self, situation: Situation, budget: ContextBudget) -> Request:
        return self._for(situation).render(situation, budget)

    def grammar(self, situation: Situation) -> str:
        return self._for(situation).grammar(situation)

    def parse(self, text: str, situation: Situation, request: Request | None = None) -> Decision:
        return self._for(situation).parse(text, situation, request)

    def write(self, decision: Decision, situation: Situation, request: Request | None = None) -> str:
        return self._for(situation).write(decision, situation, request)

    def _for(self, situation: Situation) -> CheckpointDialect:
        own = {"phone": self.phone, "browser": self.browser}.get(situation.device.kind)
        return (own or self.desktop)(system_prompt=self.system_prompt)
