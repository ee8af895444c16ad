"""Elements through AT-SPI. Each app has a time limit, and nothing hidden or endless is walked."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from dbus_fast import Message, MessageType
from dbus_fast.aio import MessageBus

from handeye.core.geometry import Box
from handeye.devices.desktop.linux import roles
from handeye.devices.desktop.linux.roles import State
from handeye.devices.desktop.system import Node, Tree, Window, overlap

READ_SECONDS = 2.0
CHROMIUM_LAG_SECONDS = 0.5  # it tells what changed in a page only some time after drawing it
MAX_CHILDREN = 1000  # a sheet claims two thousand million
MAX_DEPTH = 100
MAX_TEXT = 500
MIN_SCROLLABLE = 50  # pixels high
CALLS_AT_ONCE = 64
_ROOT = "/org/a11y/atspi/accessible/root"
_LABELLED_BY = 2
_EVERYWHERE = Box(-(2**20), -(2**20), 2**20, 2**20)

Ref = tuple[str, str]  # an app's name on the bus, and an object's path


@dataclass(frozen=True)
class _Place:
    """What an object inherits from those above it."""

    window: Window
    scale: float  # from the toolkit's units to pixels
    clip: Box
    order: tuple[int, ...]
    shift: tuple[int, int] = (0, 0)
    sole_parent: Box | None = None
    groups: tuple[Node, ...] = ()
    floats: bool = False


Found = dict[tuple[int, ...], Node]


class Accessibility:
    def __init__(self, bus: MessageBus) -> None:
        self._bus = bus
        self._room = asyncio.Semaphore(CALLS_AT_ONCE)
        self._pids: dict[str, int] = {}
        self._roles: dict[Ref, str] = {}

    @classmethod
    async def connect(cls, session_address: str) -> Self:
        """Raises `OSError` if the session has no accessibility bus."""
        session = await MessageBus(session_address).connect()
        try:
            reply = await session.call(Message("org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus", "GetAddress"))
        finally:
            session.disconnect()
        if reply.message_type != MessageType.METHOD_RETURN:
            raise OSError(*reply.body)
        return cls(await MessageBus(reply.body[0]).connect())

    async def read(self, windows: Sequence[Window]) -> Tree:
        tree, found = Tree(), Found()
        if len(self._roles) > 50_000:
            self._roles.clear()
        try:
            async with asyncio.timeout(READ_SECONDS):
                apps = await self._children(("org.a11y.atspi.Registry", _ROOT))
                for name in {name for name, _ in apps} - self._pids.keys():
                    bus = ("org.freedesktop.DBus", "/org/freedesktop/DBus")
                    self._pids[name] = await self._call(bus, bus[0], "GetConnectionUnixProcessID", "s", name)
            await asyncio.gather(*(self._read_app(app, windows, tree, found) for app in apps))
        except (OSError, EOFError):
            return Tree(late={"the accessibility service"})
        tree.nodes = [found[order] for order in sorted(found)]
        return tree

    async def close(self) -> None:
        self._bus.disconnect()
        with contextlib.suppress(OSError, EOFError):
            await self._bus.wait_for_disconnect()  # type: ignore[no-untyped-call]

    async def _read_app(self, app: Ref, windows: Sequence[Window], tree: Tree, found: Found) -> None:
        own = [window for window in windows if window.pid == self._pids[app[0]]]
        if not own:
            return
        try:
            async with asyncio.timeout(READ_SECONDS) as limit:
                toolkit = [await self._get(app, "Application", name) or "" for name in ("ToolkitName", "Version")]
                if toolkit[0].lower() == "gtk" and toolkit[1].startswith("4"):
                    return  # it does not know where its controls are on the screen
                if toolkit[0] == "Chromium":
                    limit.reschedule(asyncio.get_running_loop().time() + CHROMIUM_LAG_SECONDS + READ_SECONDS)
                    await asyncio.sleep(CHROMIUM_LAG_SECONDS)
                for index, top in enumerate(await self._children(app)):
                    if await self._state(top) & State.SHOWING and (match := await self._match(top, own)):
                        window, scale = match
                        own.remove(window)
                        before = len(found)
                        await self._walk(top, _Place(window, scale, window.box, (windows.index(window), index)), found)
                        if len(found) > before and any(node.window is window for node in found.values()):
                            tree.whole.add(window.id)
        except TimeoutError:
            tree.late.update(window.app for window in windows if window.pid == self._pids[app[0]])

    async def _match(self, top: Ref, windows: Sequence[Window]) -> tuple[Window, float] | None:
        """The window that a top-level object is, and the scale at which the two agree."""
        box, title = await self._box(top), await self._get(top, "Accessible", "Name")
        fits = []
        for window in windows if box.right > box.left else ():
            scale = round(4 * (window.box.right - window.box.left) / (box.right - box.left)) / 4
            distance = max(abs(ours - theirs * scale) for ours, theirs in zip(window.box, box, strict=True))
            if scale >= 1 and distance <= 60 * scale:  # a title bar or a shadow
                fits.append((window.title != title, distance, window, scale))
        return min(fits, key=lambda fit: fit[:2])[2:] if fits else None

    async def _walk(self, ref: Ref, place: _Place, found: Found) -> None:
        state = await self._state(ref)
        if not state & State.SHOWING or len(place.order) > MAX_DEPTH:
            return
        if ref not in self._roles:
            self._roles[ref] = roles.ROLES.get(await self._call(ref, "Accessible", "GetRole"), "")
        if (role := self._roles[ref]) == "ignored":
            return
        left, top, right, bottom = (round(side * place.scale) for side in await self._box(ref))
        x, y = place.shift
        if (parent := place.sole_parent) and (right - left, bottom - top) == (
            parent[2] - parent[0],
            parent[3] - parent[1],
        ):
            # It fills its parent, so that is where it is. LibreOffice reports its own widgets a menu bar too high.
            x, y = parent.left - left, parent.top - top
        box = Box(left + x, top + y, right + x, bottom + y)
        part = overlap(box, place.clip)
        if not part and role in (*roles.CLIPPING, *roles.LEAVES) and not state & State.FOCUSED:
            return

        is_closed_menu = role == "menu" and not state & State.SELECTED
        children = [] if role in roles.LEAVES or is_closed_menu else await self._bounded_children(ref, role, state)
        if role == "paragraph":
            role = "textbox" if state & State.EDITABLE else "" if children else "text"
        if role == "scrollable" and bottom - top < MIN_SCROLLABLE * place.scale and not state & State.FOCUSED:
            role = "clipping"  # toolkits wrap bars and one-line fields in these
        groups = place.groups
        if role in roles.GROUPS or (role not in roles.UNLISTED and (part or state & State.FOCUSED)):
            node = await self._describe(ref, role, state, part or Box(0, 0, 0, 0), place)
            if role in roles.GROUPS:
                groups += (node,)
            elif node.label or node.role not in ("text", "image", "cell", "option") or "focused" in node.states:
                found[place.order] = node

        floats = role == "menu"
        clip = _EVERYWHERE if floats else part if part and role in roles.CLIPPING else place.clip
        sole_parent = box if len(children) == 1 else None
        inner = _Place(place.window, place.scale, clip, (), (x, y), sole_parent, groups, place.floats or floats)
        walks = [self._walk(child, replace(inner, order=(*place.order, n)), found) for n, child in enumerate(children)]
        await (walks[0] if len(walks) == 1 else asyncio.gather(*walks))

    async def _describe(self, ref: Ref, role: str, state: int, box: Box, place: _Place) -> Node:
        label, value = await self._get(ref, "Accessible", "Name") or "", ""
        if not label and role in (*roles.FIELDS, "combobox", "slider", "switch"):
            for kind, others in await self._call(ref, "Accessible", "GetRelationSet") or ():
                if kind == _LABELLED_BY and others:
                    label = await self._get(others[0], "Accessible", "Name") or ""
        if role in roles.FIELDS and role != "password":
            value = await self._text(ref, end=role == "terminal")
        elif not label and role in ("text", "cell", "heading"):
            label = await self._text(ref)
        if not label and role not in ("text", "scrollable"):
            label = await self._get(ref, "Accessible", "Description") or ""
        label = " ".join(label.split())
        label = label if len(label) <= MAX_TEXT else f"{label[:MAX_TEXT]}…"
        role = "menuitem" if role == "menu" else role
        states = roles.state_words(role, state)
        return Node("".join(ref), place.window, role, box, label, value, states, place.groups, place.floats)

    async def _text(self, ref: Ref, *, end: bool = False) -> str:
        length = await self._get(ref, "Text", "CharacterCount") or 0
        first = max(length - MAX_TEXT, 0) if end else 0
        last = min(first + MAX_TEXT, length)
        text = await self._call(ref, "Text", "GetText", "ii", first, last) if length else ""
        return f"{'…' * (first > 0)}{text or ''}{'…' * (last < length)}"

    async def _bounded_children(self, ref: Ref, role: str, state: int) -> list[Ref]:
        may_be_endless = role == "grid" or state & State.MANAGES_DESCENDANTS
        if may_be_endless and not 0 < (await self._get(ref, "Accessible", "ChildCount") or 0) <= MAX_CHILDREN:
            return []
        return (await self._children(ref))[:MAX_CHILDREN]

    async def _children(self, ref: Ref) -> list[Ref]:
        return [(name, path) for name, path in await self._call(ref, "Accessible", "GetChildren") or () if name]

    async def _state(self, ref: Ref) -> int:
        low, high = await self._call(ref, "Accessible", "GetState") or (0, 0)
        return int(low | high << 32)

    async def _box(self, ref: Ref) -> Box:
        x, y, width, height = await self._call(ref, "Component", "GetExtents", "u", 0) or (0, 0, 0, 0)
        return Box(x, y, x + width, y + height)

    async def _get(self, ref: Ref, interface: str, name: str) -> Any:
        found = await self._call(
            ref, "org.freedesktop.DBus.Properties", "Get", "ss", f"org.a11y.atspi.{interface}", name
        )
        return found and found.value

    async def _call(self, ref: Ref, interface: str, method: str, signature: str = "", *body: object) -> Any:
        """None if the object is gone or cannot do that."""
        interface = interface if "." in interface else f"org.a11y.atspi.{interface}"
        message = Message(ref[0], ref[1], interface, method, signature=signature, body=list(body), validate=False)
        async with self._room:
            if not self._bus.connected:
                raise EOFError
            reply = await self._bus.call(message)
        return reply.body[0] if reply.message_type == MessageType.METHOD_RETURN and reply.body else None
