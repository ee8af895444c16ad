"""What a sandbox screen tells an agent and the gate: only what a real device's accessibility tree would."""

from functools import lru_cache

from handeye.core.geometry import Box
from handeye.core.observation import Element, Target
from handeye.sandbox.systems.editing import is_field
from handeye.sandbox.ui.layout import Layout
from handeye.sandbox.ui.tree import Part, Tree

MAX_LABEL = 1000
MAX_CONTEXT = 600
_GIVEN = {"role", "label", "box", "value", "states"}


def listed(layout: Layout) -> list[tuple[Part, Element]]:
    found = []
    for part in layout.tree.parts:
        if (part.listed or part in layout.room) and (box := layout.visible[part.index]) and layout.shows(part):
            node, states = part.node, part.node.states
            if part in layout.room:
                (x, y), (most_x, most_y) = layout.offsets[part], layout.room[part]
                sides = {"above": y, "below": most_y - y, "left": x, "right": most_x - x}
                states = tuple(f"more {side}" for side, room in sides.items() if room)
            label, role = part.label[:MAX_LABEL], _role(part)
            if not label and node.hints and node.role:
                label = f"(icon {node.hints})"
            found.append((part, _element(role, str(label), box, str(node.value[:MAX_LABEL]), states)))
    return found


def target(layout: Layout, hit: Part, location: str) -> Target:
    reacting = (each for each in hit.lineage() if each.node.role and (each.node.on or each.node.control))
    part = next(reacting, None) or next((each for each in hit.lineage() if each.listed), hit)
    layer = next(each for each in part.lineage() if each.node.owner)
    in_dialog = any(each.node.hints == "dialog" for each in part.lineage())
    entry = next((each for each in part.lineage() if each is not part and each.node.role in ("listitem", "row")), None)
    context = (entry or layer).node.text()
    states = {"editable": is_field(part.node), "in dialog": in_dialog, "in search": part.node.role == "searchbox"}
    return Target(
        role=part.node.role or "page",
        label=part.label[:MAX_LABEL] if part.listed else "",
        box=layout.visible[part.index],
        location=location,
        hints=part.node.hints,
        context=context
        if len(context) <= MAX_CONTEXT
        else f"{context[: MAX_CONTEXT // 2]}…{context[-MAX_CONTEXT // 2 :]}",
        fields=tuple(
            (each.label, each.node.value)
            for each in layout.tree.parts
            if each.scope == part.scope and each.node.value and each.node.control
        ),
        submit=_submit(layout.tree, part),
        states=(*part.node.states, *(name for name, holds in states.items() if holds)),
    )


# Elements are most of what a live episode holds, and pydantic's set of given fields is most of an element.
@lru_cache(maxsize=8192)
def _element(role: str, label: str, box: Box, value: str, states: tuple[str, ...]) -> Element:
    return Element.model_construct(_GIVEN, role=role, label=label, box=box, value=value, states=states)


def _role(part: Part) -> str:
    if part.node.carries:
        return "draggable"
    is_inert = part.node.role in ("listitem", "row") and not (part.node.on or part.node.hold or part.node.double)
    return "text" if is_inert else part.node.role or "scrollable"


def _submit(tree: Tree, field: Part) -> str:
    control = field.node.control
    button = tree.find(field.scope, control.enter) if control and control.enter else None
    return (button.label or button.node.hints) if button else ""
