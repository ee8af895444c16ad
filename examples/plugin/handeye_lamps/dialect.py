"""A dialect: the model replies `press 2` or `done`."""

import re
from dataclasses import dataclass

from handeye.core.actions import Click, Finish
from handeye.core.errors import MalformedReply, SetupError
from handeye.core.messages import ContextBudget, Message, Request
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision
from handeye.dialects.quoting import quote

PROMPT = "Reply with `press N` to press element N, or with `done` once the task is done."


@dataclass(frozen=True)
class Terse:
    system_prompt: str | None = None

    def render(self, situation: Situation, budget: ContextBudget) -> Request:
        seen = situation.observation
        lines = [f"{n} {quote(each.label, 80)} {' '.join(each.states)}" for n, each in enumerate(seen.elements)]
        system = Message(role="system", parts=(self.system_prompt or PROMPT,))
        screen = Message(role="user", parts=("\n".join([situation.task.instruction, *lines]),))
        return Request(messages=(system, screen))

    def parse(self, text: str, situation: Situation, request: Request | None = None) -> Decision:
        if text.strip() == "done":
            return Decision(actions=(Finish(status="success"),), conclusion="Done.", reply=text)
        said = re.fullmatch(r"press ([0-9]{1,4})", text.strip())
        if not said or int(said[1]) >= len(situation.observation.elements):
            raise MalformedReply(PROMPT)
        return Decision(actions=(Click(element=int(said[1])),), conclusion=said[0], reply=text)

    def write(self, decision: Decision, situation: Situation, request: Request | None = None) -> str:
        match decision.actions:
            case [Click(element=int(number))]:
                return f"press {number}"
            case [Finish(status="success")]:
                return "done"
        raise ValueError("The dialect can only press one element, or say that it is done.")

    def grammar(self, situation: Situation) -> str:
        raise SetupError("Decoding cannot be constrained in this dialect.")
