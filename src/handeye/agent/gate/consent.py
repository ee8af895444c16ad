"""Turns the gate's questions into answers: from a setting, a grant or the person."""

import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Literal

from handeye.agent.gate.grants import Grant, grant_for
from handeye.agent.gate.saved import Routine, save_grant, saved_grants
from handeye.core.hosts import site_of
from handeye.core.observation import Target
from handeye.core.protocols import Gate, Proposal, User
from handeye.core.situation import Situation
from handeye.core.trajectory import Ruling
from handeye.core.wording import describe, quoted, shortened

Approve = Literal["ask", "all", "none"]
MAX_SHOWN_CONTEXT = 700  # an approval binds all of it
# Countdowns and ages change by themselves. A bare 10:30 may be the time of a flight, so it stays bound.
_TICKING = re.compile(
    r"\d+:\d\d:\d\d|(?:\b(?:in|within|for|left|remaining)|剩余\w*)[: ]*\d+:\d\d|\d+:\d\d (?:left|remaining)"
    r"|\b\d+ ?(?:s|secs?|seconds?|mins? ago|minutes? ago)\b|\d+ ?(?:秒|分钟前)"
)
_INSTEAD = "the user said: "

Question = tuple[Proposal, Ruling]


class Consent:
    """One run's approvals."""

    def __init__(self, gate: Gate, user: User, approve: Approve, grants: Iterable[str]) -> None:
        self._gate = gate
        self._user = user
        self._approve = approve
        self._grants = [Grant.parse(text) for text in grants]
        self._routine: Routine | None = None
        self._approved: list[str] | None = None  # in this batch, as shown; None until the batch has asked
        self.declined: list[str] = []  # what got a plain no, or no answer

    def recall(self, start: Situation) -> None:
        """Take up the grants that were saved for a task that starts like this."""
        self._routine = Routine.of(start)
        self._grants += [Grant.parse(saved.grant) for saved in saved_grants(self._routine)]

    def carry_over(self, situation: Situation) -> None:
        """What a resumed run has paid under a grant stays spent, and what it was denied stays undone."""
        for step in situation.steps:
            for result in step.results:
                proposal, ruling = Proposal(result.action, result.target, situation.device), result.ruling
                if ruling.kind == "allow" and ruling.by != "gate":
                    self._forgive(proposal)
                    if (ruling.by, ruling.risk) == ("grant", "pay") and (grant := self._grant(proposal, ruling)):
                        grant.charge(proposal)
                elif ruling.by != "gate" and _INSTEAD not in ruling.reason:
                    self.declined.append(_named(proposal))

    def new_batch(self) -> None:
        self._approved = None

    async def decide(self, proposal: Proposal, upcoming: Callable[[], Awaitable[Sequence[Proposal]]]) -> Ruling:
        """Allow or refuse. When the person is asked, it is also about the risky ones of the batch's `upcoming`."""
        ruling = self._gate.rule(proposal)
        if ruling.kind != "ask":
            return ruling
        if self._approve == "all":
            self._forgive(proposal)
            return _answered(ruling, "allow", "setting")
        if grant := self._grant(proposal, ruling):
            if ruling.risk == "pay":
                grant.charge(proposal)
            return _answered(ruling, "allow", "grant")
        if self._approve == "none":
            self.declined.append(_named(proposal))
            return _answered(ruling, "refuse", "setting", "this run approves nothing")
        if self._approved is None:
            later = [(other, self._gate.rule(other)) for other in await upcoming()]
            open_ones = [pair for pair in later if pair[1].kind == "ask" and not self._grant(*pair)]
            if refusal := await self._ask([(proposal, ruling), *open_ones]):
                return refusal
        if self._approved and binding(proposal) in self._approved:
            self._approved.remove(binding(proposal))
            self._forgive(proposal)
            return _answered(ruling, "allow", "user")
        return _answered(
            ruling, "refuse", "gate", "it is not what the user was shown; send it again to have them asked"
        )

    def _forgive(self, proposal: Proposal) -> None:
        """They may have said no to this before."""
        self.declined[:] = [each for each in self.declined if each != _named(proposal)]

    def _grant(self, proposal: Proposal, ruling: Ruling) -> Grant | None:
        return next((grant for grant in self._grants if grant.covers(proposal, ruling.risk)), None)

    async def _ask(self, questions: list[Question]) -> Ruling | None:
        """Returns the refusal, if the answer is not yes."""
        first, ruling = questions[0]
        offered = dict.fromkeys(grant_for(proposal, ruling.risk) for proposal, ruling in questions)
        grants = [] if None in offered else [grant for grant in offered if grant]
        approval = await self._user.approve("\n".join(map(_shown, questions)), " and ".join(grants) or None)
        if approval and approval.scope == "no" and approval.instead:
            return _answered(ruling, "refuse", "user", f"{_INSTEAD}{quoted(approval.instead)}")
        if approval is None or approval.scope == "no":
            self.declined.append(_named(first))
            who, why = ("user", "the user said no") if approval else ("nobody", "nobody was there to approve it")
            return _answered(ruling, "refuse", who, f"{why}. Do not look for another way to do it")
        self._approved = [binding(proposal) for proposal, _ in questions]
        for grant in grants if approval.scope != "once" else ():
            self._grants.append(Grant.parse(grant))
            if approval.scope == "task" and self._routine:
                save_grant(self._routine, grant)
        return None


def binding(proposal: Proposal) -> str:
    """What an approval holds for: the action, its target and the values around it."""
    target = proposal.target or Target()
    steady = (_TICKING.sub("", text) for text in (target.label or target.hints, target.context))
    return repr(
        (proposal.device.name, proposal.action, target.role, target.location, target.fields, target.totals, *steady)
    )


def _named(proposal: Proposal) -> str:
    return describe(proposal.action, proposal.target)


def _shown(question: Question) -> str:
    proposal, ruling = question
    target = proposal.target or Target()
    place = site_of(target.location) or target.location
    lines = [f"{_named(proposal)}{place and f' on {place}'}: {ruling.reason}"]
    if target.hints and not target.label:
        lines.append(f"    icon: {quoted(target.hints)}")
    if target.role in ("confirm", "prompt"):
        lines.append(f"    dialog: {quoted(target.label)}")
    if target.context and target.context != target.label:
        lines.append(f"    near: {quoted(shortened(target.context, MAX_SHOWN_CONTEXT))}")
    if ruling.risk == "pay":
        lines += [f"    on the page: {quoted(total)}" for total in target.totals if total not in target.context]
    lines += [f"    {quoted(label)}: {quoted(value)}" for label, value in target.fields]
    return "\n".join(lines)


def _answered(ruling: Ruling, kind: str, by: str, why: str = "") -> Ruling:
    return ruling.model_copy(update={"kind": kind, "by": by, "reason": ruling.reason + (why and f", and {why}")})
