"""The phone, the desktop and the web, through what an agent sees and does."""

import pytest

from handeye.core.actions import Click, Drag, Key, LongPress, Open, Scroll, Type
from handeye.core.errors import ActionFailed
from handeye.core.geometry import to_point
from handeye.sandbox.systems.desktop import TITLE_BAR
from screens import after, click, element, labels, number, point


def at(seen, x, y):
    return to_point((x, y), seen.frame.size)


async def write(device, label, text):
    return await after(device, Type(element=number(await device.observe(), label), text=text))


async def title_bar(device):
    layout = await device.layout()
    return layout.boxes[layout.tree.find(device.system.top_scope(), TITLE_BAR).index]


async def test_the_launcher_opens_an_app_and_it_is_found_as_it_was_left(screen):
    phone = screen("phone")
    assert (await phone.observe()).location == "Home"
    assert (await click(phone, "Stage")).location == "Stage"
    await click(phone, "Press")
    assert (await click(phone, "Home")).location == "Home"
    assert "Last: press 1" in labels(await click(phone, "Stage"))
    with pytest.raises(ActionFailed, match=r"There are: .*Contacts"):
        await phone.perform(Open(target="Nonesuch"))


async def test_the_shade_is_pulled_down_and_a_notification_leads_to_its_screen(screen):
    phone = screen("phone", "pad")
    await write(phone, "Words", "milk")
    await click(phone, "File")
    await click(phone, "Remind")
    seen = await after(phone, Key(keys="home"), Drag(start=(500, 5), end=(500, 500)))
    assert "Reminder milk" in labels(seen)
    assert "Stage" not in labels(seen), "the launcher is covered"
    assert "Kept" in labels(await click(phone, "Reminder milk"))
    assert "Reminder milk" not in labels(await after(phone, Drag(start=(500, 5), end=(500, 500))))
    assert "Kept" in labels(await after(phone, Key(keys="back")))


async def test_recents_switches_between_apps_and_closing_one_forgets_its_screen(screen):
    phone = screen("phone", "stage")
    await click(phone, "Press")
    seen = await after(phone, Open(target="Pad"), Key(keys="recents"))
    assert [label for label in labels(seen) if label in ("Pad", "Stage")] == ["Pad", "Stage"]
    assert "Last: press 1" in labels(await click(phone, "Stage"))
    seen = await after(phone, Key(keys="recents"))
    seen = await after(phone, Click(element=labels(seen).index("Close")))
    assert "Stage" not in labels(seen)
    assert "Last: nothing" in labels(await after(phone, Open(target="Stage")))


async def test_the_keyboard_comes_with_the_focus_and_its_keys_type(screen):
    phone = screen("phone", "stage")
    assert "On-screen keyboard" not in labels(await phone.observe())
    seen = await click(phone, "Name")
    keys = element(seen, "On-screen keyboard").box
    q, shift = at(seen, keys.left + 20, keys.top + 25), at(seen, keys.left + 20, keys.top + 125)
    seen = await after(phone, Click(point=q), Click(point=shift), Click(point=q))
    assert element(seen, "Name").value == "qQ"
    seen = await after(phone, Key(keys="back"))
    assert "On-screen keyboard" not in labels(seen)
    assert seen.location == "Stage"


async def test_displays_share_their_data_and_not_their_screens(screen):
    phone = screen("phone", "pad")
    second = phone.beside("phone2")
    assert (await second.observe()).location == "Home"
    await after(second, Open(target="Pad"))
    await click(second, "File")
    await click(second, "Show kept")
    await write(phone, "Words", "shared")
    assert element(await after(phone, Key(keys="ctrl+s")), "Words").value == "shared"
    assert {"Kept", "shared"} <= set(labels(await second.observe()))


async def test_a_desktop_icon_opens_on_a_double_click(screen):
    desktop = screen("desktop")
    assert (await click(desktop, "Pad")).location == "Home"
    assert (await click(desktop, "Pad", count=2)).location == "Pad"


async def test_windows_overlap_and_only_the_front_one_takes_keys(screen):
    desktop = screen("desktop", "stage")
    await write(desktop, "Name", "a")
    behind = await title_bar(desktop)
    seen = await after(desktop, Open(target="Pad"))
    assert "Press" not in labels(seen)
    with pytest.raises(ActionFailed, match="focus"):
        await desktop.perform(Type(text="lost"))
    seen = await after(desktop, Click(point=at(seen, behind.left + 200, behind.top + 5)), Type(text="b"))
    assert (seen.location, element(seen, "Name").value) == ("Stage", "ab")
    assert (await after(desktop, Key(keys="alt+tab"))).location == "Pad"
    assert (await after(desktop, Key(keys="alt+f4"))).location == "Stage"
    assert (await after(desktop, Key(keys="meta+d"))).location == "Home"


async def test_a_window_is_dragged_maximised_and_minimised(screen):
    desktop = screen("desktop", "stage")
    seen, bar = await desktop.observe(), await title_bar(desktop)
    before, (x, y) = element(seen, "Press").box, bar.centre
    seen = await after(desktop, Drag(start=at(seen, x, y), end=at(seen, x - 100, y + 50)))
    assert element(seen, "Press").box[:2] == (before.left - 100, before.top + 50)
    await click(desktop, "Maximise")
    assert (await title_bar(desktop)).right >= seen.frame.size.width - 1
    seen = await click(desktop, "Minimise")
    assert "Press" not in labels(seen)
    task = next(at for at, each in enumerate(seen.elements) if each.role == "tab")
    assert "Press" in labels(await after(desktop, Click(element=task)))


async def test_a_word_is_selected_and_copied_to_another_window(screen):
    desktop = screen("desktop", "pad")
    seen = await write(desktop, "Words", "first second")
    field = element(seen, "Words").box
    await after(desktop, Click(point=at(seen, field.left + 20, field.top + 18), count=2), Key(keys="meta+c"))
    await after(desktop, Open(target="Stage"))
    await click(desktop, "Name")
    assert element(await after(desktop, Key(keys="ctrl+v")), "Name").value == "first"


@pytest.mark.parametrize("kind", ["phone", "desktop", "web"])
async def test_menus_shortcuts_and_long_presses(screen, kind):
    device = screen(kind, "pad")
    await write(device, "Words", "one")
    await device.perform(Key(keys="ctrl+s"))
    await click(device, "File")
    await device.perform(Key(keys="ctrl+s"))  # the menu has the keys
    assert "Keep" not in labels(await after(device, Key(keys="escape")))
    await click(device, "File")
    seen = await click(device, "Show kept")
    assert labels(seen).count("one") == 1
    await after(device, LongPress(element=number(seen, "one")))
    assert "one" not in labels(await click(device, "Discard"))
    assert element(await after(device, Key(keys="back")), "Words").value == "one"


async def test_a_slider_and_a_wheel_follow_the_pointer(screen):
    phone = screen("phone", "pad")
    seen = await phone.observe()
    seen = await after(phone, Click(point=point(seen, "Volume")))
    assert element(seen, "Volume").value == "50"
    seen = await after(phone, Drag(start=point(seen, "Volume"), end=(1000, 500)))
    assert element(seen, "Volume").value == "100"
    seen = await after(phone, Drag(start=point(seen, "14 h"), end=point(seen, "11 h")))
    assert element(seen, "Hour").value == "15 h"
    assert element(await after(phone, Scroll(point=point(seen, "Hour"), direction="up")), "Hour").value == "14 h"


async def test_the_web_has_addresses_and_goes_back(screen):
    web = screen("web")
    assert (await after(web, Open(target="https://pad.test/"))).location == "https://pad.test/"
    await click(web, "File")
    assert (await click(web, "Show kept")).location == "https://pad.test/kept"
    assert (await after(web, Key(keys="alt+left"), Key(keys="back"))).location == "https://start.test/"


async def test_hostile_text_stays_text(screen):
    hostile = '"></div><style>*{display:none}</style><img src=x onerror="document.body.remove()"><div data-i="0">&lt;'
    phone = screen("phone", "pad")
    assert element(await write(phone, "Words", hostile), "Words").value == hostile
    await phone.perform(Key(keys="ctrl+s"))
    await click(phone, "File")
    seen = await click(phone, "Show kept")
    assert {"Kept", hostile, "Home"} <= set(labels(seen))
    assert "<style" not in phone.system.tree().html
