"""Finds an installed browser, and knows which profile is the person's own."""

import os
import shutil
import sys
from pathlib import Path

_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")
_PLACES = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    "$PROGRAMFILES/Google/Chrome/Application/chrome.exe",
    "$LOCALAPPDATA/Google/Chrome/Application/chrome.exe",
    "${PROGRAMFILES(X86)}/Microsoft/Edge/Application/msedge.exe",
)
_EVERYDAY_PROFILES = (
    "~/.config/google-chrome",
    "~/.config/chromium",
    "~/.config/microsoft-edge",
    "~/Library/Application Support/Google/Chrome",
    "~/Library/Application Support/Chromium",
    "~/Library/Application Support/Microsoft Edge",
    "~/AppData/Local/Google/Chrome/User Data",
    "~/AppData/Local/Microsoft/Edge/User Data",
)


def find_browser(*, headless: bool) -> str | None:
    """None leaves the choice to Playwright, which has its own Chromium after `playwright install chromium`."""
    quickest = ("chromium-headless-shell",) if headless else ()
    candidates = (*quickest, *_COMMANDS, *map(os.path.expandvars, _PLACES))
    return next(filter(None, map(shutil.which, candidates)), None)


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def is_everyday_profile(folder: Path) -> bool:
    return any(folder.resolve().is_relative_to(Path(known).expanduser().resolve()) for known in _EVERYDAY_PROFILES)
