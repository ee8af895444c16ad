"""`mobile_use`, the phone tool of Qwen-based agents."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

from pydantic import Field

from handeye.core.actions import Action, Click, Drag, Key, LongPress, Open, Type, from_call
from handeye.core.keys import PHONE_KEYS
from handeye.core.observation import Observation
from handeye.core.situation import Situation
from handeye.dialects.checkpoint.control import CONTROL_VERBS, NOT_EMPTY, ControlArguments, control_action, control_call
from handeye.dialects.checkpoint.gui_tool import GuiTool, Place, Verb, point_of
from handeye.dialects.grammars import POINT
from handeye.dialects.schemas import Schema

GESTURE_SECONDS = 0.8
BUTTON_KEYS = {"Back": "back", "Home": "home", "Menu": "recents", "Enter": "enter"}
KEY_BUTTONS = {key: button for button, key in BUTTON_KEYS.items()}
# Android's key events whose names differ from the key table's, or mean something else there.
ANDROID_KEYS = {"del": "backspace", "forward_del": "delete", "app_switch": "recents", "move_end": "end"}


class MobileArguments(ControlArguments):
    coordinate: Place | None = Field(None, description="[x, y] from the left and top edges; where a swipe starts.")
    coordinate2: Place | None = Field(None, description="[x, y] where the finger lifts.")
    button: Literal["Back", "Home", "Menu", "Enter"] | None = Field(None, description="Menu shows the recent apps.")


class MobileTool(GuiTool[MobileArguments]):
    name = "mobile_use"
    description = (
        "Work a phone through its touch screen.\n* The screen's resolution is {}, for all coordinates.\n"
        "* An app may need time to start or respond: wait, then look again.\n* Aim at the middle of an element."
    )
    arguments = MobileArguments
    verbs: ClassVar[tuple[Verb, ...]] = (
        Verb("key", "Send an adb key event, such as volume_up, volume_down, power or clear.", ("key",), ("text",)),
        Verb("click", "Tap a point.", ("click",), ("coordinate",), aliases=("tap",)),
        Verb("long_press", "Hold a finger on a point.", ("long_press",), ("coordinate",), ("time",)),
        Verb(
            "swipe", "Slide a finger between two points.", ("drag",), ("coordinate", "coordinate2"), aliases=("scroll",)
        ),
        Verb("type", "Enter text into the field that has the focus.", ("type",), ("text",)),
        Verb("system_button", "Press one of the system's buttons.", ("key",), ("button",)),
        Verb("open", "Start an app by its name.", ("open",), ("text",)),
        *CONTROL_VERBS,
    )

    def extend(self, batch: list[Action], verb: str, given: MobileArguments, situation: Situation) -> list[Action]:
        match verb:
            case "key":
                event = str(given.text).lower().removeprefix("keycode_").removeprefix("dpad_")
                action = from_call("key", {"keys": ANDROID_KEYS.get(event, event)})
            case "click":
                action = from_call("click", {"point": given.coordinate})
            case "long_press":
                seconds = GESTURE_SECONDS if given.time is None else given.time
                action = from_call("long_press", {"point": given.coordinate, "seconds": seconds})
            case "swipe":
                path = {"start": given.coordinate, "end": given.coordinate2}
                action = from_call("drag", {**path, "seconds": GESTURE_SECONDS})
            case "type":
                action = from_call("type", {"text": given.text, "point": given.coordinate})
            case "system_button":
                action = Key(keys=(BUTTON_KEYS[str(given.button)],))
            case "open":
                action = from_call("open", {"target": given.text})
            case _:
                action = control_action(verb, given)
        return [*batch, action]

    def say(self, actions: Sequence[Action], observation: Observation) -> Iterator[dict[str, Any]]:
        for action in actions:
            match action:
                case Key(keys=(key,)) if key in KEY_BUTTONS:
                    yield {"action": "system_button", "button": KEY_BUTTONS[key]}
                case Key(keys=(key,)):
                    yield {"action": "key", "text": key}
                case Click(button="left", count=1, modifiers=()):
                    yield {"action": "click", "coordinate": point_of(action, observation)}
                case LongPress():
                    yield {"action": "long_press", "coordinate": point_of(action, observation), "time": action.seconds}
                case Drag(hold=False):
                    start, end = point_of(action.start, observation), point_of(action.end, observation)
                    yield {"action": "swipe", "coordinate": start, "coordinate2": end}
                case Type(is_aimed=False, clear=False):
                    yield {"action": "type", "text": action.text}
                case Open():
                    yield {"action": "open", "text": action.target}
                case _:
                    yield control_call(action)

    def narrowed(self, verb: Verb, situation: Situation) -> Schema:
        hold = {"time": {"type": "integer", "minimum": 1, "maximum": 10}} if verb.name == "long_press" else {}
        text = {"enum": PHONE_KEYS} if verb.name == "key" else NOT_EMPTY
        return {"coordinate": POINT, "coordinate2": POINT, "text": text, **hold}
