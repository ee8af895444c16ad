"""One tab: when it has settled, what it shows, and what can block it."""

import asyncio
import base64
import contextlib
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

from playwright import async_api as playwright

from handeye.core.errors import ActionFailed
from handeye.core.frames import JPEG_QUALITY, Frame
from handeye.devices.browser.frames import FrameTree, StillBusy, Survey
from handeye.devices.browser.traffic import Traffic

POLL_SECONDS = 0.005
POPUP_SECONDS = 5  # between a page asking for a window and that window having a document
MAX_RECAPTURES = 3  # for changes that come from no source that can be waited for
_CAPTURE = {"format": "jpeg", "quality": JPEG_QUALITY, "optimizeForSpeed": True}

T = TypeVar("T")


class Blocked(Exception):
    """The tab opened a dialog, closed or crashed, so it will not answer."""


@dataclass(frozen=True)
class View:
    """A settled look at a tab, which actions are bound to."""

    frame: Frame
    survey: Survey
    settled: bool

    @property
    def scale(self) -> float:
        """Frame pixels per CSS pixel."""
        return float(self.frame.size.width / self.survey.state["size"][0])


class Tab:
    def __init__(
        self, page: playwright.Page, opener: "Tab | None", scale: float, on_download: Callable[[str], None]
    ) -> None:
        self.page = page
        self.opener = opener
        self.traffic = Traffic(page)
        self.title = ""
        self.last_frame: Frame | None = None
        self.dialog: playwright.Dialog | None = None
        self.file_chooser: playwright.FileChooser | None = None
        self.crashed = False
        self.expects_popup_until = 0.0
        self._blocked = asyncio.Event()
        self._quiet: dict[playwright.Frame, Any] = {}  # each frame's reply when it was last found quiet
        self.session = asyncio.ensure_future(self._connect(scale, on_download))
        self.frames = FrameTree(page, self.session)
        self.session.add_done_callback(_drop)  # a pop-up may close before it is connected to
        page.on("dialog", self._on_dialog)
        page.on("filechooser", lambda chooser: setattr(self, "file_chooser", chooser))
        page.on("crash", self._on_crash)
        page.on("close", lambda _: self._blocked.set())

    async def guard(self, work: Coroutine[Any, Any, T], seconds: float) -> T:
        """Run `work`, but raise `Blocked` or `TimeoutError` rather than wait on a page that cannot answer."""
        task = asyncio.ensure_future(work)
        blocked = asyncio.ensure_future(self._blocked.wait())
        try:
            await asyncio.wait({task, blocked}, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            task.cancel()
            await asyncio.wait({task}, timeout=1)  # for it to let go of held keys and buttons
            raise
        finally:
            blocked.cancel()
        if task.done() and not (task.exception() and self._blocked.is_set()):
            return task.result()
        task.cancel()
        raise Blocked if self._blocked.is_set() else TimeoutError

    async def arm(self) -> dict[str, Any]:
        """Count what starts from now on as an action's effect. Returns the page's whereabouts."""
        self._quiet = {}
        self.traffic.arm()
        return dict((await self.frames.ask_all("arm"))[self.page.main_frame])

    async def settle(self, deadline: float) -> dict[str, Any] | None:
        """Wait until the effects are over. Returns the page's whereabouts, or None at the deadline."""
        self._quiet = {}
        while (left := deadline - time.monotonic()) > 0:
            if not self._loading:
                # A navigation destroys the context that is being asked; the next turn asks the new one.
                with contextlib.suppress(playwright.Error, TimeoutError):
                    replies = await asyncio.wait_for(self.frames.ask_all("quiet", left * 1000, seconds=left), left)
                    if not self._loading and all(reply["quiet"] for reply in replies.values()):
                        self._quiet = replies
                        return dict(replies[self.page.main_frame])
            await asyncio.sleep(POLL_SECONDS)
        return None

    async def look(self, deadline: float) -> View:
        """Capture at once and check afterwards, which saves waiting for a frame before each capture."""
        recaptures = 0
        while True:
            settled = bool(self._quiet or await self.settle(deadline))
            quiet, self._quiet = self._quiet, {}
            capture = asyncio.ensure_future(self.capture())
            try:
                survey = await self.frames.survey(final=not settled)
                frame = await capture
            except (StillBusy, playwright.Error):
                await asyncio.sleep(POLL_SECONDS)
                continue
            finally:
                _drop(capture)
            if settled and not self._unchanged(quiet, survey) and recaptures < MAX_RECAPTURES:
                recaptures += 1
            elif not (settled and self._loading):
                self.title, self.last_frame = survey.state["title"], frame
                self.traffic.disarm()
                with contextlib.suppress(playwright.Error):
                    await self.frames.ask_all("disarm")
                return View(frame, survey, settled)

    async def capture(self) -> Frame:
        reply = await (await asyncio.shield(self.session)).send("Page.captureScreenshot", _CAPTURE)
        return Frame.from_bytes(base64.b64decode(reply["data"]))

    async def answer_dialog(self, accept: bool, text: str | None) -> None:
        if not (dialog := self.dialog):
            raise ActionFailed("No native dialog is open. One that is drawn in the page is answered by clicking.")
        self._dialog_closed()
        self.traffic.arm()
        await (dialog.accept(dialog.default_value if text is None else text) if accept else dialog.dismiss())

    def _dialog_closed(self) -> None:
        self.dialog = None
        if not (self.crashed or self.page.is_closed()):
            self._blocked.clear()

    @property
    def _loading(self) -> bool:
        return self.traffic.busy or time.monotonic() < self.expects_popup_until

    def _unchanged(self, quiet: dict[playwright.Frame, Any], survey: Survey) -> bool:
        same_document = quiet[self.page.main_frame]["document"] == survey.state["document"]
        return same_document and all(
            frame in quiet and quiet[frame]["changes"] == changes for frame, changes in survey.changes.items()
        )

    async def _connect(self, scale: float, on_download: Callable[[str], None]) -> playwright.CDPSession:
        session = await self.page.context.new_cdp_session(self.page)
        session.on("Page.windowOpen", lambda _: setattr(self, "expects_popup_until", time.monotonic() + POPUP_SECONDS))
        session.on("Page.downloadWillBegin", lambda event: on_download(event["suggestedFilename"]))
        # The person may answer a dialog in the window itself.
        session.on("Page.javascriptDialogClosed", lambda _: self._dialog_closed())
        await session.send("Page.enable")
        if scale != 1 and (size := self.page.viewport_size):  # a session captures at the scale that it has set itself
            await session.send(
                "Emulation.setDeviceMetricsOverride", {**size, "deviceScaleFactor": scale, "mobile": False}
            )
        return session

    def _on_dialog(self, dialog: playwright.Dialog) -> None:
        self.dialog = dialog
        self._blocked.set()

    def _on_crash(self, _: playwright.Page) -> None:
        self.crashed = True
        self._blocked.set()


def _drop(task: asyncio.Future[Any]) -> None:
    """Abandon a task, whatever its end."""
    task.cancel()
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
