"""A successful run, boiled down to the moves that repeat it."""

import itertools
import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Self

from handeye.agent.replay.anchors import Anchor
from handeye.agent.replay.readings import Page, Piece, Reading, trace
from handeye.agent.replay.screens import Screen
from handeye.agent.replay.sights import Sight, Sights, may_age
from handeye.agent.replay.words import name_key
from handeye.core import actions
from handeye.core.actions import Action
from handeye.core.base import Frozen
from handeye.core.errors import SetupError
from handeye.core.geometry import to_pixel
from handeye.core.observation import Observation, Target
from handeye.core.trajectory import ActionResult, Trajectory
from handeye.core.wording import quoted

# The field of each action that can carry data.
_CARRIERS = {
    "type": "text",
    "select": "option",
    "dialog": "text",
    "open": "target",
    "upload": "paths",
    "shell": "command",
    "tool": "arguments",
    "finish": "answer",
}


class Move(Frozen):
    action: Action
    screen: Screen | None  # None if it does not depend on one
    target: Target | None
    anchors: tuple[Anchor, ...]  # one for each aim
    texts: dict[str, tuple[Piece, ...] | None]  # where each that it carries came from; None if that is not known
    parameter: str = ""
    basis: tuple[Sight, ...] = ()  # for a text of unknown source: all that the run had been shown by then

    @property
    def readings(self) -> list[Reading]:
        return [piece for pieces in self.texts.values() for piece in pieces or () if isinstance(piece, Reading)]


class Script(Frozen):
    format: Literal[1] = 1
    id: str
    instruction: str
    moves: tuple[Move, ...]
    parameters: dict[str, str]  # what was typed or chosen, by the label of its field
    branches: tuple[str, int] | None = None  # for a repair: the script that it leaves, and at which move

    @classmethod
    def of(cls, run: Trajectory) -> Self:
        if run.outcome != "done" or run.verified is False:
            how = "failed its check" if run.outcome == "done" else f"ended as {run.outcome}"
            raise SetupError(f"Only a successful run can be replayed, and {run.path} {how}.")
        moves: list[Move] = []
        pages: list[Page] = []
        sights = Sights()
        parameters: dict[str, str] = {}
        acted_on = None  # the screen of the last action on one
        later = [*(step.observation for step in run.steps[1:]), run.last_observation]
        for step, after in zip(run.steps, later, strict=False):
            seen, first = step.observation, len(moves)
            pages.append(Page.of(first, seen))
            sights.add(first, seen)
            results = []  # which the model saw only after the whole batch
            for result in step.results:
                if result.status == "ok" and _matters(result.action, seen, after):
                    screen = Screen.of(seen, parameters.values())
                    if len(moves) > first:  # the batch has changed the screen since it was observed
                        screen = Screen(location=screen.location)
                    results.append((len(moves), result))
                    moves.append(_move(result, seen, screen, pages, sights, run.task.instruction, parameters))
                    acted_on = seen if isinstance(result.action, actions.ScreenAction) else acted_on
                elif result.status == "failed" and isinstance(result.action, actions.Shell | actions.ToolCall):
                    results.append((len(moves), result))  # which a replay is never shown
            for move, result in results:
                sights.add(move, result)
                pages += [Page.of(move, result)] if result.status == "ok" else []
        if not (moves and isinstance(moves[-1].action, actions.Finish)):
            ending = actions.Finish(status="success")  # the environment ended the run
            moves.append(Move(action=ending, screen=None, target=None, anchors=(), texts={}))
        if acted_on and (last := run.last_observation) and last.device == acted_on.device and not moves[-1].readings:
            screen = Screen.of(last, parameters.values()).after(acted_on, last)
            moves[-1] = moves[-1].model_copy(update={"screen": screen})
        return cls(id=run.path.name, instruction=run.task.instruction, moves=tuple(moves), parameters=parameters)

    def parameter(self, name: str) -> str | None:
        """The one that a person means by a field's label, or by what was typed there."""
        named = [each for each in self.parameters if name_key(each) == name_key(name)]
        named = named or [each for each, value in self.parameters.items() if value == name.strip()]
        return named[0] if len(named) == 1 else None

    def resolve(self, given: Mapping[str, str]) -> dict[str, str]:
        values = {}
        for name, value in given.items():
            if not (parameter := self.parameter(name)):
                raise SetupError(f"The run has no parameter {quoted(name)}. {self.offer}")
            if parameter in values:
                raise SetupError(f"The parameter {quoted(parameter)} is given twice.")
            values[parameter] = value
        for name, old in self.parameters.items():
            for twin in (
                each for each in values if name not in values and self.parameters[each] == old != values[each]
            ):
                raise SetupError(f"The run had {quoted(old)} in both {quoted(twin)} and {quoted(name)}. Give both.")
        return values

    @property
    def offer(self) -> str:
        return f"Its parameters are: {', '.join(map(quoted, self.parameters)) or 'none'}."


def with_texts(action: Action, change: Callable[[str], str]) -> Action:
    """The action with each text and number that it carries passed through `change`."""

    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: changed(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(changed, value))
        if value is None or (isinstance(value, bool) and action.name != "finish"):
            return value
        new = change(str(value))
        is_number = not isinstance(value, str) and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", new)
        return value if new == str(value) else json.loads(new) if is_number else new

    field = _CARRIERS.get(action.name)
    return action.model_copy(update={field: changed(getattr(action, field))}) if field else action


def _matters(action: Action, seen: Observation, after: Observation | None) -> bool:
    """A replay scrolls by itself, as far as today's screen needs, unless scrolling is what sets a value."""
    if isinstance(action, actions.Scroll) and seen.elements and after and action.direction in ("up", "down"):
        then, now = ({(each.role, each.label, each.box): each.value for each in o.elements} for o in (seen, after))
        return any(now.get(key, value) != value for key, value in then.items())
    return not isinstance(action, actions.Note)


def _move(
    result: ActionResult,
    seen: Observation,
    screen: Screen,
    pages: Sequence[Page],
    sights: Sights,
    instruction: str,
    parameters: dict[str, str],
) -> Move:
    action, aims = result.action, actions.aims(result.action)
    texts: dict[str, tuple[Piece, ...] | None] = {}

    def note(text: str) -> str:
        is_name = isinstance(action, actions.ToolCall) and len(text.split()) == 1 and text != text.upper()
        is_code = is_name or isinstance(action, actions.Open | actions.Shell | actions.Upload)
        is_choice = isinstance(action, actions.Select) or (isinstance(action, actions.Open) and "?" not in text)
        traced = trace(text, pages, instruction, is_code=is_code)
        texts[text] = (text,) if isinstance(action, actions.Select) or (is_choice and traced is None) else traced
        return text

    with_texts(action, note)
    selects = bool(result.target and result.target.selection)  # then the field is enough to go by
    exactly = not selects and _is_within_one(aims, seen, result.target)
    anchors = [
        Anchor.of(aim, seen, None if number else result.target, exactly=exactly)
        for number, aim in enumerate(aims[:1] if selects else aims)
    ]
    if isinstance(action, actions.Click):
        anchors = [anchors[0].named_by(instruction, seen)]
    unknown = [text for text, pieces in texts.items() if pieces is None]
    may_hold = unknown and not any(may_age(text, instruction) for text in unknown)
    parameter, value = "", next(iter(texts), "")
    if isinstance(action, actions.Type | actions.Select) and value.strip() and "{{" not in value:
        label = (result.target.label if result.target else "").strip(" :*") or "Text"
        names = itertools.chain([label], (f"{label} {number}" for number in itertools.count(2)))
        parameter = next(name for name in names if parameters.get(name, value) == value)
        parameters[parameter] = value
    needs_screen = isinstance(action, actions.ScreenAction | actions.Finish) and not isinstance(action, actions.Open)
    return Move(
        action=action,
        screen=screen if needs_screen else None,
        target=result.target,
        anchors=tuple(anchors),
        texts=texts,
        parameter=parameter,
        basis=sights.so_far() if may_hold else (),
    )


def _is_within_one(aims: Sequence[actions.Aim], seen: Observation, target: Target | None) -> bool:
    """Whether this is a drag within one element, such as over some words of a text."""
    if len(aims) < 2 or not (target and target.box and seen.frame and aims[1].point):
        return False
    x, y = to_pixel(aims[1].point, seen.frame.size)
    return target.box.left <= x <= target.box.right and target.box.top <= y <= target.box.bottom
