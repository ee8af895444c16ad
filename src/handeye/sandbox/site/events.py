"""What a page reports, and how it reaches the handlers that a `Sandbox` device reaches."""

from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from handeye.core.base import Frozen
from handeye.core.errors import ActionFailed
from handeye.core.geometry import Size
from handeye.sandbox.site.markup import reachable
from handeye.sandbox.systems import editing, trouble
from handeye.sandbox.systems.base import System
from handeye.sandbox.systems.desktop import TITLE_BAR, Desktop
from handeye.sandbox.ui.tree import Part

OnScreen = Literal["look", "on", "hold", "double", "focus", "edit", "slide", "drag", "key", "back", "wait"]
OnPanel = Literal["switch", "ask", "take_over", "shell", "success", "failure", "restart"]
Pixels = Annotated[int, Field(ge=-100_000, le=100_000)]
Offset = Annotated[int, Field(ge=0)]


class Event(Frozen):
    kind: OnScreen | OnPanel
    key: str = ""  # of the part
    text: str = ""  # a field's whole text, a slider's value, a chord, or the key of the part that a drag ended on
    at: tuple[Pixels, Pixels] = (0, 0)  # where it was pressed, or how far it was dragged
    size: tuple[Pixels, Pixels] | None = None  # of the screen in the browser
    selection: tuple[str, Offset, Offset] | None = None  # the key of the field last used, its anchor and its caret


def apply(event: Event, system: System) -> None:
    """An event for something that has gone or is covered meanwhile does nothing."""
    if event.size:
        system.size = Size(*event.size)
    _select(event, system)
    part = reachable(system.tree(), event.key)
    if event.kind in ("focus", "edit"):  # no action of their own, or trouble would come between two letters
        if part and editing.is_field(part.node):
            system.press(part)
            system.world.revision += 1
            if event.kind == "edit":
                system.type(event.text, clear=True)
            _select(event, system)
    elif event.kind != "look":
        with system.action():
            _act(event, system, part)


def _act(event: Event, system: System, part: Part | None) -> None:
    match event.kind:
        case "on" | "hold" | "double" if part:
            system.press(part, event.kind, event.at)
        case "slide" if part and (control := part.node.control) and control.kind == "slider":
            if (value := next((step for step in control.steps if str(step) == event.text), None)) is None:
                raise ActionFailed("The slider has no such value.")
            system.run(part.ui, partial(control.set, value))
        case "drag" if part and part.node.key == TITLE_BAR and part.ui.running and isinstance(system, Desktop):
            system.move(part.ui.running, *event.at)
        case "drag" if part and (onto := reachable(system.tree(), event.text)):
            system.drop(part, onto)
        case "key":
            system.key(event.text)
        case "back":
            system.key("back")
        case "wait" if system.interface.trouble in trouble.PASSES_WITH_TIME:
            system.interface.trouble = ""


def _select(event: Event, system: System) -> None:
    if event.selection and (field := system.focused()) and field.key == event.selection[0]:
        field.ui.screen.selection = event.selection[1:]
    system.world.revision += 1
