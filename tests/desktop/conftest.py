import asyncio
import subprocess
import time

import pytest

from desktops import APP
from handeye.core.geometry import Size
from handeye.devices.desktop import Desktop
from handeye.devices.desktop.linux.display import XDisplay
from handeye.devices.desktop.linux.virtual import VirtualDesktop


class Person:
    """Someone's X session, and what they do in it by themselves."""

    def __init__(self, environment, workspace):
        self.environment, self.workspace = environment, workspace
        self.display = XDisplay(environment)
        self.programs, self.devices = [], []

    def run(self, *command, **options):
        return subprocess.run(command, env=self.environment, check=True, stdout=subprocess.PIPE, **options).stdout

    async def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            await asyncio.sleep(0.02)

    async def start(self, *command, title, **variables):
        environment = self.environment | variables
        self.programs.append(subprocess.Popen(command, env=environment, cwd=self.workspace, stderr=subprocess.DEVNULL))
        await self.until(lambda: any(each.active and title in each.title for each in self.display.windows()))
        return self.programs[-1]

    async def app(self, title="Stage", at="40,30", **variables):
        return await self.start(*APP, title, at, title=title, **variables)

    async def hand_over(self, **options):
        """The device that `--device desktop` gives in this session, and its first observation."""
        self.devices.append(Desktop(**options))
        await self.devices[-1].begin(self.workspace)
        return self.devices[-1], await self.devices[-1].observe()

    def held(self):
        return any(self.display.x.query_keymap()) or bool(self.display.root.query_pointer().mask & 0x1F00)

    def keymap(self):
        return [tuple(key[:2]) for key in self.display.x.get_keyboard_mapping(8, 248)]


@pytest.fixture
async def person(monkeypatch, own_settings, tmp_path):
    session = VirtualDesktop(Size(1400, 900))
    try:
        await session.start()
        for name in ("DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "XDG_SESSION_TYPE"):
            monkeypatch.setenv(name, session.environment[name])
        person = Person(session.environment, tmp_path)
        yield person
        for device in person.devices:
            await device.close()
        for program in person.programs:
            program.kill()
            program.wait()
        person.display.close()
    finally:
        session.close()
