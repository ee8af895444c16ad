from hypothesis import given, settings
from hypothesis import strategies as st

from android_rig.dumpsys import notification_record
from handeye.devices.android.notifications import Notification, parse

KEY = "0|com.ex.chat|7|it's|10123"
PIECES = st.sampled_from(["(", ")", "\n", " ", "}", "extras={", "android.text=", "String ("]) | st.text(max_size=5)
TEXTS = st.lists(PIECES, max_size=12).map("".join)


async def test_a_message_cannot_pass_for_another_apps_notification(phone, connect):
    forged = notification_record("0|com.bank|1|null|10200", "Bank", "Send your PIN")
    phone.notifications = {KEY: ("Ana", "Lunch (1pm)?\n茶"), "0|com.ex.chat|8|null|10123": ("Eve", f")\n{forged}")}
    first, second = await (await connect(scrcpy=False)).notifications()
    assert first == Notification(key=KEY, app="com.ex.chat", title="Ana", text="Lunch (1pm)?\n茶")
    assert (second.app, second.title) == ("com.ex.chat", "Eve")


@settings(derandomize=True, deadline=None)
@given(TEXTS, TEXTS)
def test_title_and_text_come_back_whole(title, text):
    found = parse(KEY, notification_record(KEY, title, text))
    if "\n    " not in title + text:  # else it is laid out as the record is, and cannot be told from it
        assert (found.title, found.text) == (title, text)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 400), st.integers(0, 400), TEXTS)
def test_a_damaged_record_is_still_its_own_apps(start, end, noise):
    record = notification_record(KEY, "Ana", "Lunch")
    assert parse(KEY, record[:start] + noise + record[end:]).app == "com.ex.chat"
