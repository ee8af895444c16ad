"""Borrowing the phone's clipboard, which is done only when what it holds can be put back."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator

from handeye.core.errors import ActionFailed
from handeye.devices.android.adb import Adb, Lost
from handeye.devices.android.hands import ANDROID_12
from handeye.devices.android.locks import Locks
from handeye.devices.android.scrcpy import Mirror
from handeye.devices.android.state import read_state

_EMPTY = bytes(8)  # no exception, and no description


class Clipboard:
    """scrcpy carries only text, and answers for an image as for an empty clipboard. So Android is asked first."""

    def __init__(self, adb: Adb, locks: Locks, sdk: int) -> None:
        self._adb, self._locks = adb, locks
        # IClipboard.getPrimaryClipDescription. Its further arguments vary by version, and are read as 0 if left out.
        self._question = f"service call clipboard {5 if sdk >= ANDROID_12 else 4} s16 com.android.shell"

    async def obstacle(self) -> str:
        """Why it must be left alone, for the model."""
        if (await read_state(self._adb, 0)).is_locked:  # it then looks empty, also to the app that would paste
            return "Pasting needs the phone to be unlocked."
        return _obstacle((await self._adb.read(self._question)).text)

    @contextlib.asynccontextmanager
    async def holding(self, mirror: Mirror, text: str) -> AsyncIterator[None]:
        async with self._locks.turn("clipboard"):
            if obstacle := await self.obstacle():
                raise ActionFailed(f"Nothing was typed. {obstacle}")
            # The second swap only reads. A change that failed gets a receipt too, and the owner's text would be pasted.
            swaps = asyncio.ensure_future(_twice(mirror, text))
            try:
                if (await asyncio.shield(swaps))[1] != text:
                    raise ActionFailed("The phone's clipboard did not take the text, so nothing was typed.")
                yield
            finally:
                with contextlib.suppress(Lost):
                    await self._give_back(mirror, (await swaps)[0], text)

    async def _give_back(self, mirror: Mirror, theirs: str, ours: str) -> None:
        """The owner may have copied something else meanwhile."""
        if _obstacle((await self._adb.read(self._question)).text):
            return
        if (newer := await mirror.swap_clipboard(theirs)) not in (ours, ""):
            await mirror.swap_clipboard(newer)


async def _twice(mirror: Mirror, text: str) -> tuple[str, str]:
    return await mirror.swap_clipboard(text), await mirror.swap_clipboard(text)


def _obstacle(reply: str) -> str:
    """`service` prints a reply as little-endian words in hex, each line followed by its bytes in quotes."""
    words = re.findall(r"\b[\da-f]{8}\b", re.sub("'.*", "", reply))
    data = b"".join(bytes.fromhex(word)[::-1] for word in words)
    if data == _EMPTY:
        return ""
    if not data.startswith(bytes(4)):
        return "Pasting could lose what is on the clipboard, which this phone does not describe."
    names = data.decode("utf-16-le", errors="replace")  # of its types and its marks
    if re.search("text/(plain|html)", names) and not re.search("(image|video|audio|application)/|IS_SENSITIVE", names):
        return ""
    return "Pasting would lose the image, file or password on the clipboard. Have the user copy some text instead."
