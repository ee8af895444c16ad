import contextlib
import shutil

import pytest

from android_rig.displays import Display
from android_rig.phone import Phone
from android_rig.transport import Transport
from handeye.devices.android import Android, dumps
from handeye.sandbox.device import Sandbox
from handeye.sandbox.renderer import Renderer
from handeye.sandbox.world import Variant, World


@pytest.fixture(scope="session")
async def transport():
    async with Transport.start() as transport:
        yield transport


@pytest.fixture(scope="session")
async def phone_renderer():
    renderer = Renderer()
    yield renderer
    await renderer.close()


@pytest.fixture
async def phone(transport, phone_renderer, monkeypatch):
    """A new sandbox phone behind adb."""
    monkeypatch.setattr(dumps, "WAIT_SECONDS", 60)  # for a loaded machine
    world = World(Variant.of(0, language="en"))

    def display(number):
        return Display(Sandbox(f"phone{number or ''}", world, renderer=phone_renderer), is_virtual=bool(number))

    transport.phone = phone = Phone(transport, display(0), display)
    transport.install_scrcpy("4.1")
    await phone.displays[0].refresh()
    with transport.in_use():
        yield phone
    await transport.end_calls()
    for folder in map(transport.path, ("sdcard/Download", "data/local/tmp")):
        shutil.rmtree(folder)
        folder.mkdir()


@pytest.fixture
async def connect(phone, tmp_path):
    """Opens an `Android` on the phone. Options go to it."""
    async with contextlib.AsyncExitStack() as cleanup:

        async def connect(*serial, **options):
            device = await cleanup.enter_async_context(Android(*serial, **options))
            await device.begin(tmp_path)
            return device

        yield connect


@pytest.fixture
async def form(phone):
    """The phone shows a form for a new contact, with the focus in Name. Gives a function that reads that field."""
    await phone.displays[0].launch("contacts")
    await phone.displays[0].tap_on("New contact")
    await phone.displays[0].tap_on("Name")
    return lambda: phone.displays[0].text
