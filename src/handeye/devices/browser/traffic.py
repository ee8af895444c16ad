"""The loads that a page's own script cannot see: documents, scripts, styles, fonts and images."""

import re
import time

from playwright.async_api import Page, Request

# How long each kind of load is waited for. Late pictures and adverts matter less than late code.
_PATIENCE = {"document": 3.0, "script": 5.0, "stylesheet": 5.0, "font": 3.0, "image": 3.0}
MAX_REMEMBERED = 2000


class Traffic:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._acting = True
        self._deadlines: dict[Request, float] = {}
        self._seen: set[str] = set()
        self._ambient: set[str] = set()
        self.navigation: Request | None = None  # of the main frame, until its reply is over
        page.on("request", self._started)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._ended)

    @property
    def busy(self) -> bool:
        return any(deadline > time.monotonic() for deadline in self._deadlines.values())

    def arm(self) -> None:
        self.disarm()
        self._acting = True

    def disarm(self) -> None:
        self._acting = False
        self._deadlines.clear()
        self._seen.clear()

    def _started(self, request: Request) -> None:
        if request.is_navigation_request() and request.frame is self._page.main_frame:
            self.arm()
            self._ambient.clear()
            self.navigation = request
            self._deadlines[request] = float("inf")
        elif request.resource_type in _PATIENCE:
            # A picture that refreshes itself differs only by a time stamp or a random number.
            name = re.sub(r"\d{6,}", "", request.url)
            if not self._acting and len(self._ambient) < MAX_REMEMBERED:
                self._ambient.add(name)
            if self._acting and name not in self._ambient and name not in self._seen:
                self._seen.add(name)
                self._deadlines[request] = time.monotonic() + _PATIENCE[request.resource_type]

    def _ended(self, request: Request) -> None:
        self._deadlines.pop(request, None)
        if request is self.navigation:
            self.navigation = None
