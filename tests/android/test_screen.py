import asyncio
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from handeye.agent.gate.risks import screen_risk
from handeye.core.actions import Click, Key, Open, Scroll, Select, Type
from handeye.core.errors import ActionFailed, DeviceError
from handeye.core.geometry import Box, Size
from handeye.devices.android import adb, dumps
from handeye.devices.android.hands import swipes
from handeye.devices.android.screencap import decode
from handeye.devices.android.tree import Tree
from screens import after, click, labels, number, point

CONTACTS = "test.sandbox.contacts"
CART = """<hierarchy rotation="0"><node class="android.widget.FrameLayout" bounds="[0,0][1080,2400]">
<node class="androidx.recyclerview.widget.RecyclerView" scrollable="true" bounds="[0,0][1080,1000]">
  <node class="android.view.ViewGroup" clickable="true" bounds="[0,0][1080,200]">
    <node class="android.widget.TextView" text="Tea" bounds="[0,0][500,200]"/>
    <node class="android.widget.ImageView" resource-id="a.b:id/btnTrash" clickable="true" bounds="[900,0][1080,200]"/>
  </node></node>
<node class="android.widget.EditText" hint="Message" text="Hello" focused="true" bounds="[0,1000][900,1200]"/>
<node class="android.widget.ImageButton" content-desc="Send" clickable="true" bounds="[900,1000][1080,1200]"/>
<node class="android.widget.TextView" text="Total" bounds="[0,2000][500,2100]"/>
<node class="android.widget.TextView" text="$5.00" bounds="[500,2000][1080,2100]"/>
<node class="android.view.View" clickable="true" bounds="[0,2200][1080,2500]">
  <node class="android.widget.TextView" text="Pay $5" bounds="[400,2250][700,2350]"/></node>
</node></hierarchy>"""


def shows(observation, display):
    seen, drawn = (np.asarray(each.frame.image(), int) for each in (observation, display.seen))
    return seen.shape == drawn.shape and np.abs(seen - drawn).mean() < 6


@pytest.mark.parametrize("version", ["3.3.4", "4.1", "2.7"])
async def test_c3_with_an_overridden_size_frames_and_taps_follow_the_override(phone, connect, version):
    phone.panel_scale = 4 / 3
    phone.transport.install_scrcpy(version)
    seen = await (device := await connect()).observe()
    seen = await after(device, Click(point=point(seen, "Contacts")))
    assert seen.location == CONTACTS
    assert shows(seen, phone.displays[0])
    assert bool(phone.commands("screencap")) == (version == "2.7")
    assert not list(phone.transport.path("data/local/tmp").iterdir())


async def test_c4_an_action_is_not_done_on_a_screen_that_has_turned(phone, connect):
    await phone.displays[0].launch("contacts")
    upright = await (device := await connect()).observe()
    await phone.displays[0].resize(*upright.frame.size[::-1])
    with pytest.raises(ActionFailed, match="turned or folded"):
        await device.perform(Click(point=point(upright, "New contact")))
    assert not phone.commands("input")
    assert shows(await device.observe(), phone.displays[0])
    assert "Name" in labels(await click(device, "New contact"))


async def test_an_action_is_not_done_on_a_window_that_came_later(phone, connect):
    await (device := await connect()).observe()
    await phone.displays[0].launch("contacts")
    with pytest.raises(ActionFailed, match="Another window"):
        await device.perform(Click(point=(500, 500)))


async def test_only_what_the_gate_saw_is_tapped(phone, connect):
    await phone.displays[0].launch("contacts")
    await (device := await connect(scrcpy=False)).observe()
    await device.locate(tap := Click(point=(500, 500)))
    await phone.displays[0].do(Scroll(direction="down"))
    with pytest.raises(ActionFailed, match="Something else"):
        await device.perform(tap)
    assert not phone.commands("input")


@pytest.mark.parametrize("sdk", [29, 34])
async def test_a6_a_secure_window_is_named_and_not_worked_on(phone, connect, sdk):
    phone.sdk, phone.is_secure = sdk, True
    seen = await (device := await connect(scrcpy=False)).observe()
    assert "hides its screen" in seen.notices[0]
    assert (seen.frame is None, seen.elements) == (sdk == 29, ())
    with pytest.raises(ActionFailed, match="take over"):
        await device.perform(Click(point=(500, 500)))
    await device.perform(Key(keys="back"))
    assert phone.keys == [(0, "back")]


async def test_a6_off_locked_and_not_answering_are_told_apart(phone, connect, monkeypatch):
    phone.is_awake = False
    device = await connect(scrcpy=False)
    assert not (await device.observe()).notices
    phone.is_awake, phone.is_locked = False, True
    for phone.sdk in (30, 34):  # which word it differently
        assert "screen is off" in (await device.observe()).notices[0]
    assert "locked" in (await after(device, Key(keys="power"))).notices[0]
    with pytest.raises(ActionFailed, match="locked"):
        await device.perform(Type(text="1234"))
    phone.screencap_hangs = True
    monkeypatch.setattr(adb.Adb.read, "__defaults__", (1,))
    with pytest.raises(DeviceError, match="did not answer"):
        await device.observe()


async def test_a7_a_foldable_is_captured_on_the_panel_that_is_lit(phone, connect):
    phone.panels = [4619827259835644672, 11529215046000000002]
    device = await connect(scrcpy=False)
    assert shows(await device.observe(), phone.displays[0])
    phone.panels.reverse()
    await phone.displays[0].resize(700, 840)
    assert shows(await device.observe(), phone.displays[0])


def test_a7_a_warning_before_the_picture_is_passed_over_and_half_a_picture_is_none():
    Image.effect_noise((64, 48), 50).save(png := io.BytesIO(), "PNG")
    raw = b"".join(value.to_bytes(4, "little") for value in (64, 48, 1, 1)) + bytes(64 * 48 * 4)
    for picture in (png.getvalue(), raw):
        assert decode(b"[Warning] Multiple displays were found\nA display id should be given.\n" + picture).size == (
            64,
            48,
        )
        assert decode(picture[:1000]) is None
    assert decode(b"") is None


async def test_a10_a_screen_that_is_never_idle_goes_on_without_elements(phone, connect, monkeypatch):
    device = await connect()
    target = point(await device.observe(), "Contacts")
    phone.is_idle = False
    monkeypatch.setattr(dumps, "WAIT_SECONDS", 0.2)
    seen = await after(device, Click(point=target))
    assert (seen.location, seen.elements) == (CONTACTS, ())
    assert "could not be read" in seen.notices[0]
    assert shows(seen, phone.displays[0])
    assert screen_risk(Click(point=target), await device.locate(Click(point=target))) == "unknown"
    paths = phone.commands("uiautomator")
    assert len(set(paths)) == len(paths)


@pytest.mark.parametrize("scrcpy", [True, False])
async def test_a11_apps_are_found_on_the_phone(phone, connect, scrcpy, monkeypatch):
    name = "通讯录 (work) with a name too long for its column"
    monkeypatch.setattr(type(phone), "apps", phone.apps | {CONTACTS: name})
    device = await connect(scrcpy=scrcpy, start=name.title() if scrcpy else "Contacts")
    assert (await device.observe()).location == CONTACTS
    for target, why in [
        ("notes; reboot", "No app is called"),
        ("sandbox", "Several"),
        ("HTTP://a.test/?X='&y", "resolve"),
    ]:
        with pytest.raises(ActionFailed, match=why):
            await device.perform(Open(target=target))
    assert "http://a.test/?X='&y" in phone.log[-1]


async def test_a11_an_app_that_does_not_come_to_the_front_is_reported(phone, connect, monkeypatch):
    device = await connect(scrcpy=False)
    monkeypatch.setattr(phone.displays[0], "launch", lambda package: asyncio.sleep(0))
    assert "It was started, but" in (await device.perform(Open(target=CONTACTS))).output
    assert not phone.commands("monkey")


async def test_select_opens_a_list_and_taps_the_option(phone, form, connect):
    await phone.displays[0].do(Key(keys="back"))
    seen = await (device := await connect()).observe()
    await device.perform(Select(element=number(seen, "Group"), option="Work"))
    assert phone.displays[0].seen.elements[number(phone.displays[0].seen, "Group")].value == "Work"


def test_the_gate_sees_what_a_tap_or_enter_would_do():
    tree = Tree(CART, 0, Size(1080, 2400))
    listed = [view.element().label for view in tree.listed]
    assert listed == ["", "Tea", "(icon btn trash)", "Message", "Send", "Total", "$5.00", "Pay $5"]
    assert tree.target(tree.listed[-1], "a.b").totals == ("Total $5.00",)
    assert tree.listed[-1].box.bottom == 2400
    places = [(100, 100), (1000, 100), (10, 2300), (500, 1800)]
    risks = [screen_risk(Click(point=(0, 0)), tree.target(tree.at(at), "a.b")) for at in places]
    assert risks == [None, "delete", "pay", "unknown"]
    assert tree.target(tree.focus, "a.b").submit.startswith("Send")
    assert screen_risk(Key(keys="enter"), tree.target(tree.focus, "a.b")) in ("send", "pay")
    assert screen_risk(Type(text="ls"), tree.target(tree.focus, "com.termux")) == "shell"


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(150, 1400), st.floats(0, 0.99), st.none() | st.floats(0.02, 5), st.booleans())
def test_swipes_stay_in_their_area_and_add_up(top, height, share, amount, down):
    area, action = Box(0, top, 1080, top + height), Scroll(direction="down" if down else "up", amount=amount)
    strokes = swipes(action, (540, top + int(share * height)), area, Size(1080, 2400))
    assert all(area.top <= y < area.bottom for stroke in strokes for _, y in stroke)
    revealed = sum(start[1] - end[1] for start, end in strokes) * (1 if down else -1)
    assert revealed == pytest.approx(amount * 2400 if amount else 0.8 * height, abs=len(strokes))
