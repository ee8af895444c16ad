"""The project's own dialect, for general models and for models trained here."""

from dataclasses import dataclass
from functools import partial

from handeye.core.messages import ContextBudget, Request, Sampling
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision
from handeye.dialects.budget import fit
from handeye.dialects.decisions import confirmed, decide, named_action
from handeye.dialects.grammars import reply_grammar
from handeye.dialects.handeye.grammar import possible_calls
from handeye.dialects.handeye.history import compose, reply_for, window_starts
from handeye.dialects.handeye.prompt import offered_names, system_prompt
from handeye.dialects.replies import read_reply

SAMPLING = Sampling(max_tokens=4096)


@dataclass(frozen=True, kw_only=True)
class Handeye:
    system_prompt: str | None = None

    def render(self, situation: Situation, budget: ContextBudget) -> Request:
        system = system_prompt(situation.offer) if self.system_prompt is None else self.system_prompt
        return fit(partial(compose, system, situation), window_starts(situation, budget.images), budget, SAMPLING)

    def grammar(self, situation: Situation) -> str:
        return reply_grammar(possible_calls(situation))

    def parse(self, text: str, situation: Situation) -> Decision:
        names = offered_names(situation.offer)
        return decide(read_reply(text), situation, lambda call, batch: [*batch, named_action(call, names, situation)])

    def write(self, decision: Decision, situation: Situation) -> str:
        return confirmed(reply_for(decision, decision.reasoning), self.parse, situation)
