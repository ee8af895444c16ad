"""Getting any text into the field with the focus, and leaving the keyboard and clipboard as they were."""

import asyncio
import base64
import contextlib
import re
import shlex
from collections.abc import AsyncIterator, Awaitable, Callable

from handeye.core.actions import Type, TypeSecret
from handeye.core.errors import ActionFailed, DeviceError
from handeye.devices.android.adb import ANSWER_SECONDS, Adb, Lost, Result
from handeye.devices.android.clipboard import Clipboard
from handeye.devices.android.hands import Hands, check
from handeye.devices.android.locks import Locks
from handeye.devices.android.scrcpy import MAX_CLIPBOARD_BYTES, NEEDED
from handeye.devices.android.screen import Screen

ADB_KEYBOARD = "com.android.adbkeyboard/.AdbIME"
MAX_KEYED = 200  # characters; more go faster another way, if there is one
MAX_BROADCAST = 4000  # characters
BINDING_SECONDS = 5
# Android 16 has another name for the first, and a line for each.
_IS_BOUND = re.compile(f"mCur(Ime)?Id={ADB_KEYBOARD}.*mBoundToMethod=true", re.DOTALL)

Writer = Callable[[str], Awaitable[None]]


class Keyboard:
    def __init__(self, adb: Adb, screen: Screen, hands: Hands, locks: Locks, sdk: int) -> None:
        self._adb, self._screen, self._hands, self._locks = adb, screen, hands, locks
        self._clipboard = Clipboard(adb, locks, sdk)

    async def writer(self, action: Type) -> Writer:
        """How this text can be written. It returns once the screen has settled. A line break is never Enter."""
        text, is_secret = action.text, isinstance(action, TypeSecret)
        if re.search("[\ud800-\udfff]", text):
            raise ActionFailed("The text holds half of a character, so nothing was typed.")
        has_keys = text.isascii() and text.isprintable()
        if has_keys and (len(text) <= MAX_KEYED or is_secret) and not await self._composes():
            return self._key
        obstacle = ""
        # Keyboards keep a history of the clipboard.
        mirror = None if is_secret or len(text.encode()) > MAX_CLIPBOARD_BYTES else self._screen.mirror
        if mirror and not (obstacle := await self._clipboard.obstacle(mirror)):
            return self._paste
        # The choice of keyboard is the whole phone's.
        if not self._screen.display and ADB_KEYBOARD in (await self._adb.read("ime list -a -s")).text:
            return self._broadcast
        if has_keys:
            return self._key
        means = "the ADB Keyboard app, on the main screen" if is_secret else f"{NEEDED}, or the ADB Keyboard app"
        raise ActionFailed(f"Nothing was typed. {obstacle or f'Text beyond one line of ASCII needs {means}.'}")

    async def is_shown(self) -> bool:
        return not self._screen.display and "mInputShown=true" in await self._status()

    async def _composes(self) -> bool:
        """Whether the keyboard in use is for a language whose words it builds from the letters that are keyed."""
        current = (await self._adb.read("settings get secure default_input_method")).text
        return bool(re.search("(?i)pinyin|sogou|baidu|iflytek|wetype|japanese|korean|mozc|rime", current))

    async def _key(self, text: str) -> None:
        if text:
            await self._hands.write(text)
        await self._screen.after_input()

    async def _paste(self, text: str) -> None:
        assert self._screen.mirror
        try:
            async with self._clipboard.holding(self._screen.mirror, text):
                await self._hands.keys("PASTE")
                await self._screen.after_input()  # some apps read the clipboard a moment after the key
        except Lost:
            raise await self._adb.uncertain() from None

    async def _broadcast(self, text: str) -> None:
        async with self._locks.turn("keyboard"), self._adb_keyboard():
            for start in range(0, len(text), MAX_BROADCAST):
                encoded = base64.b64encode(text[start : start + MAX_BROADCAST].encode()).decode()
                receiver = ADB_KEYBOARD.partition("/")[0]  # or any app could listen
                check(await self._adb.act(f"am broadcast -p {receiver} -a ADB_INPUT_B64 --es msg {encoded}"))
        await self._screen.after_input()

    @contextlib.asynccontextmanager
    async def _adb_keyboard(self) -> AsyncIterator[None]:
        """A shell on the phone puts the user's keyboard back when we say so, hang up, or are killed."""
        usual = (await self._adb.read("settings get secure default_input_method")).text.strip()
        undo = f"ime set {shlex.quote(usual)}"
        if ADB_KEYBOARD not in (await self._adb.read("ime list -s")).text:
            undo += f"; ime disable {ADB_KEYBOARD}"
        with contextlib.closing(await self._adb.session()) as keeper:
            switch = f"trap '' HUP PIPE; trap {shlex.quote(f'{{ {undo}; }} >/dev/null 2>&1')} EXIT"
            try:
                said: list[bytes] = []
                command = f"{switch}; ime enable {ADB_KEYBOARD} && ime set {ADB_KEYBOARD}"
                status = await asyncio.wait_for(keeper.run(command, said.append), ANSWER_SECONDS)
                check(Result(status, b"".join(said)))
                await self._until_bound()
                yield
            except TimeoutError:
                raise DeviceError("The phone did not answer while changing its keyboard.") from None
            finally:
                keeper.send("exit")
                with contextlib.suppress(Lost, TimeoutError):
                    async with asyncio.timeout(ANSWER_SECONDS):
                        while True:
                            await keeper.receive()

    async def _until_bound(self) -> None:
        """A broadcast that comes sooner is lost, and still reported as completed."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(BINDING_SECONDS):
                while not _IS_BOUND.search(await self._status()):
                    await asyncio.sleep(0.05)
                return
        raise ActionFailed("ADB Keyboard did not start, so nothing was typed.")

    async def _status(self) -> str:
        return (
            await self._adb.read("dumpsys input_method | grep -E 'mCur(Ime)?Id=|mBoundToMethod=|mInputShown='")
        ).text
