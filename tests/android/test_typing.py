import asyncio
import contextlib
import itertools

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from android_rig.phone import ADB_KEYBOARD, USUAL_KEYBOARD
from handeye.core.actions import Key, Type, TypeSecret
from handeye.core.errors import ActionFailed, DeviceError
from handeye.devices.android.adb import Adb
from handeye.devices.android.clipboard import Clipboard
from handeye.devices.android.hands import Hands
from handeye.devices.android.scrcpy import Mirror
from screens import after, number

ANY = st.characters(codec="utf-8", exclude_characters="\n")  # the field has one line
KEYED = st.lists(st.sampled_from([*"%s '\"\\$`;&|<>(){}*?!#~-=a", "%s", "$(id)"]), min_size=1).map("".join)


def examples(count):
    checks = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
    return settings(max_examples=count, deadline=None, derandomize=True, suppress_health_check=checks)


async def looking(connect, **options):
    device = await connect(**options)
    await device.observe()
    return device


async def test_a1_a2_any_keyed_text_survives_the_phones_shell_and_input(phone, form):
    adb = await Adb.connect(None)
    hands = Hands(adb, 0, phone.sdk)

    @examples(12)
    @given(KEYED)
    @example('it\'s $5 & "ok"; (x)')
    @example("20%sale %%s 5%")
    def check(text):
        asyncio.run_coroutine_threadsafe(arrives(text), loop).result()

    async def arrives(text):
        before = form()
        await hands.write(text)
        assert form() == before + text

    loop = asyncio.get_running_loop()
    await asyncio.to_thread(check)
    adb.close()


@pytest.mark.parametrize("scrcpy", [True, False], ids=["clipboard", "adb keyboard"])
async def test_a3_any_unicode_text_arrives_exactly_and_nothing_else_changes(phone, form, connect, scrcpy):
    phone.keyboards.add(ADB_KEYBOARD)
    phone.clipboard = "the owner's 剪贴板"
    device = await looking(connect, scrcpy=scrcpy, elements=False)

    @examples(3)
    @given(st.text(ANY, min_size=60, max_size=200))
    @example("茶 🙂 e\u0301\u200d\u202eשלום\t\0\r")
    def check(text):
        asyncio.run_coroutine_threadsafe(arrives(text), loop).result()

    async def arrives(text):
        before = form()
        await device.perform(Type(text=text))
        assert form() == before + text
        assert (phone.keyboard, phone.enabled_keyboards) == (USUAL_KEYBOARD, {USUAL_KEYBOARD})
        assert phone.clipboard == "the owner's 剪贴板"

    loop = asyncio.get_running_loop()
    await asyncio.to_thread(check)


@pytest.mark.parametrize(
    ("held", "sdk"),
    [(["image/png"], 29), (["text/plain"], 34), (["text/plain", "android.content.extra.IS_SENSITIVE"], 36)],
)
async def test_a4_a_clipboard_that_could_not_be_put_back_is_left_alone(phone, form, connect, held, sdk):
    phone.clipboard, phone.sdk = held, sdk
    device = await looking(connect, elements=False)
    with pytest.raises(ActionFailed, match="would lose the image, file or password"):
        await device.perform(Type(text="茶", clear=True))
    assert not phone.commands("input")
    phone.keyboards.add(ADB_KEYBOARD)
    await device.perform(Type(text="茶"))
    assert (form(), phone.clipboard) == ("茶", held)


async def test_a4_the_owners_clipboard_is_neither_pasted_nor_put_over_a_newer_one(phone, form, connect):
    phone.clipboard, phone.clipboard_works = "private", False
    device = await looking(connect, elements=False)
    with pytest.raises(ActionFailed, match="did not take the text"):
        await device.perform(Type(text="茶"))
    phone.clipboard_works = True
    for newer in ("newer", ["image/png"]):

        async def copy(arguments, newer=newer):
            if "KEYCODE_PASTE" in arguments:
                phone.clipboard = newer

        phone.after = copy
        await device.perform(Type(text="茶"))
        assert phone.clipboard == newer
    assert form() == "茶茶"


async def test_a4_a_clipboard_that_is_locked_or_not_described_is_not_taken_for_empty(phone):
    with contextlib.closing(await Adb.connect(None)) as adb:
        assert not await Clipboard(adb, None, phone.sdk).obstacle(None)
        assert "does not describe" in await Clipboard(adb, None, 29).obstacle(None)
        phone.is_locked = True
        assert "unlocked" in await Clipboard(adb, None, phone.sdk).obstacle(None)


async def test_a4_the_owners_text_comes_back_also_if_reading_it_back_fails(phone, form, connect, monkeypatch):
    swap, calls = Mirror.swap_clipboard, itertools.count(1)

    async def failing_once(mirror, text):
        if next(calls) == 2:
            raise DeviceError("No answer.")
        return await swap(mirror, text)

    monkeypatch.setattr(Mirror, "swap_clipboard", failing_once)
    phone.clipboard = "private"
    with pytest.raises(DeviceError, match="No answer"):
        await (await looking(connect, elements=False)).perform(Type(text="茶"))
    assert (form(), phone.clipboard) == ("", "private")


async def test_a3_a_line_break_is_not_enter_and_an_altered_text_is_reported(phone, form, connect):
    effect = await (await looking(connect)).perform(Type(text="one\ntwo"))
    assert effect.output == 'The field now reads "one two".'
    assert phone.keys == [(0, "PASTE")]


async def test_a3_without_a_means_nothing_is_typed_cleared_or_installed(phone, form, connect):
    device = await looking(connect, scrcpy=False)
    with pytest.raises(ActionFailed, match="ADB Keyboard"):
        await device.perform(Type(text="tea 茶", clear=True))
    assert not phone.commands("input")
    assert not list(phone.transport.path("data/local/tmp").iterdir())


async def test_a4_text_that_does_not_arrive_is_a_failure(phone, form, connect, monkeypatch):
    phone.keyboards.add(ADB_KEYBOARD)
    monkeypatch.setattr(phone.displays[0], "insert", lambda text: asyncio.sleep(0))
    device = await looking(connect, scrcpy=False)
    with pytest.raises(ActionFailed, match="did not take"):
        await device.perform(Type(text="茶"))
    await device.perform(Key(keys="back"))
    with pytest.raises(ActionFailed, match="focus"):
        await device.perform(Type(text="茶"))
    assert len(phone.commands("am broadcast")) == 1


@pytest.mark.parametrize("scrcpy", [True, False], ids=["clipboard", "adb keyboard"])
async def test_a4_ctrl_c_while_typing_puts_keyboard_and_clipboard_back(phone, form, connect, scrcpy):
    phone.keyboards.add(ADB_KEYBOARD)
    phone.clipboard, during = "kept", []
    device = await looking(connect, scrcpy=scrcpy)

    async def interrupt(arguments):
        if {"broadcast", "KEYCODE_PASTE"} & set(arguments):
            during.append((phone.keyboard, phone.clipboard))
            typing.cancel()

    phone.after = interrupt
    with pytest.raises(asyncio.CancelledError):
        await (typing := asyncio.create_task(device.perform(Type(text="茶"))))
    assert during == [(USUAL_KEYBOARD, "茶") if scrcpy else (ADB_KEYBOARD, "kept")]
    assert (phone.keyboard, phone.enabled_keyboards, phone.clipboard) == (USUAL_KEYBOARD, {USUAL_KEYBOARD}, "kept")


async def test_a4_the_phone_puts_its_keyboard_back_itself_when_the_connection_drops(phone, form, connect):
    phone.keyboards.add(ADB_KEYBOARD)
    device, restored = await looking(connect, scrcpy=False), asyncio.Event()

    async def drop(arguments):
        if "broadcast" in arguments:
            await phone.transport.do("adb disconnect; plug_in")
        if "disable" in arguments:
            restored.set()

    phone.after = drop
    with pytest.raises(ActionFailed, match="may or may not"):
        await device.perform(Type(text="茶"))
    await restored.wait()
    assert (phone.keyboard, form()) == (USUAL_KEYBOARD, "茶")


async def test_a5_a_phone_that_forbids_input_names_the_switch(phone, form, connect):
    phone.keyboards.add(ADB_KEYBOARD)
    phone.allows_input = False
    device = await looking(connect, scrcpy=False)
    for action in (Key(keys="enter"), Type(text="5%sale"), Type(text="茶")):
        with pytest.raises(DeviceError, match="Security settings"):
            await device.perform(action)
    assert len(phone.commands("input")) == 2


async def test_a13_keys_go_by_androids_names_and_unknown_ones_are_refused(phone, connect):
    device = await looking(connect)
    await device.perform(Key(keys="volume_up"))
    with pytest.raises(ActionFailed, match="no é key"):
        await device.perform(Key(keys="é"))
    assert phone.keys == [(0, "volume_up")]


async def test_before_android_13_a_field_is_cleared_without_a_chord(phone, form, connect):
    phone.sdk = 30
    await phone.displays[0].insert("old")
    device = await looking(connect)
    await device.perform(Type(text="new", clear=True))
    assert form() == "new"
    with pytest.raises(ActionFailed, match="Android 13"):
        await device.perform(Key(keys="ctrl+a"))


async def test_a_secret_goes_only_to_its_app_and_never_by_the_clipboard(phone, form, connect):
    device = await connect()
    name = number(await device.observe(), "Name")
    for site in ("Notes", "contacts.example", "Contact"):
        with pytest.raises(ActionFailed, match="That secret is for"):
            await device.perform(TypeSecret(element=name, text="hunter2", sites=(site,)))
    with pytest.raises(ActionFailed, match="ADB Keyboard"):
        await device.perform(TypeSecret(text="pässword", sites=("Contacts",)))
    assert (form(), phone.clipboard) == ("", None)
    await after(device, TypeSecret(text="hunter2", sites=("Contacts", "test.sandbox.contacts")))
    assert form() == "hunter2"
