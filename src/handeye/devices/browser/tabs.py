"""The tabs of one session: which is in front, following pop-ups, and replacing a tab that dies."""

import contextlib
from pathlib import Path

from playwright import async_api as playwright

from handeye.core.errors import ActionFailed
from handeye.core.wording import quoted
from handeye.devices.browser.allowlist import blocked_notice
from handeye.devices.browser.process import Chromium, close_quietly
from handeye.devices.browser.tab import Tab
from handeye.devices.browser.transfers import Downloads

MAX_NOTICES = 10


class Tabs:
    def __init__(self, chromium: Chromium, context: playwright.BrowserContext, workspace: Path, scale: float) -> None:
        self._scale = scale
        self.context = context
        self.workspace = workspace
        self.open: list[Tab] = []
        self.downloads = Downloads(self.notify)
        self._chromium = chromium
        self._front: Tab | None = None
        self._borrowed: Tab | None = None
        self._empty: list[playwright.Page] = []
        self._notices: dict[str, None] = {}
        if not chromium.attach:  # there, the person's other tabs are none of our business
            context.on("page", self._on_page)
        if chromium.allow_list.is_set:
            context.on("requestfailed", self._on_failure)

    @property
    def front(self) -> Tab | None:
        return self._front

    async def active(self) -> Tab:
        """The tab in front, after replacing it if it is dead."""
        while self._empty:
            await close_quietly(self._empty.pop())
        if self._front and self._front.crashed:
            await self.replace(self._front, "crashed")
        return self._front or await self.new()

    async def new(self) -> Tab:
        return self._adopt(await self.context.new_page())

    def take(self, page: playwright.Page) -> None:
        """Work in a tab that was there before us, and leave it open afterwards."""
        self._borrowed = self._adopt(page)

    async def replace(self, tab: Tab, why: str) -> None:
        url = tab.page.url
        fresh = await self.new()
        await close_quietly(tab.page)
        self.notify(f"The tab {why} and was loaded again. What was entered and not saved is lost.")
        with contextlib.suppress(playwright.Error):
            await fresh.page.goto(url, wait_until="commit", timeout=10_000)

    async def revive(self, tab: Tab) -> None:
        """Get an answer again from a tab that gives none."""
        if navigation := tab.traffic.navigation:
            self.notify(f"{navigation.url[:200]} did not answer in time, so loading it was stopped.")
            tab.traffic.navigation = None
            await (await tab.session).send("Page.stopLoading")
        else:
            await self.replace(tab, "stopped answering")

    def at(self, index: int) -> Tab:
        if index >= len(self.open):
            raise ActionFailed(f"There is no tab {index}; the tabs are 0 to {len(self.open) - 1}.")
        return self.open[index]

    async def show(self, tab: Tab) -> None:
        self._front = tab
        await tab.page.bring_to_front()

    def notify(self, notice: str) -> None:
        if len(self._notices) < MAX_NOTICES or "allowed hosts" not in notice:
            self._notices[notice] = None

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, {}
        return list(notices)

    async def close(self) -> None:
        if not self._chromium.attach:
            await close_quietly(self.context)
        for tab in list(self.open):
            if tab is not self._borrowed:
                await close_quietly(tab.page)

    def _adopt(self, page: playwright.Page) -> Tab:
        if known := next((tab for tab in self.open if tab.page is page), None):
            return known
        tab = Tab(page, opener=self._front, scale=self._scale, on_download=self._on_download_announced)
        self._stop_expecting()
        self.open.append(tab)
        self._front = tab
        page.on("popup", self._on_page)
        page.on("close", lambda _: self._on_close(tab))
        page.on("download", self._on_download)
        return tab

    def _on_page(self, page: playwright.Page) -> None:
        if page.url:
            self._adopt(page)
        else:  # opened for an address that turned out to be a download or blocked; it would never answer
            self._stop_expecting()
            self._empty.append(page)

    def _on_close(self, tab: Tab) -> None:
        self.open.remove(tab)
        if self._front is tab:
            self._front = tab.opener if tab.opener in self.open else next(reversed(self.open), None)

    def _on_download(self, download: playwright.Download) -> None:
        self._stop_expecting()
        if not self._chromium.attach:
            self.downloads.start(download, self.workspace)

    def _on_download_announced(self, name: str) -> None:
        if self._chromium.attach:
            self._stop_expecting()
            self.notify(f"{quoted(name)} is being saved to the browser's own download folder.")

    def _on_failure(self, request: playwright.Request) -> None:
        if not self._chromium.allow_list.allows(request.url):
            self._stop_expecting()
            self.notify(blocked_notice(request.url))

    def _stop_expecting(self) -> None:
        for tab in self.open:
            tab.expects_popup_until = 0
