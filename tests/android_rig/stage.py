"""The conformance suite's page on a phone: the stand-in, or the real one whose serial is in ANDROID_TEST_SERIAL."""

import contextlib
import os
from unittest import mock

from android_rig.displays import Display
from android_rig.phone import Phone
from android_rig.transport import Transport
from handeye.devices.android import Android, adb, dumps
from handeye.devices.browser import Browser

# A touch browser would otherwise zoom on a double tap, select on a long press, and keep a drag to where it began.
_FOR_TOUCH = """
<meta name=viewport content="width=device-width, user-scalable=no">
<style>button, span { touch-action: none; user-select: none }</style>
<script>addEventListener("pointerdown", (event) => event.target.releasePointerCapture(event.pointerId))</script>
"""


@contextlib.asynccontextmanager
async def phone_showing(page, site, workspace, chromium):
    url = site.add(_FOR_TOUCH + page)
    if serial := os.environ.get("ANDROID_TEST_SERIAL"):
        port = f"tcp:{site.port}"
        assert not (await adb.program("-s", serial, "reverse", port, port)).status
        try:
            async with Android(serial, start=url) as device:
                yield device
        finally:
            await adb.program("-s", serial, "reverse", "--remove", port)
        return
    async with Transport.start() as transport, Browser(url, chromium=chromium, viewport=(400, 720)) as browser:
        await browser.begin(workspace)
        transport.phone = Phone(transport, display := Display(browser))
        transport.install_scrcpy("4.1")
        await display.refresh()
        with transport.in_use(), mock.patch.object(dumps, "WAIT_SECONDS", 60):  # for a loaded machine
            async with Android() as device:
                yield device
