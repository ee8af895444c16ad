"""The project's own dialect, for general models and for models trained here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from handeye.core.actions import Action
from handeye.core.errors import MalformedReply
from handeye.core.messages import ContextBudget, Request, Sampling
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision
from handeye.dialects.budget import fit
from handeye.dialects.decisions import confirmed, decide, named_action
from handeye.dialects.grammars import reply_grammar
from handeye.dialects.handeye.descriptions import with_points
from handeye.dialects.handeye.grammar import possible_calls
from handeye.dialects.handeye.history import compose, reply_for, window_starts
from handeye.dialects.handeye.native import compose_native, functions
from handeye.dialects.handeye.prompt import POINTING, native_prompt, offered_names, system_prompt
from handeye.dialects.pointing import Pointing
from handeye.dialects.replies import Call, read_reply

SAMPLING = Sampling(max_tokens=4096)


@dataclass(frozen=True, kw_only=True)
class Handeye:
    system_prompt: str | None = None
    # Targets are given in words instead of points. `parse` then only checks a reply, and `aimed` gives its decision.
    describes: bool = False

    pointing: ClassVar[Pointing] = POINTING

    def render(self, situation: Situation, budget: ContextBudget) -> Request:
        system = system_prompt(situation.offer, self.describes) if self.system_prompt is None else self.system_prompt
        return fit(partial(compose, system, situation), window_starts(situation, budget.images), budget, SAMPLING)

    def grammar(self, situation: Situation) -> str:
        return reply_grammar(possible_calls(situation, self.describes))

    def parse(self, text: str, situation: Situation, request: Request | None = None) -> Decision:
        return self.aimed(text, situation, lambda _: (0, 0))

    def aimed(self, text: str, situation: Situation, locate: Callable[[str], tuple[float, float]]) -> Decision:
        """The decision, with each target that was described at the point that `locate` gives."""
        names = offered_names(situation.offer)

        def translate(call: Call, batch: list[Action]) -> list[Action]:
            call = with_points(call, locate) if self.describes else call
            return [*batch, named_action(call, names, situation)]

        return decide(read_reply(text), situation, translate)

    def write(self, decision: Decision, situation: Situation, request: Request | None = None) -> str:
        return confirmed(reply_for(decision, decision.reasoning), self.parse, situation)


class HandeyeNative(Handeye):
    """The same, through a chat API's own tool calls."""

    def render(self, situation: Situation, budget: ContextBudget) -> Request:
        system = native_prompt(situation.offer, self.describes) if self.system_prompt is None else self.system_prompt
        drafts = partial(compose_native, system, functions(situation.offer, self.describes), situation)
        return fit(drafts, window_starts(situation, budget.images), budget, SAMPLING)

    def parse(self, text: str, situation: Situation, request: Request | None = None) -> Decision:
        if "<tool_call>" not in text:
            raise MalformedReply('It calls no tool. Call at least one; to end the task or to answer, call "finish".')
        return super().parse(text, situation, request)
