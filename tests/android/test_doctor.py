from handeye.assembly.doctor import devices
from handeye.assembly.doctor.findings import finding
from handeye.assembly.settings import Settings


async def check(spec="android"):
    return await finding(spec, devices.prove_device(spec, Settings()))


async def test_the_phone_is_proved_and_left_as_it_was(phone, form):
    window = phone.displays[0].window
    found = await check()
    assert found.status == "ok", found.detail
    assert (phone.keys, phone.displays[0].window) == ([(0, "recents"), (0, "back")], window)


async def test_a_virtual_display_is_proved_without_the_main_screen(phone):
    found = await check("android:virtual")
    assert found.status == "ok", found.detail
    assert [(display > 0, key) for display, key in phone.keys] == [(True, "back")]


async def test_a5_refused_input_names_the_switch(phone):
    phone.allows_input = False
    found = await check()
    assert (found.status, "Security settings" in found.detail) == ("failed", True)


async def test_input_that_vanishes_fails_and_back_is_not_pressed(phone, monkeypatch):
    async def swallow(*_):
        return 0

    monkeypatch.setattr(devices, "WAIT_SECONDS", 0)
    monkeypatch.setattr(phone, "_input", swallow)
    found = await check()
    assert (found.status, "did not change" in found.detail) == ("failed", True)
    assert len(phone.commands("input")) == 1


async def test_a12_a_phone_that_is_not_there_is_named(phone):
    found = await check("android:absent")
    assert (found.status, "absent" in found.detail) == ("failed", True)
