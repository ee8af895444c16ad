"""A screen is a tree of nodes, made afresh from the world whenever it is needed. Handlers live only in that tree."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from handeye.sandbox.interface import Value
from handeye.sandbox.records import Record


@dataclass(frozen=True, slots=True)
class Popup:
    """In a handler's place: opens a menu or dialog over the screen."""

    build: Callable[[], "Node"]


Handler: TypeAlias = Callable[[], object] | Popup
Child: TypeAlias = "Node | str | Iterable[Child] | Literal[False] | None"
Key: TypeAlias = str | Record


@dataclass(frozen=True, slots=True)
class Control:
    """What makes a node hold a value."""

    name: str
    kind: Literal["line", "text", "toggle", "options", "slider", "wheel"]
    value: Value
    initial: Value
    set: Callable[[Any], object]
    steps: Sequence[Value] = ()  # of a slider or wheel
    enter: str = ""  # the key of the button that Enter presses
    secret: bool = False
    hint: str = ""


@dataclass(slots=True, eq=False)
class Node:
    css: str = ""
    children: Sequence["Node | str"] = ()
    style: str = ""
    markup: str = ""  # trusted HTML of our own, such as an icon; never text from a world

    role: str = ""  # a node with a role is an element, and the text inside it is its label
    label: str = ""
    value: str = ""
    states: tuple[str, ...] = ()
    hints: str = ""
    key: str = ""  # how reference solutions know it; the same in every language

    on: Handler | None = None
    hold: Handler | None = None  # a long press or a right click
    double: Handler | None = None
    carries: str = ""  # makes it draggable
    drop: Callable[[str], object] | None = None  # gets what the dragged node carries
    shortcuts: Mapping[str, Handler] | None = None  # by chord, such as "ctrl+s"
    control: Control | None = None
    leads_to: tuple[str, Value] | None = None  # pressing it sets that control to this value, or brings it into view
    stays: bool = False  # pressing it leaves the pop-up that it is in open
    span: tuple[int, int] | None = None  # of a word, in the text being edited

    scrolls: Literal["", "start", "end"] = ""  # and where it starts
    solid: bool = False  # hides and blocks what lies behind it
    owner: Any = None  # on a layer's root: the `UI` that its nodes belong to
    scope: str = ""  # on a layer's root: what its nodes' keys begin with

    @property
    def classes(self) -> str:
        return self.css + " scrolls" * bool(self.scrolls) + " disabled" * ("disabled" in self.states)

    def text(self) -> str:
        """What can be read in the node."""
        pieces = []
        for child in self.children:
            words = child if isinstance(child, str) else child.text()
            if words:
                pieces.append(words)
        return " ".join(pieces)


def flat(children: Iterable[Child]) -> list[Node | str]:
    """Children may be nested in lists, and None, False and "" are left out, so that `x and widget(x)` works."""
    found: list[Node | str] = []
    for child in children:
        if isinstance(child, Node) or (child and isinstance(child, str)):
            found.append(child)
        elif child:
            found += flat(child)
    return found


def key_of(key: Key) -> str:
    return f"{type(key).__name__} {key.id}" if isinstance(key, Record) else getattr(key, "english", key)
