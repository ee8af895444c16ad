"""What the stand-in phone shows: a sandbox phone or a web page, behind a touch screen."""

import asyncio
import contextlib
import math
import zlib
from xml.etree.ElementTree import Element, SubElement

from handeye.core.actions import Click, Drag, Key, LongPress, Open, Scroll, Type
from handeye.core.errors import ActionFailed
from handeye.core.geometry import Size, to_point
from handeye.sandbox.device import Sandbox
from screens import number

LONG_PRESS_SECONDS, DOUBLE_TAP_SECONDS = 0.4, 0.38
TOUCH_SLOP, DOUBLE_TAP_SLOP = 8, 100
FLING_SHARE = 0.5  # how much further a list flies when the finger leaves it moving
PACKAGES = "test.sandbox."
_CLASSES = {
    **dict.fromkeys(("textbox", "searchbox", "password"), "EditText"),
    **dict.fromkeys(("text", "heading", "draggable"), "TextView"),
    **dict.fromkeys(("select", "combobox"), "Spinner"),
    **{"button": "Button", "checkbox": "CheckBox", "radio": "RadioButton", "switch": "Switch", "slider": "SeekBar"},
    **{"image": "ImageView", "scrollable": "ScrollView"},
}


class Display:
    def __init__(self, device, is_virtual=False):
        self.device, self.is_virtual = device, is_virtual
        self.is_sandbox = isinstance(device, Sandbox)
        self.changed = asyncio.Event()
        self.seen = None
        self._turn = asyncio.Lock()
        self._tapped = (0, 0), -1

    @property
    def size(self):
        return self.seen.frame.size

    @property
    def package(self):
        if not self.is_sandbox:
            return "com.android.chrome"
        front = self.device.system.front
        return PACKAGES + front.app if front else "" if self.is_virtual else "com.android.launcher3"

    @property
    def window(self):
        scope = self.is_sandbox and (self.device.system.top_scope(), self.device.system.interface.panel)
        return f"{zlib.crc32(repr((self.device.info.name, self.package, scope)).encode()):x}"

    @property
    def field(self):
        fields = (each for each in self.seen.elements if _CLASSES.get(each.role) == "EditText")
        return next((each for each in fields if "focused" in each.states), None)

    @property
    def text(self):
        """Exactly what the sandbox's field with the focus holds."""
        return self.device.system.focused().node.control.value

    async def tap_on(self, label):
        """As the phone's owner would."""
        await self.do(Click(element=number(self.seen, label)))

    async def refresh(self):
        self.seen = await self.device.observe()
        self.changed.set()

    async def do(self, action):
        async with self._turn:
            with contextlib.suppress(ActionFailed):  # a phone does not say when input comes to nothing
                await self.device.perform(action)
            await self.refresh()

    async def resize(self, width, height):
        self.device.system.size = Size(width, height)
        self.device.world.revision += 1
        await self.refresh()

    async def launch(self, package):
        await self.do(Open(target=package.removeprefix(PACKAGES)))

    async def touch(self, start, end, time, held=0, moving=False):
        """`held` is how long the finger stayed at the start, and `moving` whether it was moving when it left."""
        if not (0 <= start[0] < self.size.width and 0 <= start[1] < self.size.height):
            return
        if math.dist(start, end) > TOUCH_SLOP:
            await self.do(self._stroke(start, end, held >= LONG_PRESS_SECONDS, moving))
        elif held >= LONG_PRESS_SECONDS:
            await self.do(LongPress(point=self._point(start), seconds=held))
        else:
            (where, when), self._tapped = self._tapped, (start, time)
            is_double = abs(time - when) < DOUBLE_TAP_SECONDS and math.dist(where, start) < DOUBLE_TAP_SLOP
            await self.do(Click(point=self._point(start), count=1 + is_double))

    async def insert(self, text):
        if self.is_sandbox:  # as pasting, since the sandbox would take a typed line break for Enter
            world = self.device.world
            kept, world.clipboard = world.clipboard, text
            world.revision += 1
            await self.do(Key(keys=("ctrl", "v")))
            world.clipboard = kept
        else:
            await self.do(Type(text=text))

    def hierarchy(self):
        """As AccessibilityNodeInfoDumper writes it: an empty field's text is its hint, and a row's is in a child."""
        top = Element("hierarchy", rotation="0")
        in_dialog = self.is_sandbox and any(part.node.hints == "dialog" for part in self.device.system.tree().parts)
        root = self._node(top, "FrameLayout", (0, 0, *self.size), {"resource-id": "android:id/parentPanel" * in_dialog})
        for each in self.seen.elements:
            kind, label = _CLASSES.get(each.role, "LinearLayout"), _valid_in_xml(each.label)
            icon = label[6:-1].replace("-", "_") if label.startswith("(icon ") else ""
            flags = {
                "clickable": kind not in ("TextView", "ImageView", "ScrollView"),
                "checkable": kind in ("CheckBox", "RadioButton", "Switch"),
                "scrollable": kind == "ScrollView",
                "password": each.role == "password",
                "enabled": "disabled" not in each.states,
                **{name: name in each.states for name in ("checked", "focused", "selected")},
            }
            more = {name: str(holds).lower() for name, holds in flags.items()}
            if kind == "EditText":
                more |= {"text": _valid_in_xml(each.value) or label, "hint": label}
                icon = "search_src_text" * (each.role == "searchbox")
            elif kind != "LinearLayout" and not icon:
                more["content-desc" if kind == "ImageView" else "text"] = label
            node = self._node(root, kind, each.box, more | {"resource-id": icon and f"{self.package}:id/{icon}"})
            if kind == "LinearLayout":
                self._node(node, "TextView", each.box, {"text": label})
        return top

    def _node(self, parent, kind, box, more):
        plain = {"index": str(len(parent)), "text": "", "class": f"android.widget.{kind}", "package": self.package}
        plain |= {"content-desc": "", "enabled": "true", "bounds": "[{},{}][{},{}]".format(*box)}
        return SubElement(parent, "node", plain | more)

    def _stroke(self, start, end, is_held, is_moving):
        def holds(box):
            return box.left <= start[0] < box.right and box.top <= start[1] < box.bottom

        areas = [each for each in self.seen.elements if each.role == "scrollable" and holds(each.box)]
        if self.is_sandbox or is_held or not areas:  # the sandbox knows swipes itself
            return Drag(start=self._point(start), end=self._point(end), hold=is_held)
        amount = (abs(end[1] - start[1]) - TOUCH_SLOP) * (1 + FLING_SHARE * is_moving) / self.size.height
        return Scroll(point=self._point(start), direction="down" if end[1] < start[1] else "up", amount=amount)

    def _point(self, pixel):
        return to_point([min(max(at, 0), side - 1) for at, side in zip(pixel, self.size, strict=True)], self.size)


def _valid_in_xml(text):
    return "".join(each if each in "\t\n\r" or (each >= " " and each not in "\ufffe\uffff") else "." for each in text)
