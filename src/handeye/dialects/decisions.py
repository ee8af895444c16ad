"""From a reply's calls to a decision that the situation allows."""

from collections.abc import Callable, Collection, Sequence

from pydantic import ValidationError

from handeye.core.actions import MAX_BATCH, Action, Switch, aims, from_call
from handeye.core.base import explain
from handeye.core.errors import MalformedReply
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision
from handeye.core.wording import describe, quoted, shortened
from handeye.dialects.replies import TOO_MANY, Call, Said, prose

MAX_CONCLUSION = 400
MAX_ERROR = 1000

# Takes a call and the batch so far, and gives the batch with that call in it.
Translator = Callable[[Call, list[Action]], list[Action]]


def decide(said: Said, situation: Situation, translate: Translator) -> Decision:
    batch: list[Action] = []
    for number, call in enumerate(said.calls, 1):
        try:
            batch = translate(call, batch)
            _check_references(batch[-1], situation)
        except (MalformedReply, ValidationError) as error:
            problem = explain(error) if isinstance(error, ValidationError) else str(error)
            raise MalformedReply(f"Call {number}: {shortened(problem, MAX_ERROR)}") from None
    if len(batch) > MAX_BATCH:
        raise MalformedReply(TOO_MANY)
    conclusion = shortened(said.conclusion, MAX_CONCLUSION) or summarise(batch)
    return Decision(actions=tuple(batch), conclusion=conclusion, reasoning=said.reasoning, reply=said.text)


def summarise(batch: Sequence[Action]) -> str:
    """A conclusion for a batch that came without one."""
    return shortened("; ".join(map(describe, batch)), MAX_CONCLUSION)


def conclusion_of(decision: Decision) -> str:
    return decision.conclusion or summarise(decision.actions)


def own_words(decision: Decision) -> str:
    """The conclusion, unless it only names the actions, as for a person or a model that said no more."""
    names = "; ".join(action.name for action in decision.actions)
    return "" if decision.conclusion in (names, summarise(decision.actions)) else decision.conclusion


def thought_of(decision: Decision) -> str:
    """For a family that has no `Action:` line, but ends its thinking with that sentence."""
    reasoning, conclusion = decision.reasoning.strip(), conclusion_of(decision)
    if decision.reply and reasoning:
        return prose(reasoning)
    return prose(reasoning if reasoning.endswith(conclusion) else f"{reasoning}\n{conclusion}".strip())


def named_action(call: Call, names: Collection[str], situation: Situation) -> Action:
    """The action or tool that a call names, which must be one of `names` or a tool on offer."""
    choices = [*names, *(tool.name for tool in situation.offer.tools)]
    if call[0] not in choices:
        raise unavailable(call[0], choices, "name")
    return from_call(*call)


def unavailable(value: str, choices: Collection[str], argument: str) -> MalformedReply:
    return MalformedReply(f'{quoted(value)} is not available. "{argument}" must be one of: {", ".join(choices)}.')


def confirmed(reply: str, parse: Callable[[str, Situation], Decision], situation: Situation) -> str:
    """A written reply, once it is known to parse."""
    try:
        parse(reply, situation)
    except MalformedReply as error:
        raise ValueError(f"The dialect cannot say this here. {error}") from None
    return reply


def _check_references(action: Action, situation: Situation) -> None:
    devices = [device.name for device in situation.offer.devices]
    if isinstance(action, Switch) and action.device not in devices:
        raise unavailable(action.device, devices, "device")
    count = len(situation.observation.elements)
    for aim in aims(action):
        if aim.element is not None and aim.element >= count:
            choice = f"a number from 0 to {count - 1}, or " if count else ""
            raise MalformedReply(f'The newest screen has no element {aim.element}. Use {choice}"point": [x, y].')
