import logging
import os
import subprocess

import pytest

from handeye.devices.browser import Browser, Chromium
from local_site import Site


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path_factory):
    """No test sees the settings, grants, sessions or display of whoever runs it."""
    for name in [name for name in os.environ if name.startswith("HANDEYE_") and name != "HANDEYE_BROWSER_PATH"]:
        monkeypatch.delenv(name)
    for setting in ("handlers", "level", "propagate"):  # which a command run in this process changes
        monkeypatch.setattr(logger := logging.getLogger("handeye"), setting, getattr(logger, setting))
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    logger.setLevel(logger.level)  # forgets which levels were enabled
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))


@pytest.fixture
def site():
    site = Site()
    yield site
    site.close()


@pytest.fixture(scope="session")
async def chromium():
    process = Chromium(headless=True)
    yield process
    await process.close()


@pytest.fixture
async def browse(chromium, site, tmp_path):
    """Opens a browser on a page given as HTML, with `tmp_path` as its workspace. Options go to `Browser`."""
    opened = []

    async def browse(html, **options):
        own_process = options.keys() & {"allow_hosts", "profile", "attach", "headless"}
        opened.append(Browser(site.add(html), **options, **({} if own_process else {"chromium": chromium})))
        await opened[-1].begin(tmp_path)
        return opened[-1]

    yield browse
    for browser in opened:
        await browser.close()


@pytest.fixture
def display(monkeypatch, own_settings):
    """A private X display, for browsers with a window."""
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().decode().strip()}")
    yield
    server.terminate()
    server.communicate()
