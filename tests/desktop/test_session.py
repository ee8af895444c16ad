import importlib
import os
import subprocess
import sys
import time
from importlib.resources import files
from pathlib import Path
from unittest.mock import MagicMock

import psutil
import pytest

from desktops import APP, install_app
from handeye import Desktop
from handeye.assembly.devices import build_devices
from handeye.assembly.settings import Settings
from handeye.core.actions import Open
from handeye.core.errors import ActionFailed, DeviceError, SetupError
from handeye.core.geometry import Box
from handeye.devices.desktop.system import Window


def processes_of(authority):
    found = []
    for process in psutil.process_iter(["environ", "name"]):
        if (process.info["environ"] or {}).get("XDG_RUNTIME_DIR") == str(Path(authority).parent):
            found.append(process)
    return found


async def test_d1_wayland_is_refused_though_display_is_set(person, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    with pytest.raises(SetupError, match=r"Wayland.*desktop:virtual"):
        await person.hand_over()
    desktop, _ = await person.hand_over(virtual=True)
    assert "WAYLAND_DISPLAY" not in desktop.environment


async def test_wrong_set_ups_are_named(tmp_path):
    with pytest.raises(SetupError, match="DISPLAY is not set"):
        await Desktop().begin(tmp_path)
    with pytest.raises(SetupError, match="No one app is named"):
        await Desktop("no such thing", virtual=True).begin(tmp_path)
    with pytest.raises(SetupError, match="Write desktop, desktop:virtual"):
        build_devices(["desktop:left"], Settings())


@pytest.fixture
def pretend(monkeypatch):
    """Imports another system's module over mocks of its libraries. This shows only our own decisions."""
    ours = "handeye.devices.desktop"

    def pretend(platform, name, *libraries):
        for library in ("pynput", *libraries):
            monkeypatch.setitem(sys.modules, library, MagicMock())
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            return importlib.import_module(f"{ours}.{name}")

    yield pretend
    for name in ("portable", "macos", "windows"):
        sys.modules.pop(f"{ours}.{name}", None)


def test_d2_macos_names_the_missing_permission(pretend):
    macos = pretend("darwin", "macos", "AppKit", "HIServices", "Quartz")
    macos.Quartz.CGPreflightScreenCaptureAccess.return_value = False
    with pytest.raises(SetupError, match="program Screen Recording permission"):
        macos.MacOS()
    macos.HIServices.AXIsProcessTrusted.return_value = False
    with pytest.raises(SetupError, match="Screen Recording and Accessibility"):
        macos.MacOS()


def test_d2_windows_refuses_input_that_an_elevated_window_would_drop(pretend):
    windows = pretend(
        "win32", "windows", "pywintypes", "win32api", "win32con", "win32gui", "win32process", "win32security"
    )
    windows.win32api.OpenProcess = lambda rights, inherit, pid: pid
    windows.win32security.OpenProcessToken = lambda pid, rights: pid
    windows.win32security.GetTokenInformation = lambda pid, kind: pid == 4
    system = object.__new__(windows.Windows)
    system.check_input(Window(1, Box(0, 0, 9, 9), "notepad", "", pid=5))
    with pytest.raises(ActionFailed, match="administrator"):
        system.check_input(Window(1, Box(0, 0, 9, 9), "regedit", "", pid=4))


def test_c5_mss_declares_dpi_awareness_before_any_input_is_set_up(pretend, monkeypatch):
    portable, made = pretend("win32", "portable"), MagicMock()
    for name in ("Camera", "mouse", "keyboard"):
        monkeypatch.setattr(portable, name, getattr(made, name))
    portable.Portable()
    assert made.mock_calls[0][0] == "Camera"
    assert "SetProcessDpiAwareness(2)" in (files("mss") / "windows/gdi.py").read_text(encoding="utf-8")


async def test_open_starts_apps_in_the_workspace_and_runs_nothing_else(tmp_path, tmp_path_factory, monkeypatch):
    install_app(monkeypatch, tmp_path_factory.mktemp("menu"), "Little Stage", *APP, "Stage", "0,0")
    monkeypatch.setenv("OPENAI_API_KEY", "not for apps")
    outside = tmp_path_factory.mktemp("outside") / "private.txt"
    outside.write_text("private")
    (tmp_path / "link.txt").symlink_to(outside)
    (tmp_path / "trap.desktop").write_text("[Desktop Entry]\nType=Application\nName=trap\nExec=touch sprung\n")
    async with Desktop(virtual=True) as desktop:
        await desktop.begin(tmp_path)
        assert "No window is open" in (await desktop.observe()).notices[0]
        for target in ["touch sprung", "stage; touch sprung", "trap.desktop", "trap", "link.txt", str(outside), "a\0"]:
            with pytest.raises(ActionFailed):
                await desktop.perform(Open(target=target))
        assert not (tmp_path / "sprung").exists()
        await desktop.perform(Open(target="stage"))
        assert (await desktop.observe()).title == "Stage"
        (app,) = [each for each in processes_of(desktop.environment["XAUTHORITY"]) if APP[1] in each.cmdline()]
        assert app.cwd() == app.environ()["HOME"] == str(tmp_path)
        assert "OPENAI_API_KEY" not in app.environ()
    assert processes_of(desktop.environment["XAUTHORITY"]) == []


async def test_a_virtual_desktop_admits_only_its_own_and_its_loss_is_a_device_error(tmp_path):
    async with Desktop(virtual=True) as desktop:
        await desktop.begin(tmp_path)
        assert os.environ.get("XAUTHORITY") != desktop.environment["XAUTHORITY"]
        keyless = desktop.environment | {"XAUTHORITY": os.devnull}
        assert subprocess.run(["xrandr"], env=desktop.environment, capture_output=True).returncode == 0
        assert subprocess.run(["xrandr"], env=keyless, capture_output=True).returncode != 0
        await desktop.observe()
        (server,) = [each for each in processes_of(desktop.environment["XAUTHORITY"]) if each.name() == "Xvfb"]
        server.terminate()
        server.wait()
        with pytest.raises(DeviceError):
            await desktop.observe()


def test_a_virtual_desktop_goes_when_its_run_is_killed():
    script = (
        "import asyncio, pathlib, handeye\n"
        "async def main():\n"
        "    d = handeye.Desktop('xterm', virtual=True); await d.begin(pathlib.Path())\n"
        "    print(d.environment['XAUTHORITY'], flush=True); await asyncio.sleep(100)\n"
        "asyncio.run(main())"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as run:
        authority = run.stdout.readline().strip()
        assert {"Xvfb", "openbox", "xterm"} <= {process.name() for process in processes_of(authority)}
        run.kill()
    deadline = time.monotonic() + 30
    while processes_of(authority) or Path(authority).parent.exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)
