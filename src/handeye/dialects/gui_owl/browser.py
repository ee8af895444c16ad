"""GUI-Owl-1.5 in a browser, where it names numbered marks and never a point."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal

from pydantic import Field, StrictInt

from handeye.core.actions import (
    MAX_WAIT_SECONDS,
    Action,
    Click,
    Finish,
    Key,
    Open,
    Scroll,
    Select,
    Text,
    Type,
    Wait,
    from_call,
)
from handeye.core.base import Frozen
from handeye.core.errors import MalformedReply
from handeye.core.messages import Sampling
from handeye.core.observation import Element, Observation
from handeye.core.situation import Situation
from handeye.core.wording import quoted
from handeye.dialects.budget import Detail
from handeye.dialects.checkpoint.gui_tool import ENTER, GuiTool, Verb, unsayable
from handeye.dialects.grammars import number_below
from handeye.dialects.gui_owl.base import GuiOwlDialect
from handeye.dialects.pictures import Picture
from handeye.dialects.quoting import listing, quote
from handeye.dialects.recap import element_lines
from handeye.dialects.schemas import Schema

WINDOW = "WINDOW"
WIKIPEDIA = "https://www.wikipedia.org/"
WHEEL_PIXELS = 400
WAIT_SECONDS = 5
MAX_LABEL = 200
SHOWN_TAGS = ("button", "input", "textarea", "select")


class BrowserArguments(Frozen):
    label: StrictInt | str | None = Field(
        None, description=f'The number on an element\'s mark; "{WINDOW}" scrolls the page.'
    )
    direction: Literal["up", "down"] | None = Field(None, description="down shows what lies lower.")
    text: Text | None = Field(None, description="The text.")
    option: Text | None = Field(None, description="An option's text, as the observation lists it.")
    time: float | None = Field(None, ge=0, le=MAX_WAIT_SECONDS, description="A number of seconds.")


class BrowserTool(GuiTool[BrowserArguments]):
    name = "browser_use"
    description = (
        "Work a web browser.\n* In the screenshot, each element that can be used has a box, with its numerical label "
        "at the top left. The observation lists the same labels.\n* A page may be slow: wait, then look again."
    )
    arguments = BrowserArguments
    verbs = (
        Verb("click", "Click an element.", ("click",), ("label",)),
        Verb("type", "Empty a field, enter the text and press Enter.", ("type", "key"), ("label", "text")),
        Verb("scroll", "Scroll the page, or an area within it.", ("scroll",), ("direction",), ("label",)),
        Verb("select", "Choose an option of a menu.", ("select",), ("label", "option")),
        Verb("wait", f"Let some seconds pass; {WAIT_SECONDS} unless given.", ("wait",), optional=("time",)),
        Verb("go_back", "Return to the page before.", ("key",), aliases=("goback",)),
        Verb("wikipedia", "Go to Wikipedia's home page, to look something up.", ("open",)),
        Verb("answer", "Give the result. This ends the task.", ("finish",), ("text",)),
    )

    def extend(self, batch: list[Action], verb: str, given: BrowserArguments, situation: Situation) -> list[Action]:
        observation = situation.observation
        match verb:
            case "click":
                return [*batch, Click(element=_element(given.label, observation))]
            case "type":
                field = _element(given.label, observation)
                return [*batch, from_call("type", {"element": field, "text": given.text, "clear": True}), ENTER]
            case "scroll":
                area = None if given.label in (None, WINDOW) else _element(given.label, observation)
                amount = WHEEL_PIXELS / observation.frame.size.height if observation.frame else None
                return [*batch, from_call("scroll", {"element": area, "direction": given.direction, "amount": amount})]
            case "select":
                menu = _element(given.label, observation)
                return [*batch, from_call("select", {"element": menu, "option": given.option})]
            case "wait":
                return [*batch, Wait(seconds=WAIT_SECONDS if given.time is None else given.time)]
            case "go_back":
                return [*batch, Key(keys=("back",))]
            case "wikipedia":
                return [*batch, Open(target=WIKIPEDIA)]
        return [*batch, Finish(status="success", answer=given.text or None)]

    def say(self, actions: Sequence[Action], observation: Observation) -> Iterator[dict[str, Any]]:
        remaining = iter(actions)
        for action in remaining:
            match action:
                case Click(button="left", count=1, modifiers=()):
                    yield {"action": "click", "label": _label(action, observation)}
                case Type(clear=True) if next(remaining, None) == ENTER:
                    yield {"action": "type", "label": _label(action, observation), "text": action.text}
                case Scroll(direction="up" | "down"):
                    label = _label(action, observation) if action.is_aimed else WINDOW
                    yield {"action": "scroll", "label": label, "direction": action.direction}
                case Select():
                    yield {"action": "select", "label": _label(action, observation), "option": action.option}
                case Wait():
                    yield {"action": "wait", "time": action.seconds}
                case Key(keys=("back",)):
                    yield {"action": "go_back"}
                case Open() if action.target == WIKIPEDIA:
                    yield {"action": "wikipedia"}
                case Finish(status="success", answer=str() | None):
                    yield {"action": "answer", "text": action.answer or ""}
                case _:
                    raise unsayable(action)

    def narrowed(self, verb: Verb, situation: Situation) -> Schema | None:
        count = len(_marked(situation.observation))
        labels = [*([number_below(count)] if count else []), *([{"const": WINDOW}] if verb.name == "scroll" else [])]
        return {"label": {"anyOf": labels}} if labels or "label" not in verb.required else None


class GuiOwlBrowser(GuiOwlDialect):
    tool = BrowserTool()
    sampling = Sampling(top_k=20, seed=1234)
    screenshots = 2
    step_label = "Step{}: "
    ending = "When the task is over, or no other action is offered, use action=answer."
    functions = (*GuiOwlDialect.functions, "ask_user")

    def prompted_verbs(self, situation: Situation) -> list[Verb]:
        return [verb for verb in super().prompted_verbs(situation) if situation.steps_left > 1 or verb.name == "answer"]

    def screen(self, observation: Observation, detail: Detail, *, newest: bool = False) -> list[str | Picture]:
        elements = [observation.elements[number] for number in _marked(observation)]
        marks = tuple(element.box for element in elements)
        picture = [self.optics.picture(observation.frame, detail.pixels, marks)] if observation.frame else []
        if not newest:
            return ["Current screenshot:", *picture]
        entries = element_lines(elements, partial(_entry, detail.characters), detail.element_tokens)
        return [*picture, "observation:" + "\t".join(entries)]


def _entry(limit: int, label: int, element: Element) -> str:
    tag = [f"<{element.tag}>"] if element.tag in SHOWN_TAGS else []
    texts = [text for text in dict.fromkeys((element.value, element.label)) if 0 < len(text) < MAX_LABEL]
    options = [f"options: {listing(element.options, limit)}"] if element.options else []
    return " ".join([f"[{label}]:", *tag, ", ".join(quote(text, limit) for text in texts or [""]), *options]) + ";"


def _marked(observation: Observation) -> list[int]:
    """For each label, the position of its element."""
    return [number for number, element in enumerate(observation.elements) if element.is_interactive]


def _element(label: int | str | None, observation: Observation) -> int:
    positions = {str(label): number for label, number in enumerate(_marked(observation))}
    number = positions.get(str(label).strip("[] "))
    if number is None:
        choices = f"Labels go from 0 to {len(positions) - 1}." if positions else "Nothing on it is marked."
        raise MalformedReply(f"The newest screenshot has no label {quoted(label)}. {choices}")
    return number


def _label(action: Click | Type | Scroll | Select, observation: Observation) -> int:
    marked = _marked(observation)
    if action.element not in marked:
        raise unsayable(action)
    return marked.index(action.element)
