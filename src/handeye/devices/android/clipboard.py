"""Borrowing the phone's clipboard, which is done only when what it holds can be put back."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator

from handeye.core.errors import ActionFailed, DeviceError
from handeye.devices.android.adb import Adb, Lost
from handeye.devices.android.hands import ANDROID_12
from handeye.devices.android.locks import Locks
from handeye.devices.android.scrcpy import Mirror
from handeye.devices.android.state import read_state

_NO_EXCEPTION = bytes(4)
_EMPTY = _NO_EXCEPTION + bytes(4)


class Clipboard:
    """scrcpy carries only text, and answers for an image as for an empty clipboard. So Android is asked first."""

    def __init__(self, adb: Adb, locks: Locks, sdk: int) -> None:
        self._adb, self._locks = adb, locks
        # IClipboard.getPrimaryClipDescription. Its further arguments vary by version, and are read as 0 if left out.
        self._question = f"service call clipboard {5 if sdk >= ANDROID_12 else 4} s16 com.android.shell"

    async def obstacle(self, mirror: Mirror) -> str:
        """Why it must be left alone, for the model."""
        description = await self._description()
        if description == _EMPTY:  # as it looks on a locked phone, also to the app that would paste
            return "Pasting needs the phone to be unlocked." if (await read_state(self._adb, 0)).is_locked else ""
        if not description.startswith(_NO_EXCEPTION):
            return "Pasting could lose what is on the clipboard, which this phone does not describe."
        if _is_text(description) and await mirror.has_clipboard_text():  # a copied text file is described as text
            return ""
        return "Pasting would lose the image, file or password on the clipboard. Have the user copy some text instead."

    @contextlib.asynccontextmanager
    async def holding(self, mirror: Mirror, text: str) -> AsyncIterator[None]:
        theirs = None

        async def borrow() -> bool:
            """A change that failed gets a receipt too, and the owner's text would be pasted. So it is read back."""
            nonlocal theirs
            theirs = await mirror.swap_clipboard(text)
            return await mirror.swap_clipboard(text) == text

        async with self._locks.turn("clipboard"):
            if obstacle := await self.obstacle(mirror):
                raise ActionFailed(f"Nothing was typed. {obstacle}")
            borrowing = asyncio.ensure_future(borrow())
            try:
                if not await asyncio.shield(borrowing):
                    raise ActionFailed("The phone's clipboard did not take the text, so nothing was typed.")
                yield
            finally:
                await asyncio.gather(borrowing, return_exceptions=True)
                if theirs is not None:
                    with contextlib.suppress(Lost):
                        await self._give_back(mirror, theirs, text)

    async def _give_back(self, mirror: Mirror, theirs: str, ours: str) -> None:
        """The owner may have copied something else meanwhile."""
        with contextlib.suppress(DeviceError):
            description = await self._description()
            if description.startswith(_NO_EXCEPTION) and description != _EMPTY and not _is_text(description):
                return
        if (newer := await mirror.swap_clipboard(theirs)) not in (ours, ""):
            await mirror.swap_clipboard(newer)

    async def _description(self) -> bytes:
        """`service` prints a reply as little-endian words in hex, each line followed by its bytes in quotes."""
        words = re.findall(r"\b[\da-f]{8}\b", re.sub("'.*", "", (await self._adb.read(self._question)).text))
        return b"".join(bytes.fromhex(word)[::-1] for word in words)


def _is_text(description: bytes) -> bool:
    names = description.decode("utf-16-le", errors="replace")  # of its types and its marks
    is_other = re.search("(image|video|audio|application)/|IS_SENSITIVE", names)
    return bool(re.search("text/(plain|html)", names)) and not is_other
