import signal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from desktops import showing
from handeye.agent.gate.risks import screen_risk
from handeye.core.actions import Click, Key, Type
from handeye.core.errors import ActionFailed, SetupError
from handeye.core.geometry import Box, Size, to_point
from handeye.devices.desktop.linux import display
from handeye.devices.desktop.linux.roles import State, state_words
from handeye.devices.desktop.scene import Scene
from handeye.devices.desktop.system import Tree, Window
from screens import after, click, element, labels, number, point


@settings(derandomize=True, database=None)
@given(st.integers(-4000, 4000), st.integers(-2000, 2000), st.sampled_from([1, 1.5, 2, 3]), st.data())
def test_c5_c6_a_box_leads_back_to_itself_at_any_scale_and_origin(left, top, scale, data):
    monitor = Box(left, top, left + 1440, top + 900)
    scene = Scene(monitor, Size(int(1440 * scale), int(900 * scale)), [], Tree())
    x, y = data.draw(st.integers(left, left + 1439)), data.draw(st.integers(top, top + 899))
    shown = scene.in_frame(Box(x, y, x + 1, y + 1))
    assert scene.position(to_point(shown.centre, scene.size)) == (x, y)
    assert scene.position((0, 0)) == (left, top)
    assert scene.position((1000, 1000)) == (monitor.right - 1, monitor.bottom - 1)


async def test_c5_an_app_at_scale_2_is_listed_and_clicked_in_pixels(person):
    await person.app(GDK_SCALE="2")
    desktop, seen = await person.hand_over()
    assert element(seen, "Press").box.bottom - element(seen, "Press").box.top > 55
    assert "Vanish" not in labels(await after(desktop, Click(point=point(seen, "Vanish"))))


async def test_c4_c6_a_chosen_monitor_is_seen_and_acted_on_until_it_changes(person):
    person.run("xrandr", "--setmonitor", "*main", "600/160x900/240+0+0", "screen")
    person.run("xrandr", "--setmonitor", "side", "800/210x700/180+600+100", "none")
    await person.app("Right", "700,200")
    await person.app("Left", "20,20")
    with pytest.raises(SetupError, match="no monitor 3: 1 is 600x900, 2 is 800x700"):
        await person.hand_over(monitor=3)
    desktop, seen = await person.hand_over(monitor=2)
    assert seen.frame.size == (800, 700)
    with pytest.raises(ActionFailed, match="another monitor"):
        await desktop.perform(Key(keys="space"))
    seen = await after(desktop, Click(point=point(seen, "Press")))
    assert (seen.title, labels(seen).count("Last: press 1"), labels(seen).count("Press")) == ("Right", 1, 1)

    person.run("xrandr", "--delmonitor", "side")
    person.run("xrandr", "--setmonitor", "side", "700/180x800/210+600+100", "none")
    with pytest.raises(ActionFailed, match="changed size"):
        await desktop.perform(Click(point=point(seen, "Press")))
    assert "Last: press 2" in labels(await click(desktop, "Press"))


async def test_c4_a_window_that_came_meanwhile_gets_no_input(person, monkeypatch):
    await person.app()
    desktop, seen = await person.hand_over()
    seen = await click(desktop, "Name")
    other = await person.app("Other")
    for action, why in [
        (Click(point=point(seen, "Press")), "moved, opened or closed"),
        (Click(element=number(seen, "Press")), "covered"),
    ]:
        with pytest.raises(ActionFailed, match=why):
            await desktop.locate(action)
    with pytest.raises(ActionFailed, match="took the focus"):
        await desktop.perform(Type(text="x"))

    # Had it been the run's own terminal, where the person answers questions, the focus would be given back.
    monkeypatch.setattr(Window, "started_us", lambda window: window.pid == other.pid)
    assert element(await after(desktop, Type(text="y")), "Name").value == "y"


async def test_the_gate_sees_menus_and_dialogs(person):
    await person.app()
    desktop, seen = await person.hand_over()
    assert "Send now" not in labels(seen)

    async def risk(action):
        return screen_risk(action, await desktop.locate(action))

    assert await risk(Click(point=point(seen, "Press"))) is None
    seen = await click(desktop, "Mail")
    assert await risk(Click(point=point(seen, "Send now"))) == "send"
    await desktop.perform(Key(keys="down"))
    assert await risk(Key(keys="enter")) == "send"
    seen = await click(desktop, "Send now")
    assert "Last: sent" in labels(seen)

    effect = await desktop.perform(Click(element=number(seen, "Clean up")))
    assert effect.surprise == "another window came to the front"
    seen = await desktop.observe()
    assert await risk(Click(element=number(seen, "Yes"))) == "delete"
    assert await risk(Click(element=number(seen, "No"))) is None


async def test_a_click_in_an_app_without_elements_is_an_unknown_risk(person):
    await person.app(NO_AT_BRIDGE="1")
    desktop, seen = await person.hand_over()
    action = Click(point=(100, 200))
    assert (seen.elements, seen.location) == ((), "stage")
    assert screen_risk(action, await desktop.locate(action)) == "unknown"


async def test_d6_a_busy_app_is_waited_for_and_an_endless_spinner_is_not(person):
    await person.app()
    desktop, _ = await person.hand_over(settle_seconds=2)
    assert "Last: thought" in labels(await click(desktop, "Think"))
    await click(desktop, "Spin")
    seen = await click(desktop, "Press")
    assert seen.settled
    assert "Last: press 1" in labels(seen)


async def test_a_frozen_app_is_reported_and_never_blocks_a_step(person, monkeypatch):
    app = await person.app()
    desktop, seen = await person.hand_over()
    with monkeypatch.context() as patch:
        patch.setattr(display, "ANSWER_SECONDS", 0.3)
        app.send_signal(signal.SIGSTOP)
        frozen = await after(desktop, Key(keys="shift"))
    assert (frozen.elements, frozen.settled) == ((), False)
    assert "did not answer" in frozen.notices[0]
    app.send_signal(signal.SIGCONT)
    assert labels(await showing(desktop, lambda again: again.elements)) == labels(seen)


def test_a_field_that_qt_calls_both_editable_and_read_only_is_read_only():
    usual = State.ENABLED | State.EDITABLE
    assert state_words("textbox", usual) == ("editable",)
    assert state_words("textbox", usual | State.READ_ONLY) == ("readonly",)
