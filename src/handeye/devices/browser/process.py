"""A browser process, launched or attached to. Many `Browser` devices can share one."""

import asyncio
import contextlib
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from filelock import FileLock, Timeout
from playwright import async_api as playwright

from handeye.core.errors import SetupError
from handeye.core.files import make_private_folder
from handeye.core.locks import acquire
from handeye.devices.browser.allowlist import AllowList
from handeye.devices.browser.install import find_browser, has_display, is_everyday_profile
from handeye.devices.browser.probe import SCRIPT
from handeye.devices.environment import child_environment

_ARGUMENTS = ("--disable-smooth-scrolling", "--disable-quic")
CLOSE_SECONDS = 5


def _is_news(record: logging.LogRecord) -> bool:
    """Playwright leaves its driver's death in a future that nobody reads. Our calls report it, as a `DeviceError`."""
    return not (record.exc_info and str(record.exc_info[1]) == "Connection closed while reading from the driver")


logging.getLogger("asyncio").addFilter(_is_news)


def reason(error: playwright.Error) -> str:
    """Playwright's message, without the name of the call and its log."""
    return error.message.splitlines()[0].split(": ", 1)[-1]


def can_sandbox() -> bool:
    """Chromium cannot sandbox itself as root."""
    return not (hasattr(os, "geteuid") and os.geteuid() == 0)


class LaunchOptions(TypedDict, total=False):
    headless: bool
    allow_hosts: Sequence[str]
    profile: str | Path | None
    attach: str | None
    executable: str | Path | None


class Chromium:
    """Starts on first use. A launched browser ends when this process does, however that happens."""

    def __init__(
        self,
        *,
        headless: bool = False,
        allow_hosts: Sequence[str] = (),
        profile: str | Path | None = None,
        attach: str | None = None,
        executable: str | Path | None = None,
        flags: Sequence[str] = (),
        environment: Mapping[str, str] | None = None,  # a desktop's, to appear on it
    ) -> None:
        if attach and (profile or allow_hosts):
            raise SetupError(
                "A browser that is already running keeps its own profile and cannot be held to an allow-list. "
                "Leave out either --attach, or --profile and --allow-host."
            )
        self.profile = Path(profile).expanduser() if profile else None
        if self.profile and is_everyday_profile(self.profile):
            raise SetupError(
                f"{profile} is your everyday browser profile, which Chrome does not let programs drive. "
                "Sign in once with `handeye login URL`, give --profile a new folder, or use --attach."
            )
        self.headless = headless or not (environment or has_display())
        self.allow_list = AllowList(allow_hosts)
        self.attach = attach
        self._executable = executable
        self._flags = flags
        self._environment = environment
        self._starting = asyncio.Lock()
        self._browser: playwright.Browser | None = None
        self._cleanup = contextlib.AsyncExitStack()

    async def context(self, *, traced: bool = True, **options: Any) -> playwright.BrowserContext:
        """A new, empty session; or the one session of a profile or an attached browser."""
        async with self._starting:
            if self._browser is None or not await _answers(self._browser):
                await self.close()
                self._browser = await self._start(options)
                await self.allow_list.enforce(self._browser)
            browser = self._browser
        context = browser.contexts[0] if self.attach or self.profile else await browser.new_context(**options)
        if traced:
            await context.add_init_script(SCRIPT)
        # Playwright would dismiss any dialog that nobody listens for, in the person's own tabs too.
        context.on("dialog", lambda _: None)
        return context

    async def close(self) -> None:
        self._browser = None
        await self._cleanup.aclose()

    async def _start(self, options: dict[str, Any]) -> playwright.Browser:
        if self.profile:
            self._claim(self.profile)
        driver = await playwright.async_playwright().start()
        self._cleanup.push_async_callback(driver.stop)
        if self.attach:
            try:
                return await driver.chromium.connect_over_cdp(self.attach, no_defaults=True, timeout=10_000)
            except playwright.Error as error:
                raise SetupError(
                    f"No browser answers at {self.attach} ({reason(error)}). "
                    "Start Chrome with --remote-debugging-port=9222 --user-data-dir=FOLDER."
                ) from None
        launch: dict[str, Any] = {
            "executable_path": self._executable or find_browser(headless=self.headless),
            "headless": self.headless,
            "args": [*_ARGUMENTS, *self._flags, *self.allow_list.arguments()],
            "ignore_default_args": ["--hide-scrollbars"],  # they tell a model that there is more
            "env": self._environment or child_environment(),
            "chromium_sandbox": can_sandbox(),
            "handle_sigint": False,
        }
        try:
            if self.profile:
                options.pop("storage_state", None)
                browser = (await driver.chromium.launch_persistent_context(self.profile, **launch, **options)).browser
                assert browser
            else:
                browser = await driver.chromium.launch(**launch)
        except playwright.Error as error:
            raise SetupError(
                f"The browser did not start: {reason(error)}\nInstall Chrome or Chromium (or run "
                "`playwright install chromium`), or name one with HANDEYE_BROWSER_PATH."
            ) from None
        self._cleanup.push_async_callback(close_quietly, browser)
        return browser

    def _claim(self, profile: Path) -> None:
        try:
            if not profile.exists():
                make_private_folder(profile)
            self._cleanup.enter_context(acquire(FileLock(profile / "handeye.lock")))
        except Timeout:
            raise SetupError(f"The profile {profile} is in use by another run.") from None
        except OSError as error:
            raise SetupError(f"Cannot use {profile} as a profile: {error.strerror}.") from None


async def _answers(browser: playwright.Browser) -> bool:
    """`is_connected` stays true when it is the driver that has died."""
    try:
        await (await browser.new_browser_cdp_session()).detach()
    except playwright.Error:
        return False
    return True


async def close_quietly(thing: playwright.Browser | playwright.BrowserContext | playwright.Page) -> None:
    """Close something that may be dead or hung already."""
    with contextlib.suppress(playwright.Error, TimeoutError):
        await asyncio.wait_for(thing.close(), CLOSE_SECONDS)
