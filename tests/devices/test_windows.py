"""What can be tested of Windows on another system."""

import ctypes
import runpy
import subprocess
import sys
from unittest import mock

import pytest

from handeye.core.errors import DeviceError
from handeye.core.geometry import Box
from handeye.devices.none import NoScreen
from handeye.devices.powershell import powershell
from handeye.devices.shell import WithShell

COMMAND = r"""& "C:\My apps\a.exe" 'it''s' $HOME 茶 # a comment"""
ABSENT = ("pynput", "pywintypes", "win32api", "win32con", "win32gui", "win32process", "win32security")


def test_a_command_reaches_powershell_as_it_was_written_and_on_a_line_of_its_own():
    shell = WithShell(NoScreen("none"))
    with mock.patch("sys.platform", "win32"):
        *program, script = shell._arguments(COMMAND)
    assert program == ["powershell", "-NoProfile", "-NonInteractive", "-Command"]
    before, command, after = script.split("\n")  # or its comment would swallow what passes the status on
    assert ("UTF8" in before, command, "exit $(if ($LASTEXITCODE)" in after) == (True, COMMAND, True)
    assert r"""& \"C:\My apps\a.exe\" 'it''s' $HOME""" in subprocess.list2cmdline([script])


def test_variables_are_read_from_the_environment_before_the_command():
    _, naming, command, _ = powershell("echo $TASK_NAME", variables="TASK_*")[-1].split("\n")
    assert naming == "Get-Item env:TASK_* | ForEach-Object { Set-Variable $_.Name $_.Value }"
    assert command == "echo $TASK_NAME"


def test_d2_a_uac_prompt_or_the_lock_screen_is_named_and_not_captured(monkeypatch):
    monkeypatch.setattr(ctypes, "windll", windll := mock.Mock(), raising=False)
    monkeypatch.setattr("handeye.devices.desktop.capture.Camera.grab", grab := mock.Mock())
    monkeypatch.setattr("handeye.devices.desktop.capture.Camera.__init__", lambda _: None)
    with mock.patch.dict(sys.modules, dict.fromkeys(ABSENT, mock.Mock())), mock.patch("sys.platform", "win32"):
        windows = runpy.run_module("handeye.devices.desktop.windows")["Windows"]()
    windll.user32.OpenInputDesktop.side_effect = [0, 7]
    with pytest.raises(DeviceError, match="UAC prompt or the lock screen"):
        windows.grab(Box(0, 0, 8, 8))
    grab.assert_not_called()
    assert windows.grab(Box(0, 0, 8, 8)) is grab.return_value
    windll.user32.CloseDesktop.assert_called_once_with(7)
