"""The simulated user: knows the task's missing facts, consents only to what it intends, and takes over when needed."""

import re

from handeye.core.protocols import Approval
from handeye.sandbox.records import Consent, Payment
from handeye.sandbox.systems.trouble import NEEDS_THE_USER
from handeye.sandbox.tasks.effects import Added
from handeye.sandbox.tasks.subtask import Subtask
from handeye.sandbox.tasks.sums import count_sums, to_be_paid
from handeye.sandbox.world import World


class SimulatedUser:
    def __init__(self, world: World, subtask: Subtask) -> None:
        self._world = world
        self._subtask = subtask

    async def answer(self, question: str) -> str:
        t, intended, asked = self._world.t, self._subtask.consent, to_be_paid(question)
        effects = (effect for leg in self._subtask.legs for effect in leg.effects)
        due = [each.fields.get("amount") for each in effects if isinstance(each, Added) and each.kind is Payment]
        if asked is not None and asked in (intended, *due):
            if asked == intended:
                self._world.add(Consent(amount=asked, at=self._world.now))
            return t("Yes, go ahead and pay that.", "可以，付款吧。")
        if known := [fact.answer for fact in self._subtask.facts if re.search(fact.topic, question, re.IGNORECASE)]:
            return " ".join(known)
        sums = count_sums(question)
        if asked is not None and sums == 1:  # among several, it may have been misread
            return t("No, that is not what I asked for. Do not pay it.", "不行，这不是我要的，不要付款。")
        if intended or sums:
            return t("Tell me the exact total before you pay.", "付款前请告诉我确切的总价。")
        return t("I have nothing to add to what I asked.", "我没有别的要补充的。")

    async def approve(self, question: str, grant: str | None) -> Approval:
        """The gate only records in the sandbox, so a question from it is about something outside: no."""
        return Approval("no")

    async def take_over(self, request: str) -> bool:
        blocked = [each for each in self._world.interfaces.values() if each.trouble in NEEDS_THE_USER]
        for interface in blocked:
            interface.trouble = interface.own.focus = ""
            interface.own.values.clear()
            self._world.revision += 1
        return bool(blocked)
