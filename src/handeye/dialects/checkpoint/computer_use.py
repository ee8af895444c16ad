"""`computer_use`, the desktop tool of Qwen-based agents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar

from pydantic import Field

from handeye.core.actions import Action, Aim, Click, Drag, Key, Move, Open, Scroll, Strings, Text, Type, aims, from_call
from handeye.core.errors import MalformedReply
from handeye.core.geometry import Point
from handeye.core.observation import Observation
from handeye.core.situation import Situation
from handeye.dialects.checkpoint.control import CONTROL_VERBS, NOT_EMPTY, ControlArguments, control_action, control_call
from handeye.dialects.checkpoint.gui_tool import GuiTool, Place, Verb, point_of
from handeye.dialects.grammars import KEY, POINT, chord_of
from handeye.dialects.schemas import Schema

DRAG_SECONDS = 0.5
DEFAULT_SCROLL = 0.8
SCREENS_PER_NOTCH = 0.1
MAX_SCROLL = 2  # in screens, for one call
CLICKS = {
    "left_click": ("left", 1),
    "right_click": ("right", 1),
    "middle_click": ("middle", 1),
    "double_click": ("left", 2),
    "triple_click": ("left", 3),
}
CLICK_VERBS = {click: verb for verb, click in CLICKS.items()}
WHEELS = {"up": ("scroll", 1), "down": ("scroll", -1), "right": ("hscroll", 1), "left": ("hscroll", -1)}
DIRECTIONS = {wheel: direction for direction, wheel in WHEELS.items()}
_AT = ("coordinate",)


class ComputerArguments(ControlArguments):
    keys: Strings | None = Field(None, description="The names of the keys.")
    coordinate: Place | None = Field(None, description="[x, y] from the left and top edges.")
    coordinate2: Place | None = Field(None, description="[x, y] where the drag ends.")
    pixels: float | None = Field(None, description="Notches of the wheel: positive is up or right.")
    app_name: Text | None = Field(None, description="The app's name.")


@dataclass(frozen=True)
class ComputerTool(GuiTool[ComputerArguments]):
    screens_per_notch: float = SCREENS_PER_NOTCH
    max_scroll: float = MAX_SCROLL

    name = "computer_use"
    description = (
        "Work a computer with its mouse and keyboard.\n* The screen's resolution is {}, for all coordinates.\n"
        "* A program may need time to start or respond: wait, then look again.\n* Aim at the middle of an element."
    )
    arguments = ComputerArguments
    verbs: ClassVar[tuple[Verb, ...]] = (
        Verb("key", "Press keys in order, then release them in reverse.", ("key",), ("keys",), aliases=("hotkey",)),
        Verb("type", "Enter text at the caret.", ("type",), ("text",)),
        Verb("mouse_move", "Move the cursor to a point.", ("move",), _AT),
        Verb("left_click", "Click the left button.", ("click",), optional=_AT, aliases=("click",)),
        Verb("left_click_drag", "Drag from where the cursor is to a point.", ("drag",), _AT, aliases=("drag",)),
        Verb("right_click", "Click the right button.", ("click",), optional=_AT, aliases=("right click",)),
        Verb("middle_click", "Click the middle button.", ("click",), optional=_AT),
        Verb("double_click", "Click the left button twice.", ("click",), optional=_AT),
        Verb("triple_click", "Click the left button three times.", ("click",), optional=_AT),
        Verb("scroll", "Turn the wheel up or down.", ("scroll",), ("pixels",), _AT),
        Verb("hscroll", "Scroll sideways.", ("scroll",), ("pixels",), _AT),
        *CONTROL_VERBS,
        Verb("open app", "Start a program.", ("open",), ("app_name",), prompted=False),
    )

    def extend(self, batch: list[Action], verb: str, given: ComputerArguments, situation: Situation) -> list[Action]:
        match verb:
            case "key":
                action = from_call("key", {"keys": [key.strip("[]'\" ") or key for key in given.keys or ()]})
            case "type":
                action = from_call("type", {"text": given.text, "point": given.coordinate})
            case "mouse_move":
                action = from_call("move", {"point": given.coordinate})
            case "drag" | "left_click_drag" if given.coordinate2:
                path = {"start": given.coordinate, "end": given.coordinate2}
                action = from_call("drag", {**path, "seconds": DRAG_SECONDS})
            case "left_click_drag":
                start = _known(_cursor(batch, situation))
                action = from_call("drag", {"start": start, "end": given.coordinate, "seconds": DRAG_SECONDS})
                if batch and isinstance(batch[-1], Move):  # a drag goes to its start by itself
                    batch = batch[:-1]
            case "scroll" | "hscroll":
                action = self._scroll(verb, given.pixels, given.coordinate or _cursor(batch, situation))
            case "open app":
                action = from_call("open", {"target": given.app_name})
            case _ if verb in CLICKS:
                button, count = CLICKS[verb]
                point = given.coordinate or _known(_cursor(batch, situation))
                action = from_call("click", {"point": point, "button": button, "count": count})
            case _:
                action = control_action(verb, given)
        return [*batch, action]

    def say(self, actions: Sequence[Action], observation: Observation) -> Iterator[dict[str, Any]]:
        for action in actions:
            at = {"coordinate": point_of(action, observation)} if isinstance(action, Aim) and action.is_aimed else {}
            match action:
                case Key():
                    yield {"action": "key", "keys": action.keys}
                case Type(is_aimed=False, clear=False):
                    yield {"action": "type", "text": action.text}
                case Move():
                    yield {"action": "mouse_move", **at}
                case Click(modifiers=()) if (action.button, action.count) in CLICK_VERBS:
                    yield {"action": CLICK_VERBS[action.button, action.count], **at}
                case Drag(hold=False):
                    yield {"action": "mouse_move", "coordinate": point_of(action.start, observation)}
                    yield {"action": "left_click_drag", "coordinate": point_of(action.end, observation)}
                case Scroll() if (screens := action.amount or DEFAULT_SCROLL) <= self.max_scroll:
                    verb, sign = WHEELS[action.direction]
                    yield {"action": verb, "pixels": sign * max(1, round(screens / self.screens_per_notch)), **at}
                case Open():
                    yield {"action": "open app", "app_name": action.target}
                case _:
                    yield control_call(action)

    def narrowed(self, verb: Verb, situation: Situation) -> Schema | None:
        if verb.name == "left_click_drag" and _cursor([], situation) is None:
            return None
        notches = {"enum": [count for count in range(-30, 31) if count]}
        return {"coordinate": POINT, "keys": chord_of(KEY), "pixels": notches, "text": NOT_EMPTY}

    def _scroll(self, verb: str, notches: float | None, point: Sequence[float] | None) -> Action:
        if not notches:
            raise MalformedReply('"pixels" must not be 0: positive scrolls up or right, negative down or left.')
        amount = min(round(abs(notches) * self.screens_per_notch, 6), self.max_scroll)
        direction = DIRECTIONS[verb, 1 if notches > 0 else -1]
        return from_call("scroll", {"direction": direction, "amount": amount, "point": point})


def _cursor(batch: Sequence[Action], situation: Situation) -> Point | None:
    """Where the pointer was last sent on this device, if that is known."""
    now = situation.observation
    past = (
        (result.action, step.observation)
        for step in reversed(situation.steps)
        if step.observation.device == now.device
        for result in reversed(step.results)
        if result.status == "ok"
    )
    for action, observation in chain(((action, now) for action in reversed(batch)), past):
        if places := aims(action):
            try:
                return point_of(places[-1], observation)
            except ValueError:  # an element of a screen that is too old to have its list
                return None
    return None


def _known(cursor: Point | None) -> Point:
    if cursor is None:
        raise MalformedReply(
            'The cursor has no position yet. Give a click its "coordinate"; before a drag, mouse_move.'
        )
    return cursor
