"""Prints results as Markdown."""

import math
import os
import platform
import re
import statistics
import subprocess
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import psutil

from handeye.devices.browser.install import find_browser


def chromium() -> str:
    if path := find_browser(headless=True):
        return path
    raise SystemExit("Install chromium-headless-shell first.")


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.0f}"


def median_and_p90(seconds: Sequence[float]) -> str:
    if not seconds:
        return "-"
    p90 = sorted(seconds)[math.ceil(0.9 * len(seconds)) - 1]
    return f"{milliseconds(statistics.median(seconds))} ({milliseconds(p90)})"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def print_setting(*others: str) -> None:
    """The versions and the hardware that the figures belong to."""
    browser = subprocess.run([chromium(), "--version"], capture_output=True, text=True, check=True).stdout.strip()
    ours = [f"{package} {version(package)}" for package in ("handeye", "playwright")]
    print(", ".join([*ours, *others, f"{browser} ({Path(chromium()).name})", f"Python {platform.python_version()}"]))
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.freedesktop_os_release()['PRETTY_NAME']}, "
        f"load average {os.getloadavg()[1]:.1f}"
    )
