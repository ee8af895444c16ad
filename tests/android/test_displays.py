import asyncio

import numpy as np
import pytest

from handeye.core.actions import Click, Key, Open, Type
from handeye.core.errors import ActionFailed, DeviceError, SetupError
from screens import after, labels

APPS = ("contacts", "mail", "shop")


async def test_a8_three_runs_on_three_displays_never_see_or_touch_each_other(phone, connect):
    phone.clipboard, owners = "kept", phone.displays[0].seen
    devices = [await connect(virtual=True, start=app, size=(360, 720)) for app in APPS]

    async def search(device, app):
        seen = await device.observe()
        box = next(index for index, each in enumerate(seen.elements) if each.role == "searchbox")
        return await after(device, Type(element=box, text=f"{app} 茶"))

    results = await asyncio.gather(*map(search, devices, APPS))
    displays = [phone.displays[number] for number in (2, 3, 4)]
    for app, seen, own in zip(APPS, results, displays, strict=True):
        assert seen.location == own.package == f"test.sandbox.{app}"
        assert own.text == f"{app} 茶"
        assert [each.value for each in seen.elements if "茶" in each.value] == [own.text]
        picture = np.asarray(seen.frame.image(), int)
        assert min(displays, key=lambda each: np.abs(np.asarray(each.seen.frame.image()) - picture).sum()) is own
    assert phone.displays[0].seen is owners
    assert {line.split()[2] for line in phone.commands("input")} == {"2", "3", "4"}
    assert (phone.clipboard, phone.commands("screencap"), phone.commands("ime")) == ("kept", [], [])


async def test_a9_a_display_starts_empty_and_takes_nothing_that_is_in_use(phone, connect):
    await phone.displays[0].launch("mail")
    first, second = await connect(virtual=True, start="contacts"), await connect(virtual=True)
    seen = await second.observe()
    assert ("No app is open" in seen.notices[0], labels(seen)) == (True, [])
    await first.perform(Open(target="shop"))  # which leaves Contacts behind it, still its own
    for action in (Open(target="mail"), Open(target="contacts"), Key(keys="home"), Key(keys="recents")):
        with pytest.raises(ActionFailed, match=r"another display|whole phone"):
            await second.perform(action)
    assert all("display_ime_policy=hide" in line for line in phone.commands("app_process") if "new_display" in line)
    await first.close()
    assert (await after(second, Open(target="contacts"))).location == "test.sandbox.contacts"
    assert phone.displays[0].package == "test.sandbox.mail"


async def test_a9_a_display_that_cannot_be_had_or_is_lost_is_never_the_main_one(phone, connect):
    with pytest.raises(SetupError, match="scrcpy"):
        await connect(virtual=True, scrcpy=False)
    phone.sdk = 33
    with pytest.raises(SetupError, match="Android 14"):
        await connect(virtual=True)
    phone.sdk = 34
    await (device := await connect(virtual=True)).observe()
    await phone.transport.do("adb disconnect; plug_in")
    with pytest.raises(DeviceError, match=r"lost|gone"):
        await device.perform(Click(point=(500, 500)))
    assert not phone.commands("input")


async def test_the_main_screen_takes_one_run_at_a_time(connect):
    first = await connect(scrcpy=False)
    with pytest.raises(SetupError, match="Another run"):
        await connect()
    await first.close()
    await connect(scrcpy=False)
