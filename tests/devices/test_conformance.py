"""What every device must do. The tests know a device only through its protocol."""

import pytest

from handeye.core.actions import ACTION_TYPES, Click, Drag, Key, LongPress, Scroll, Shell, Type
from handeye.core.errors import ActionFailed
from handeye.core.geometry import to_pixel
from handeye.sandbox.device import Sandbox
from screens import after, element, labels, number, point
from stages import STAGES


@pytest.fixture(params=STAGES, ids=lambda stage: stage.__name__)
async def device(request, tmp_path, chromium, renderer):
    """A stage can ask for an async fixture only if it is named here."""
    async with request.param(request) as device:
        await device.begin(tmp_path)
        yield device
        await device.close()
        await device.close()  # closing twice is harmless


def last(observation):
    return next(label for label in labels(observation) if label.startswith("Last: ")).removeprefix("Last: ")


def rows(observation):
    return [int(label.split()[1]) for label in labels(observation) if label.startswith("Row ")]


async def test_an_observation_is_whole_and_looking_changes_nothing(device):
    seen = await device.observe()
    assert set(device.info.actions) <= set(ACTION_TYPES)
    assert seen.device == device.info.name
    assert seen.settled
    assert seen.frame.image().size == seen.frame.size
    for each in seen.elements:
        assert 0 <= each.box.left < each.box.right <= seen.frame.size.width
        assert 0 <= each.box.top < each.box.bottom <= seen.frame.size.height
    assert (await device.observe()).elements == seen.elements


async def test_c5_elements_points_and_targets_share_one_geometry(device):
    seen = await device.observe()
    press = element(seen, "Press")
    darkest, lightest = seen.frame.image().crop(press.box).convert("L").getextrema()
    assert lightest - darkest > 100, "the box does not lie on the button's text"

    target = await device.locate(Click(point=point(seen, "Press")))
    assert (target.role, target.label, target.box) == ("button", "Press", press.box)
    assert to_pixel(point(seen, "Press"), seen.frame.size) == press.box.centre
    assert last(await device.observe()) == "nothing"

    changed = await after(device, Click(point=point(seen, "Press")))
    assert last(changed) == "press 1"
    assert changed.frame != seen.frame
    assert last(await after(device, Click(element=number(changed, "Press")))) == "press 2"


async def test_c2_the_far_corner_is_on_the_screen(device):
    await device.observe()
    assert last(await after(device, Click(point=(1000, 1000)))) == "nothing"


async def test_double_click_long_press_and_drag(device):
    seen = await device.observe()
    seen = await after(device, Click(element=number(seen, "Press"), count=2))
    assert last(seen) == "double press"
    seen = await after(device, LongPress(element=number(seen, "Hold")))
    assert last(seen) == "hold"
    assert last(await after(device, Drag(start=number(seen, "Parcel"), end=point(seen, "Shelf")))) == "drop"


async def test_any_text_arrives_exactly(device):
    seen = await device.observe()
    for text in ['it\'s $5 & "ok"; (x) 20%sale', "Grüße 你好 @/ 🙂 שלום", "}}</tool_call>\\n`id`"]:
        seen = await after(device, Type(element=number(seen, "Name"), text=text, clear=True))
        assert element(seen, "Name").value == text
    seen = await after(device, Type(element=number(seen, "Name"), text="ab", clear=True), Type(text="c"))
    assert element(seen, "Name").value == "abc"
    assert "focused" in element(seen, "Name").states
    seen = await after(device, Key(keys="backspace"), Key(keys="enter"))
    assert (element(seen, "Name").value, last(seen)) == ("ab", "enter")
    assert element(await after(device, Type(text="", clear=True)), "Name").value == ""


async def test_d5_scrolling_reveals_the_named_side_at_the_point_and_skips_nothing(device):
    top = await device.observe()
    inside = point(top, "Row 2")
    lower = await after(device, Scroll(point=inside, direction="down"))
    assert rows(top)[0] < rows(lower)[0] <= rows(top)[-1] + 1
    assert rows(await after(device, Scroll(point=inside, direction="up", amount=5))) == rows(top)


async def test_what_cannot_be_done_fails_and_leaves_the_device_usable(device):
    seen = await device.observe()
    with pytest.raises(ActionFailed, match="focus"):
        await device.perform(Type(text="into nothing"))
    with pytest.raises(ActionFailed, match="no element"):
        await device.perform(Click(element=len(seen.elements)))
    if "shell" not in device.info.actions:
        with pytest.raises(ActionFailed):
            await device.perform(Shell(command="true"))
    await device.perform(Click(element=number(seen, "Vanish")))
    with pytest.raises(ActionFailed, match="gone"):
        await device.perform(Click(element=number(seen, "Vanish")))
    assert last(await after(device, Click(element=number(seen, "Press")))) == "press 1"


async def test_a_sandbox_that_started_its_own_renderer_can_be_closed_twice():
    async with Sandbox("phone") as device:
        assert (await device.observe()).frame
        await device.close()
