"""Android's commands, with the quirks that their source in AOSP shows. A test changes attributes to cause faults."""

import asyncio
import base64
import io
import re
import struct
from xml.etree.ElementTree import Element, SubElement, tostring

from PIL import Image

from android_rig import dumpsys, scrcpy
from android_rig.displays import LONG_PRESS_SECONDS, PACKAGES
from handeye.core.actions import Key
from handeye.sandbox.app import APPS

USUAL_KEYBOARD = "com.android.inputmethod.latin/.LatinIME"
ADB_KEYBOARD = "com.android.adbkeyboard/.AdbIME"
_KEYS = {
    **{name.upper(): name for name in ("back", "home", "enter", "tab", "escape", "space", "volume_up", "volume_down")},
    **{name.upper(): name for name in "abcdefghijklmnopqrstuvwxyz0123456789"},
    **{f"DPAD_{name.upper()}": name for name in ("left", "right", "up", "down")},
    **{f"{name.upper()}_LEFT": name for name in ("ctrl", "shift", "alt", "meta")},
    **{"APP_SWITCH": "recents", "DEL": "backspace", "FORWARD_DEL": "delete", "MOVE_END": "end", "MOVE_HOME": "home"},
    **{name: name for name in ("PASTE", "POWER", "WAKEUP")},
}


class Phone:
    def __init__(self, transport, main, new_display=None):
        """`new_display` makes the `Display` for a virtual one, given its number."""
        self.transport, self.displays, self.new_display = transport, {0: main}, new_display
        self.sdk = 34
        self.panels = [4619827259835644672]  # a foldable has two, of which the last is lit
        self.panel_scale = 1  # above 1 when `wm size` has overridden the size
        self.is_awake, self.is_locked, self.is_secure = True, False, False
        self.allows_input = True
        self.is_idle = True  # else a video is playing
        self.screencap_hangs = False
        self.keyboard, self.enabled_keyboards, self.keyboards = USUAL_KEYBOARD, {USUAL_KEYBOARD}, {USUAL_KEYBOARD}
        self.bound_keyboard = USUAL_KEYBOARD
        self.clipboard = None  # text, or else a list of the types and marks in its description
        self.clipboard_works = True
        self.notifications = {}  # by key: the title and the text
        self.after = None  # awaited with the arguments of each command, before it exits
        self.log = []  # of commands
        self.keys = []  # that were injected, each with its display
        self.last_display = 1
        self._finger = {}
        self._is_dumping = False

    @property
    def apps(self):
        """Names by package."""
        main = self.displays[0]
        apps = (app for app in APPS.values() if main.is_sandbox and "phone" in app.devices)
        return {PACKAGES + app.name: app.named(main.device.world) for app in apps}

    def commands(self, start):
        return [line for line in map(" ".join, self.log) if line.startswith(start)]

    def picture(self, number):
        display = self.displays[number]
        picture = display.seen.frame.image()
        if number == 0 and self.panel_scale != 1:
            picture = picture.resize([round(side * self.panel_scale) for side in picture.size])
        is_black = not display.package or (number == 0 and (self.is_secure or not self.is_awake))
        return Image.new("RGB", picture.size) if is_black else picture

    async def run(self, call):
        name, *arguments = call.arguments
        self.log.append(call.arguments)
        if name in ("input", "ime") and not self.allows_input and arguments[0] != "list":
            permission = "INJECT_EVENTS" if name == "input" else "WRITE_SECURE_SETTINGS"
            call.print(f"\nException occurred while executing '{arguments[0]}':", error=True)
            call.print(f"java.lang.SecurityException: This needs the {permission} permission", error=True)
            return 255
        status = await getattr(self, f"_{name}")(call, arguments)
        if self.after:
            await self.after(call.arguments)
        return status

    async def _getprop(self, call, arguments):
        call.print({"ro.build.version.sdk": self.sdk}.get(arguments[0], ""))

    async def _dumpsys(self, call, arguments):
        call.print("\n".join(getattr(dumpsys, "_".join(arguments))(self)))

    async def _app_process(self, call, arguments):
        return await scrcpy.serve(self, call, *arguments[2:])

    async def _wm(self, call, arguments):
        if arguments == ["density"]:
            call.print("Physical density: 160")

    async def _settings(self, call, arguments):
        call.print(self.keyboard if arguments == ["get", "secure", "default_input_method"] else "null")

    async def _service(self, call, arguments):
        """The clipboard's description, as a parcel: no exception, not null, no label, and a list of names."""
        words = [0xFFFFFFFD, 0]
        if arguments == ["call", "clipboard", "5" if self.sdk >= 31 else "4", "s16", "com.android.shell"]:
            names = None if self.is_locked else ["text/plain"] if isinstance(self.clipboard, str) else self.clipboard
            words = [0, 1, 1, 0xFFFFFFFF, len(names)] if names else [0, 0]
            for name in names or ():
                padded = (name + "\0" * (2 - len(name) % 2)).encode("utf-16-le")
                words += [len(name), *struct.unpack(f"<{len(padded) // 4}I", padded)]
        rows = [" ".join(f"{word:08x}" for word in words[start : start + 4]) for start in range(0, len(words), 4)]
        lines = (f"\n0x{16 * number:08x}: {row} 'deadbeef........'" for number, row in enumerate(rows))
        shown = "".join(lines) if rows[1:] else f"\t{rows[0]}   '........'"
        call.print(f"Result: Parcel({shown})")

    async def _input(self, call, arguments):
        number = 0
        if arguments[0] == "-d":
            number, arguments = int(arguments[1]), arguments[2:]
        verb, *rest = arguments
        if (verb == "keycombination" and self.sdk < 33) or verb.startswith("-"):
            return call.print(f"Unknown command: {verb}")
        if not (display := self.displays.get(number)):
            return None
        numbers = [float(word) for word in rest if re.fullmatch(r"-?[\d.]+", word)]
        match verb:
            case "tap":
                await display.touch(numbers, numbers, call.time)
            case "swipe" | "draganddrop":
                start, end, seconds = numbers[:2], numbers[2:4], [*numbers, 300][4] / 1000
                held = LONG_PRESS_SECONDS if verb == "draganddrop" else seconds * (start == end)
                moves = seconds > held  # the hold counts against the time, and without moves nothing is dragged
                await display.touch(start, end if moves else start, call.time, held, moving=True)
            case "motionevent" if rest[0] == "UP":
                (start, _), *_, (_, moved) = self._finger.pop(number)
                await display.touch(start, numbers, call.time, moving=call.time - moved < 0.04)
            case "motionevent":
                self._finger[number] = [*self._finger.get(number, []), (numbers, call.time)]
            case "text" if not rest[0].isascii():
                call.print("java.lang.NullPointerException: Attempt to get length of null array", error=True)
                return 255
            case "text":
                await display.insert(rest[0].replace("%s", " "))
            case "keyevent" | "keycombination":
                names = [_KEYS.get(word.removeprefix("KEYCODE_"), "unknown") for word in rest]
                for keys in [names] if verb == "keycombination" else [[name] for name in names]:
                    await self._press(number, keys)
        return None

    async def _press(self, number, keys):
        self.keys.append((number, "+".join(keys)))
        if keys == ["PASTE"]:
            await self.displays[number].insert(self.clipboard or "")
        elif keys in (["POWER"], ["WAKEUP"]):
            self.is_awake = keys == ["WAKEUP"] or not self.is_awake
            self.displays[0].changed.set()
        elif "unknown" not in keys:
            await self.displays[0 if keys == ["recents"] else number].do(Key(keys=keys))

    async def _screencap(self, call, arguments):
        if self.screencap_hangs:
            await asyncio.Future()
        panel = int(arguments[arguments.index("-d") + 1]) if "-d" in arguments else self.panels[0]
        if len(self.panels) > 1 and "-d" not in arguments:
            call.print("[Warning] Multiple displays were found, but no display id was specified!", error=True)
        if panel not in self.panels or (self.is_secure and self.sdk < 31):
            return 1
        picture = self.picture(0) if panel == self.panels[-1] else Image.new("RGB", (260, 512))
        if "-p" in arguments:
            picture.convert("RGBA").save(png := io.BytesIO(), "PNG", compress_level=1)
            return call.print(png.getvalue())
        return call.print(struct.pack("<4I", *picture.size, 1, 1) + picture.convert("RGBA").tobytes())

    async def _uiautomator(self, call, arguments):
        if self._is_dumping:  # only one client can be registered
            call.print("Killed", error=True)
            return 137
        path = next((word for word in arguments[1:] if not word.startswith("-")), "/sdcard/window_dump.xml")
        self._is_dumping = True
        await asyncio.sleep(0.01 if self.is_idle else 10)  # a real phone takes at least a second
        self._is_dumping = False
        if not self.is_idle:
            return call.print("ERROR: could not get idle state.", error=True)
        root = self.displays[0].hierarchy()
        if "--windows" in arguments and self.sdk >= 30:
            root = Element("displays")
            for number, display in self.displays.items():
                shown = SubElement(root, "display", id=str(number))
                if display.package:
                    SubElement(shown, "window", layer="0", type="TYPE_APPLICATION").append(display.hierarchy())
        declaration = b"<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>"
        self.transport.path(path).write_bytes(declaration + tostring(root, "unicode").encode())
        return call.print(f"UI hierchary dumped to: {path}")

    async def _ime(self, call, arguments):
        verb, name = arguments[0], arguments[-1]
        if verb == "list":
            call.print("\n".join(self.keyboards if "-a" in arguments else self.enabled_keyboards))
        elif name not in (self.enabled_keyboards if verb == "set" else self.keyboards):
            call.print(f"Unknown input method {name} cannot be selected for user #0", error=True)
            return 255
        elif verb == "set":
            self.keyboard = name
            asyncio.get_running_loop().call_later(0.1, lambda: setattr(self, "bound_keyboard", self.keyboard))
            call.print(f"Input method {name} selected for user #0")
        else:
            (self.enabled_keyboards.add if verb == "enable" else self.enabled_keyboards.discard)(name)
            call.print(f"Input method {name}: now {verb}d")
        return 0

    async def _am(self, call, arguments):
        def option(name):
            return arguments[arguments.index(name) + 1] if name in arguments else ""

        if arguments[0] == "broadcast":
            if option("-a") == "ADB_INPUT_B64" and self.bound_keyboard == ADB_KEYBOARD:
                await self.displays[0].insert(base64.b64decode(option("msg")).decode())
            return call.print(f"Broadcasting: Intent {{ act={option('-a')} }}\nBroadcast completed: result=0")
        package, _, activity = option("-n").partition("/")
        call.print(f"Starting: Intent {{ cmp={option('-n')} }}")
        if not package:
            return call.print("Error: Activity not started, unable to resolve Intent", error=True)
        if package not in self.apps or activity != ".Main$Launcher":
            return call.print(f"Error type 3\nError: Activity class {{{option('-n')}}} does not exist.", error=True)
        display = self.displays.get(int(option("--display") or 0), self.displays[0])
        for other in self.displays.values():
            if other is not display and other.package == package:  # its task moves over
                await other.do(Key(keys="home"))
        await display.launch(package)
        return call.print("Status: ok\nComplete")

    async def _cmd(self, call, arguments):
        match arguments:
            case ["package", "query-activities", "--brief", *_]:
                call.print(f"{len(self.apps)} activities found:")
                for index, package in enumerate(self.apps):
                    call.print(f"  Activity #{index}:\n    priority=0 match=0x108000\n    {package}/.Main$Launcher")
            case ["package", "resolve-activity", *_]:
                call.print("No activity found")
            case ["notification", "list"]:
                call.print("\n".join(self.notifications))
            case ["notification", "get", key] if key in self.notifications:
                call.print(dumpsys.notification_record(key, *self.notifications[key]))
            case ["notification", "get", key]:
                call.print(f"error: no active notification matching key: {key}")
                return 1
        return 0
