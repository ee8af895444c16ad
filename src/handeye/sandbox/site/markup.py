"""A screen as HTML with real buttons, links and fields. Each part's element carries its key as `data-key`."""

from collections.abc import Iterator, Mapping
from html import escape

from handeye.sandbox.app import APPS
from handeye.sandbox.systems.desktop import TITLE_BAR
from handeye.sandbox.ui.node import Node
from handeye.sandbox.ui.tree import Part, Tree

Attributes = Mapping[str, str | int | bool | None]  # None and False leave one out

_ARIA_STATES = {
    "checked": ("aria-checked", "true"),
    "unchecked": ("aria-checked", "false"),
    "selected": ("aria-selected", "true"),
    "pressed": ("aria-pressed", "true"),
    "disabled": ("aria-disabled", "true"),
    "invalid": ("aria-invalid", "true"),
}
_ARIA_ROLES = {"text": None, "titlebar": None, "image": "img", "": None}
_PLAIN_WORD = {"word", "caret", "chosen", "hint"}


def markup(tree: Tree) -> str:
    parts = {part.node: part for part in tree.parts}

    def write(node: Node, is_inert: bool) -> str:
        part, control = parts.get(node), node.control
        common = {"class": node.classes, "style": node.style or None, "inert": is_inert}
        if part and control and control.kind in ("line", "text", "slider"):
            return _input(part, {**common, **_naming(part)})
        blocked = _blocked(node)
        inner = "".join(
            escape(child) if isinstance(child, str) else write(child, child in blocked) for child in node.children
        )
        tag, own = _element(part) if part and not node.span else ("div", {})
        return _tag(tag, {**common, **own}, node.markup + inner)

    return write(tree.root, False)


def reachable(tree: Tree, key: str) -> Part | None:
    """The part with this key, unless it has gone or a dialog lies over it."""
    part = tree.by_key.get(key)
    covered = (node for each in _nodes(tree.root) for blocked in _blocked(each) for node in _nodes(blocked))
    return part if part and part.node not in covered else None


def _blocked(node: Node) -> list[Node]:
    """The children that lie behind a pop-up."""
    children = [child for child in node.children if isinstance(child, Node)]
    return children[: max((at for at, child in enumerate(children) if child.css.startswith("scrim")), default=0)]


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        if isinstance(child, Node):
            yield from _nodes(child)


def _naming(part: Part) -> Attributes:
    states = dict(_ARIA_STATES[state] for state in part.node.states if state in _ARIA_STATES)
    return {"data-key": part.key, "aria-label": part.node.label or None, **states}


def _element(part: Part) -> tuple[str, Attributes]:
    node = part.node
    inner = {each.role for each in _nodes(node) if each is not node and (each.on or each.control)}
    is_pressed = bool(node.role and (node.on or node.double)) and node.key != TITLE_BAR
    attributes: Attributes = {
        **_naming(part),
        "data-hold": bool(node.hold),
        "data-double": bool(node.double),
        "data-drags": bool(node.carries) or node.key == TITLE_BAR,
        "data-scrolls": node.scrolls or None,
    }
    if node.role == "button" and not inner:
        return "button", {**attributes, "type": "button", "disabled": "disabled" in node.states}
    if is_pressed and node.role in ("link", "listitem") and not inner & {"link", "listitem"}:
        address = f"/{node.key}" if node.key in APPS and not part.ui.running else ""
        return "a", {**attributes, "href": address, "draggable": "false"}
    role = "dialog" if node.hints == "dialog" else _ARIA_ROLES.get(node.role, node.role)
    value = {"aria-valuetext": node.value} if node.role == "spinbutton" else {}
    return "div", {**attributes, **value, "role": role, "tabindex": 0 if is_pressed else None}


def _input(part: Part, common: Attributes) -> str:
    node, control = part.node, part.node.control
    assert control
    if control.kind == "slider":
        low, high = int(control.steps[0]), int(control.steps[-1])
        scale = {"min": low, "max": high, "step": int(control.steps[1]) - low, "value": int(control.value)}
        return _tag("input", {**common, **scale, "type": "range", "aria-valuetext": node.value})
    text = str(control.value)
    selection = " ".join(map(str, part.ui.screen.selection)) if "focused" in node.states else None
    field = {**common, "placeholder": control.hint or None, "autocomplete": "off", "data-selection": selection}
    if control.kind == "line":
        kind = "password" if control.secret else "search" if node.role == "searchbox" else "text"
        return _tag("input", {**field, "type": kind, "value": text})
    area = _tag("textarea", field, f"\n{escape(text)}")  # a parser drops the first line break
    words = [child for child in node.children if isinstance(child, Node)]
    if all(set(word.css.split()) <= _PLAIN_WORD for word in words):
        return area
    # A text area has one style throughout, so the formatting shows beneath it.
    styled = "".join(_tag("div", {"class": word.css}, escape(word.text())) for word in words)
    return area + _tag("div", {"class": "field multiline preview"}, styled)


def _tag(name: str, attributes: Attributes, inner: str | None = None) -> str:
    given = {key: value for key, value in attributes.items() if value is not None and value is not False}
    written = "".join(f" {key}" if value is True else f' {key}="{escape(str(value))}"' for key, value in given.items())
    return f"<{name}{written}>" if inner is None else f"<{name}{written}>{inner}</{name}>"
