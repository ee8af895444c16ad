"""Signing in by hand, once, for later runs."""

import tempfile
from pathlib import Path

from handeye.agent.users import Terminal
from handeye.assembly.settings import Settings
from handeye.core.errors import HandeyeError, SetupError
from handeye.devices.browser import Browser
from handeye.devices.browser.addresses import web_address
from handeye.devices.browser.install import has_display
from handeye.devices.browser.logins import login_path


async def log_in(url: str, config: Path | None = None) -> Path:
    path = _path(url)
    if not has_display():
        raise SetupError(f"Signing in needs a display. Run this on a machine that has one, and copy its file to {path}")
    with tempfile.TemporaryDirectory() as workspace:
        async with Browser(url, executable=Settings.resolve({}, config).browser_path) as browser:
            await browser.begin(Path(workspace))
            if await Terminal(timeout=None).ask("Sign in in the browser window, then press Enter here.") is None:
                raise HandeyeError("Nobody confirmed the sign-in, so nothing was kept.")
            return await browser.keep_login()


def forget_login(url: str) -> Path:
    if not (path := _path(url)).exists():
        raise SetupError(f"No session is kept for {url}.")
    path.unlink()
    return path


def _path(url: str) -> Path:
    if not (path := login_path(web_address(url) or "")):
        raise SetupError(f"{url!r} is not a web address.")
    return path
