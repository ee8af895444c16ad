"""A device is proved by what its own frames show after an input. Nothing of the user's is clicked."""

import asyncio
import contextlib
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PIL import ImageChops, ImageFilter, ImageStat
from playwright.async_api import Error, Page

from handeye.assembly.devices import build_devices
from handeye.assembly.doctor.findings import Fault
from handeye.assembly.settings import Settings
from handeye.core.actions import Click, Key, Open
from handeye.core.frames import Frame
from handeye.core.geometry import Size, to_point
from handeye.core.observation import Observation
from handeye.core.protocols import Device
from handeye.devices.browser import Browser, Chromium
from handeye.devices.browser.process import reason

if TYPE_CHECKING:
    from handeye.devices.desktop import Desktop

WAIT_SECONDS = 20
BLANK_RANGE = 8  # between a frame's darkest and lightest pixel
CHANGE = 2  # the mean difference of two frames that is more than a clock or video noise
TITLE = "handeye doctor"
# The square goes on a click, and comes back on a key.
_PAGE = f"""<title>{TITLE}</title>
<body style="font: 20px sans-serif" onkeydown="square.hidden = false">This page closes by itself.
<div id=square onclick="hidden = true"
 style="position: fixed; left: 70%; top: 25%; width: 60px; height: 60px; background: magenta"></div>"""
_UNSEEN = (
    "The test page is open, but the frames do not show it in front. "
    "Unlock the screen and leave the mouse alone. On macOS, give the terminal Screen Recording permission."
)
_LOST = (
    "{} was sent to the test page without an error, and did not arrive. Leave the mouse and keyboard alone, and close "
    "what grabs them. On macOS, give the terminal Accessibility permission. On Linux, use Xorg or desktop:virtual."
)


async def prove_device(spec: str, settings: Settings) -> str:
    # Never the user's own pages or sessions.
    apart = settings.model_copy(update={"start": None, "profile": None, "attach": None})
    (device,) = build_devices([spec], apart)
    kind, _, detail = spec.partition(":")
    async with contextlib.AsyncExitStack() as cleanup:
        workspace = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        cleanup.push_async_callback(device.close)
        await device.begin(workspace)
        try:
            if isinstance(device, Browser):
                await device.page.goto(f"data:text/html,{_PAGE.replace('%', '%25')}")
                return await _use_page(device)
            if kind == "desktop":
                page = await cleanup.enter_async_context(_window_on(cast("Desktop", device), settings))
                await page.set_content(_PAGE)
                return await _use_page(device)
        except Error as error:
            raise Fault(f"The browser could not show the test page: {reason(error)}") from None
        if kind == "android" and detail.partition(":")[0] == "virtual":
            return await _use_empty_display(device)
        if device.info.kind == "phone":
            return await _use_phone(device)
        return f"{_captured(await device.observe())}. Input was not tried on this kind of device."


@contextlib.asynccontextmanager
async def _window_on(desktop: "Desktop", settings: Settings) -> AsyncIterator[Page]:
    offline = "--host-resolver-rules=MAP * ~NOTFOUND"
    chromium = Chromium(executable=settings.browser_path, flags=[offline], environment=desktop.environment)
    try:
        context = await chromium.context(traced=False, no_viewport=True)
        session = await context.new_cdp_session(page := await context.new_page())
        window = (await session.send("Browser.getWindowForTarget"))["windowId"]
        bounds = {"left": desktop.area.left + 40, "top": desktop.area.top + 40, "width": 600, "height": 450}
        await session.send("Browser.setWindowBounds", {"windowId": window, "bounds": bounds})
        yield page
    finally:
        await chromium.close()


async def _use_page(device: Device) -> str:
    def in_front(seen: Observation) -> bool:
        return TITLE in seen.title and seen.settled

    seen = await _until(device, lambda seen: in_front(seen) and bool(_square(seen)), _UNSEEN)
    await device.perform(Click(point=_square(seen)))
    await _until(device, lambda seen: in_front(seen) and not _square(seen), _LOST.format("A click"))
    await device.perform(Key(keys=("x",)))
    await _until(device, lambda seen: bool(_square(seen)), _LOST.format("A key"))
    return f"{_captured(seen)}; a click and a key arrived on a test page."


async def _use_phone(device: Device) -> str:
    first = await device.observe()
    await device.locate(Click(point=(500, 500)))  # does nothing, but says if the phone is locked or hides its screen
    captured = _captured(before := await device.observe())
    enough = CHANGE + 3 * _difference(first, before)  # what moves by itself proves nothing
    await device.perform(Key(keys=("recents",)))
    await _until(
        device,
        lambda seen: seen.location != before.location or _difference(before, seen) > enough,
        "The recent-apps key was sent without an error, and the screen did not change. Stop any video, and try again. "
        'If it stays so, turn on "USB debugging (Security settings)" in Developer options, and restart the phone.',
    )
    await device.perform(Key(keys=("back",)))  # only now, or it would go to the user's app
    return f"{captured}; a key opened the recent apps, and back was pressed to close them."


async def _use_empty_display(device: Device) -> str:
    await device.perform(Open(target="settings"))
    captured = _captured(before := await device.observe())
    await device.perform(Key(keys=("back",)))
    await _until(
        device,
        lambda seen: seen.location != before.location or _difference(before, seen) > CHANGE,
        "The back key did not arrive on the virtual display. Use the main screen: --device android.",
    )
    return f"{captured}; Settings opened on it, and the back key arrived."


async def _until(device: Device, condition: Callable[[Observation], bool], fault: str) -> Observation:
    deadline = time.monotonic() + WAIT_SECONDS
    while not condition(seen := await device.observe()):
        if time.monotonic() > deadline:
            raise Fault(fault)
        await asyncio.sleep(0.1)
    return seen


def _frame(seen: Observation) -> Frame:
    if not seen.frame:
        raise Fault(" ".join(["The device gave no frame.", *seen.notices]))
    return seen.frame


def _captured(seen: Observation) -> str:
    frame = _frame(seen)
    grey = frame.image().convert("L")
    darkest, lightest = ImageStat.Stat(grey).extrema[0]
    if lightest - darkest < BLANK_RANGE:
        raise Fault("The frame is blank. Wake the screen, and leave any app that hides itself from capture.")
    return "Captured {}x{} with {} elements".format(*frame.size, len(seen.elements))


def _difference(a: Observation, b: Observation) -> float:
    return ImageStat.Stat(ImageChops.difference(_frame(a).image(), _frame(b).image()).convert("L")).mean[0]


def _square(seen: Observation) -> tuple[float, float] | None:
    """The middle of the page's square, found by its colour alone. None unless there is just one such patch."""
    small = _frame(seen).image().reduce(4)
    red, green, blue = small.split()
    magenta = ImageChops.subtract(ImageChops.darker(red, blue), green).point(lambda value: 255 * (value > 150))
    solid = magenta.filter(ImageFilter.MinFilter(7))
    if not (box := solid.getbbox()) or ImageStat.Stat(solid.crop(box)).mean[0] < 200:
        return None
    return to_point(((box[0] + box[2] - 1) / 2, (box[1] + box[3] - 1) / 2), Size(*small.size))
