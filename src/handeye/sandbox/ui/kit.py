"""Widgets that hold no value. Those that do are methods of `UI`."""

import base64
import io
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any
from zipfile import ZipFile

from handeye.sandbox.records import File
from handeye.sandbox.ui.node import Child, Handler, Key, Node, Popup, flat, key_of


def box(*children: Child, css: str = "stack", **fields: Any) -> Node:
    """Any container. `css` takes the classes of `style.css`, such as stack, line, wrap, grid, card, pad and grow."""
    if "key" in fields:
        fields["key"] = key_of(fields["key"])
    return Node(css, flat(children), **fields)


def line(*children: Child, css: str = "") -> Node:
    return box(*children, css=f"line {css}")


def card(*children: Child, on: Handler | None = None, key: Key = "", css: str = "", **fields: Any) -> Node:
    return box(*children, css=f"card stack {css}", role="listitem" if on else "", on=on, key=key, **fields)


def text(words: str, css: str = "", key: Key = "") -> Node:
    """Classes: big, small, bold, dim, good, bad, accent, centre, struck, clip (to one line) and pad."""
    return Node(f"text {css}", (words,), role="text", key=key_of(key))


def heading(words: str) -> Node:
    return Node("heading", (words,), role="heading", key=f"heading {key_of(words)}")


@cache
def _icons() -> ZipFile:
    return ZipFile(io.BytesIO((files("lucide") / "lucide.zip").read_bytes()))


@cache
def _svg(name: str) -> str:
    return " ".join(_icons().read(f"{name}.svg").decode().split())


def icon(name: str, css: str = "") -> Node:
    return Node(f"icon {css}", markup=_svg(name), hints=name.replace("-", " "))


def _tint(seed: str) -> str:
    return f"--tint: {zlib.crc32(seed.encode()) % 360}"


def avatar(name: str, css: str = "") -> Node:
    # The letter is drawn by the style sheet, so that it is no part of any label.
    return Node(f"avatar {css}", style=f'{_tint(name)}; --letter: "\\{ord(name[:1].upper()[:1] or " "):x}"')


def picture(subject: str, icon_name: str, css: str = "") -> Node:
    """A stand-in for a photograph. Classes: thumb, cover."""
    return Node(f"picture {css}", (icon(icon_name),), style=_tint(subject))


def image(file: File, css: str = "") -> Node:
    """A PNG, JPEG or SVG file. What it shows is in no element list."""
    kind = {"svg": "svg+xml", "png": "png"}.get(file.name.rpartition(".")[2].lower(), "jpeg")
    markup = f'<img alt="" src="data:image/{kind};base64,{base64.b64encode(file.data).decode()}">'
    return Node(f"image {css}", markup=markup, role="image", label=file.name, key=key_of(file))


def badge(words: str, css: str = "") -> Node:
    return text(words, f"badge {css}")


def button(label: str, on: Handler | None, css: str = "", key: Key = "") -> Node:
    """Classes: primary, danger, plain, small, wide. Without a handler it is disabled."""
    states = () if on else ("disabled",)
    return Node(f"button {css}", (label,), role="button", key=key_of(key or label), on=on, states=states)


def icon_button(name: str, label: str, on: Handler, css: str = "", key: Key = "", pressed: bool = False) -> Node:
    picture = icon(name, "filled" if pressed else "")
    fields: dict[str, Any] = {"label": label, "hints": picture.hints, "states": ("pressed",) if pressed else ()}
    return Node(f"icon-button {css}", (picture,), role="button", key=key_of(key or label), on=on, **fields)


def link(label: str, on: Handler, key: Key = "", css: str = "") -> Node:
    return Node(f"link {css}", (label,), role="link", key=key_of(key or label), on=on)


def row(
    title: str,
    *details: str,
    on: Handler | None = None,
    key: Key = "",
    lead: Child = None,
    trail: Child = None,
    css: str = "",
    **fields: Any,
) -> Node:
    """A list's entry. `lead` and `trail` stand before and after its text; `fields` are `Node`'s, such as `hold`."""
    words = box(text(title, "title"), [text(detail, "small dim clip") for detail in details if detail], css="grow")
    ending = text(trail, "small dim") if isinstance(trail, str) else trail
    return box(lead, words, ending, css=f"row {css}", role="listitem", key=key or title, on=on, **fields)


def pair(name: str, value: str, css: str = "") -> Node:
    """A fact and its value on one line. Its key is its name."""
    return box(text(name, "dim"), text(value, f"grow right {css}"), css="line pair", role="text", key=name)


def table(head: Sequence[Child], rows: Sequence[Node], widths: str = "") -> Node:
    """`rows` come from `cells`. `widths` is a CSS column template, such as `2fr 1fr 80px`."""
    columns = widths or f"repeat({len(head)}, 1fr)"
    return box(cells(*head, css="head"), rows, css="table", style=f"--columns: {columns}")


def cells(*values: Child, on: Handler | None = None, key: Key = "", css: str = "", **fields: Any) -> Node:
    parts = [text(value, "clip") if isinstance(value, str) else box(value, css="line") for value in values]
    return box(parts, css=f"cells {css}", role="row", key=key, on=on, **fields)


def empty(icon_name: str, words: str) -> Node:
    return box(icon(icon_name, "huge"), text(words, key=words), css="stack empty dim")


def item(label: str, on: Handler, icon_name: str = "", hint: str = "", **fields: Any) -> Node:
    """An entry of a menu. `hint` is shown at its end, such as a shortcut."""
    parts = (icon_name and icon(icon_name), box(label, css="grow"), hint and text(hint, "small dim"))
    return box(parts, css="item", role="menuitem", label=label, on=on, **{"key": label} | fields)


def menu(items: Callable[[], Child]) -> Popup:
    return Popup(lambda: box(items(), css="menu", solid=True, scrolls="start", key="menu"))


def sheet(title: str, body: Child, buttons: Child) -> Node:
    """The node of a dialog. Apps use `UI.dialog` and `UI.confirm`."""
    content = box(body, css="stack", scrolls="start", key="dialog")
    return box(heading(title), content, line(buttons, css="end"), css="dialog stack", solid=True, hints="dialog")
