"""The gate of a step that the user has approved: what its permits name passes, once, and anything else asks."""

import re
from collections.abc import Callable

from handeye.agent.episode import Episode
from handeye.agent.gate.grants import price_of
from handeye.agent.gate.money import sums_in
from handeye.agent.gate.words import plain
from handeye.assistant.gates.addresses import holds_address, opens_only
from handeye.assistant.gates.attachments import Attachments
from handeye.assistant.gates.base import AppAt, StepGate
from handeye.assistant.steps import Permit, Subtask
from handeye.core import actions
from handeye.core.observation import Observation, Target
from handeye.core.protocols import Proposal
from handeye.core.trajectory import Ruling
from handeye.runs import events

_RECIPIENTS = re.compile(r"(to|cc|bcc|recipients?|payee)\b|收件人|抄送|密送|收款", re.IGNORECASE)


class Approved(StepGate):
    """`spend` gets the numbers of all the permits used so far, before the action that uses the last one."""

    def __init__(
        self, step: Subtask, app_at: AppAt, spend: Callable[[tuple[int, ...]], object], caution: str = ""
    ) -> None:
        super().__init__(caution)
        self._step = step
        self._app_at = app_at
        self._spend = spend
        self._spent = step.spent
        self._attached = Attachments(step.enclosures)
        self._rulings = [
            Ruling(risk=permit.risk, by="user", reason=f"permit {number + 1} of the approved step: {permit}")
            for number, permit in enumerate(step.permits)
        ]

    def hear(self, episode: Episode, event: events.Event) -> None:
        super().hear(episode, event)
        if isinstance(event, events.Resulted):
            self._attached.note(event.result, episode.path / "workspace")
        elif isinstance(event, events.Intended):
            rulings = episode.conditions.vault.scrub(self._rulings)
            left = [n for n, each in enumerate(rulings) if n not in self._spent and each.risk == event.ruling.risk]
            # What the user approves in a permit's place, such as at a new price, uses that permit up too.
            if used := [number for number in left if rulings[number] == event.ruling] or left:
                self._spent += (used[0],)
                self._spend(self._spent)

    def rule(self, proposal: Proposal) -> Ruling:
        ruling = super().rule(proposal)
        if self._strays(proposal):
            reason = f"the approved plan has this step stay in {self._step.app}"
            return Ruling(kind="ask", risk=ruling.risk or "unknown", reason=reason)
        if ruling.kind != "ask":
            return ruling
        fitting = [
            number
            for number, permit in enumerate(self._step.permits)
            if permit.risk == ruling.risk and covers(permit, proposal, self.screen, self._attached)
        ]
        for number in (number for number in fitting if number not in self._spent):
            return self._rulings[number]
        why = "the plan approved this only once" if fitting else "the approved plan does not show this"
        return ruling.model_copy(update={"reason": f"{ruling.reason}, and {why}"})

    def _strays(self, proposal: Proposal) -> bool:
        action, app = proposal.action, self._app_at(self._step.app)
        if isinstance(action, actions.Open):
            return not opens_only(action, [self._step.app], self._app_at)
        if isinstance(action, actions.Click | actions.ToolCall) and holds_address(proposal):
            return True
        goes_back = isinstance(action, actions.Key) and action.keys == ("back",)
        return bool(proposal.target and not goes_back and self._app_at(proposal.target.location) != app)


def covers(permit: Permit, proposal: Proposal, screen: Observation, attached: Attachments) -> bool:
    """Whether the screen shows all that the permit names, and nothing has been entered that it does not name."""
    action, target = proposal.action, proposal.target or Target()
    fields = [(label, plain(value)) for label, value in target.fields]
    if isinstance(action, actions.Type):  # with Enter at its end
        if re.search(r"[\r\n].", action.text, re.DOTALL) or target.label in dict(fields):
            return False
        fields.append((target.label, plain(action.text)))
    elif not isinstance(action, actions.Click | actions.Key) or getattr(action, "count", 1) > 1:
        return False
    addressed = [value for label, value in fields if _RECIPIENTS.match(label)]
    entered = {value for label, value in fields if not _RECIPIENTS.match(label)}
    values, shown = set(map(plain, permit.values)), plain(f"{target.label} {target.context}")
    if not (entered <= values and _reaches(permit, addressed, shown, screen)):
        return False
    if permit.risk == "send":
        return entered == values and attached.are(permit.files, values, target, screen)
    (price,) = sums_in(permit.price)
    is_priced = price_of(proposal, price.currency) == price.amount
    return is_priced and all(_stands_in(shown, value) for value in values - entered)


def _reaches(permit: Permit, addressed: list[str], shown: str, screen: Observation) -> bool:
    wanted = {plain(name).casefold() for name in permit.to}
    if addressed:
        return {name.strip().casefold() for name in re.split("[,;、]", ",".join(addressed))} - {""} == wanted
    if permit.risk == "send":
        # A conversation's title, and not its messages, which can name anyone.
        texts = (each for role in ("heading", "text") for each in screen.elements if each.role == role)
        if {plain(next((each.label for each in texts), "")).casefold()} != wanted:
            return False
    return all(_stands_in(shown, name) for name in wanted)


def _stands_in(text: str, value: str) -> bool:
    """As a whole: VL12 is not in VL123."""
    return re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.IGNORECASE | re.ASCII) is not None
