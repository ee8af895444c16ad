import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from Xlib import X

import handeye
from handeye.core.actions import Click, Drag, Key, Type, TypeSecret
from handeye.core.errors import ActionFailed
from screens import after, element, labels, number

AWKWARD = "Grüße 你好 @/ azqwm,;:!1290 yz^`´¨~ €{[|\\]}<> ẞé É ＠﹐ﺀ 👩‍👩‍👧 e\u0301"


@pytest.mark.parametrize("layout", ["us", "fr", "de"])
async def test_d3_any_text_arrives_exactly_on_any_layout(person, layout):
    person.run("setxkbmap", layout)
    await person.app()
    keymap = person.keymap()
    desktop, seen = await person.hand_over()
    loop = asyncio.get_running_loop()
    characters = st.characters(exclude_categories=["Cc", "Cs"]) | st.characters(min_codepoint=32, max_codepoint=126)

    def typed(text):
        step = after(desktop, Type(element=number(latest[0], "Name"), text=text, clear=True))
        latest[0] = asyncio.run_coroutine_threadsafe(step, loop).result()
        return element(latest[0], "Name").value

    @settings(max_examples=6, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
    @given(st.text(characters, min_size=60, max_size=200))
    def check(text):
        assert typed(text) == text

    latest = [seen]
    await asyncio.to_thread(check)
    latin = "".join(map(chr, [*range(32, 127), *range(160, 256)]))
    assert await asyncio.to_thread(typed, latin + AWKWARD) == latin + AWKWARD
    assert person.keymap() == keymap
    assert not person.held()


async def test_d3_caps_lock_and_a_second_layout_change_nothing_and_are_kept_like_the_clipboard(person):
    person.run("setxkbmap", "us,ru", "-option", "grp:sclk_toggle")
    await person.app()
    for kind, key in [(kind, key) for key in (66, 78) for kind in (X.KeyPress, X.KeyRelease)]:
        person.display.x.xtest_fake_input(kind, key)
    state = person.display.root.query_pointer().mask
    assert state == 0x2000 | X.LockMask
    subprocess.run(["xclip", "-selection", "clipboard"], input=b"mine", env=person.environment, check=True)
    desktop, seen = await person.hand_over()
    seen = await after(desktop, Type(element=number(seen, "Name"), text="old"), Type(text=AWKWARD, clear=True))
    assert element(seen, "Name").value == AWKWARD
    assert person.display.root.query_pointer().mask == state
    assert person.run("xclip", "-selection", "clipboard", "-o") == b"mine"


async def test_d3_an_input_method_does_not_convert_the_text(person):
    config = Path(person.environment["XDG_CONFIG_HOME"], "fcitx5")
    config.mkdir(parents=True)
    (config / "config").write_text("[Behavior]\nActiveByDefault=True\n")
    (config / "profile").write_text(
        "[Groups/0]\nName=Default\nDefault Layout=us\nDefaultIM=hangul\n[Groups/0/Items/0]\nName=keyboard-us\n"
        "[Groups/0/Items/1]\nName=hangul\n[GroupOrder]\n0=Default\n"
    )
    person.programs.append(subprocess.Popen(["fcitx5"], env=person.environment, stderr=subprocess.DEVNULL))
    await person.until(lambda: person.display.attribute(person.display.root, "XIM_SERVERS"))
    await person.app(GTK_IM_MODULE="fcitx")
    desktop, seen = await person.hand_over()
    seen = await after(desktop, Type(element=number(seen, "Name"), text=AWKWARD), *(Key(keys=key) for key in "r "))
    assert element(seen, "Name").value == AWKWARD + "ㄱ "  # keys, unlike text, go through it


async def test_d3_text_that_a_field_changed_is_reported(person):
    await person.app(GTK_IM_MODULE="cyrillic_translit")
    desktop, seen = await person.hand_over()
    assert (await desktop.perform(Type(element=number(seen, "Name"), text="12"))).output == ""
    assert '"12привет "' in (await desktop.perform(Type(text="privet "))).output


async def test_d3_a_terminal_gets_exact_text_and_is_named_to_the_gate(person):
    await person.start("xterm", "-u8", "-T", "Shell", "-e", "sh -c 'head -n 2 > typed; sleep 60'", title="Shell")
    desktop, _ = await person.hand_over()
    assert (await desktop.locate(Type(text="ls"))).role == "terminal"
    assert (await desktop.locate(Type(point=(500, 500), text="ls"))).role == "terminal"
    await desktop.perform(Type(text="Grüße 你好 @/\nÉé\n"))
    await person.until((person.workspace / "typed").read_text)
    assert (person.workspace / "typed").read_text() == "Grüße 你好 @/\nÉé\n"


async def test_d4_chords_mean_the_same_on_azerty(person):
    person.run("setxkbmap", "fr")
    await person.app()
    desktop, _ = await person.hand_over()
    for keys, received in [("Ctrl+ArrowLeft", "Left"), ("ctrl++", "plus"), ("ctrl+q", "q"), ("ctrl+@", "at")]:
        assert f"Last: ctrl {received}" in labels(await after(desktop, Key(keys=keys)))
    with pytest.raises(ActionFailed, match="no volume_up key"):
        await desktop.perform(Key(keys=["ctrl", "volume_up"]))
    assert not person.held()


async def test_d4_a_cancelled_drag_lets_go(person):
    desktop, _ = await person.hand_over()
    drag = asyncio.create_task(desktop.perform(Drag(start=(10, 10), end=(90, 90), seconds=10)))
    await person.until(person.held)
    drag.cancel()
    await asyncio.wait([drag])
    assert not person.held()


async def test_d4_a_run_keeps_others_out_and_lets_go_when_it_is_killed(person):
    script = (
        "import handeye; from handeye.core.actions import LongPress; import asyncio, pathlib\n"
        "async def main():\n"
        "    d = handeye.Desktop(); await d.begin(pathlib.Path()); await d.observe()\n"
        "    await d.perform(LongPress(point=(5, 5), seconds=10))\n"
        "asyncio.run(main())"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as run:
        await person.until(person.held)
        with pytest.raises(handeye.SetupError, match="Another run has"):
            await person.hand_over()
        run.kill()
    await person.until(lambda: not person.held())
    await person.hand_over()
    await person.hand_over()


async def test_holding_both_shift_keys_stops_the_run(person, tmp_path):
    model = handeye.Scripted(
        ['<tool_call>{"name": "long_press", "arguments": {"point": [5, 5], "seconds": 10}}</tool_call>']
    )
    run = asyncio.create_task(handeye.Agent(model, runs_dir=tmp_path / "runs").run("Wait.", "desktop"))
    await person.until(lambda: person.held() or run.done())
    for kind in (X.KeyPress, X.KeyRelease):
        for shift in (50, 62):
            person.display.x.xtest_fake_input(kind, shift)
        person.display.x.sync()
        await asyncio.wait([run])
    assert run.cancelled()
    assert not person.held()
    assert handeye.load_run(next((tmp_path / "runs").glob("*/"))).outcome == "cancelled"


async def test_a_secret_goes_only_into_a_field_of_its_app(person):
    await person.app()
    desktop, seen = await person.hand_over()
    with pytest.raises(ActionFailed, match="only into one text field of bank"):
        await desktop.perform(TypeSecret(element=number(seen, "Name"), text="hunter2", sites=("bank",)))
    with pytest.raises(ActionFailed, match="only into one text field"):
        await desktop.perform(TypeSecret(text="\thunter2", sites=("stage",)))
    assert element(await desktop.observe(), "Name").value == ""
    seen = await after(desktop, TypeSecret(element=number(seen, "Password"), text="hunter2", sites=("Stage",)))
    assert (element(seen, "Password").role, element(seen, "Password").value) == ("password", "")
    seen = await after(desktop, TypeSecret(element=number(seen, "Name"), text="hunter2", sites=("stage",)))
    assert element(seen, "Name").value == "hunter2"  # which lets the vault paint over it


async def test_text_cannot_press_what_the_gate_has_not_seen(person):
    await person.app()
    desktop, seen = await person.hand_over()
    await desktop.perform(Click(element=number(seen, "Name")))
    for text, why in [("a\nb", "single line"), ("a\x1bb", "control character"), ("a\tb\t\n", "only the first 4")]:
        with pytest.raises(ActionFailed, match=why):
            await desktop.perform(Type(text=text))
    seen = await desktop.observe()
    assert (element(seen, "Name").value, seen.title) == ("a", "Stage")
