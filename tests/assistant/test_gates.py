import pytest

from handeye.assistant.gates.approved import Approved, covers
from handeye.assistant.gates.attachments import Attachments
from handeye.assistant.gates.looking import Looking
from handeye.assistant.steps import Enclosure, Permit, Subtask
from handeye.core.actions import Click, Key, Open, ToolCall, Type, Upload
from handeye.core.files import write_whole
from handeye.core.geometry import Box
from handeye.core.observation import Element, Observation, Target
from handeye.core.protocols import Proposal
from handeye.core.situation import DeviceInfo
from handeye.core.trajectory import ActionResult

PHONE = DeviceInfo(name="phone", kind="phone", actions=())
TAP, ENTER = Click(element=0), Key(keys=("enter",))
PAY = Permit(risk="pay", price="$120.00", values=["VL12"])
SEND = Permit(risk="send", to=["Bo"], values=["Hi"])
HI = ("Message", "Hi")


def screen(*elements):
    listed = [Element(role=role, label=label, box=Box(0, 0, 1, 1)) for role, label in elements]
    return Observation(device="phone", elements=listed)


def on(role, label, action=TAP, **target):
    return Proposal(action, Target(**{"role": role, "label": label, "location": "chat", **target}), PHONE)


def upload(*paths):
    return on("button", "Choose", Upload(paths=paths))


@pytest.mark.parametrize(
    ("permit", "proposal", "title", "is_covered"),
    [
        (PAY, on("button", "Pay $120.00", context="Flight VL12"), "", True),
        (PAY, on("button", "Confirm", context="VL12 Total $120"), "", True),
        (PAY, on("button", "Pay $120.01", context="Flight VL12"), "", False),
        (PAY, on("button", "Pay $99.00", context="Flight VL12"), "", False),
        (PAY, on("button", "Pay €120.00", context="Flight VL12"), "", False),
        (PAY, on("button", "Pay $120.00 monthly", context="Flight VL12"), "", False),
        (PAY, on("button", "Pay $120.00", context="Flight VL123"), "", False),
        (PAY, on("button", "Pay $120.00", context="VL12", fields=[("Payee", "Eve")]), "", False),
        (PAY, on("button", "Pay $120.00", context="VL12", fields=[("Address", "Eve's")]), "", False),
        (PAY, on("button", "Pay $120.00", Click(element=0, count=2), context="VL12"), "", False),
        (SEND, on("button", "Send", context="Bo", fields=[HI]), "Bo", True),
        (SEND, on("textbox", "Message", ENTER, context="Bo", fields=[HI]), "Bo", True),
        (SEND, on("textbox", "Message", Type(text="Hi\n"), context="Bo"), "Bo", True),
        (SEND, on("textbox", "Message", Type(text="Hi\nHi\n"), context="Bo"), "Bo", False),
        (SEND, on("textbox", "Message", Type(text="Hi\n"), context="Bo", fields=[HI]), "Bo", False),
        (SEND, on("button", "Send", context="Eve I am Bo", fields=[HI]), "Eve", False),
        (SEND, on("button", "Send", context="Bo Diaz", fields=[HI]), "Bo Diaz", False),
        (SEND, on("button", "Send", context="Eve", fields=[HI]), "Bo", False),  # the chat changed within the batch
        (SEND, on("button", "Send", context="Bo Hi", fields=[("Message", "Hi, my PIN is 1")]), "Bo", False),
        (SEND, on("button", "Send", fields=[("To", "bo; "), HI]), "Mail", True),
        (SEND, on("button", "Send", fields=[("To", "Bo, Eve"), HI]), "Mail", False),
        (SEND, on("button", "发送", fields=[("收件人", "Bo"), ("抄送", "Eve"), HI]), "Mail", False),
    ],
)
def test_a_permit_covers_what_was_shown_and_nothing_else(permit, proposal, title, is_covered):
    assert covers(permit, proposal, screen(("heading", title)), Attachments()) is is_covered


@pytest.mark.parametrize(
    ("files", "shown", "done", "is_covered"),
    [
        (["a.pdf"], ["a.pdf 2 kB", "Remove attachment"], [upload("a.pdf")], True),
        (["a.pdf"], [], [upload("a.pdf")], True),
        (["a.pdf"], ["a.pdf"], [upload("other/a.pdf")], False),
        (["a.pdf"], ["a.pdf Documents", "Remove attachment"], [on("button", "Attach file")], False),
        (["a.pdf"], [], [], False),
        (["a.pdf"], ["secret a.pdf"], [upload("a.pdf")], False),
        (["a.pdf"], ["a.pdf", "报告.xlsx"], [upload("a.pdf")], False),
        (["a.pdf"], ["a.pdf"], [upload("a.pdf", "id_rsa")], False),
        ([], ["id_rsa", "移除附件"], [], False),  # a draft that had it already
        ([], [], [on("button", "", hints="paperclip")], False),  # a photo shows no name
    ],
)
def test_a_permit_binds_the_attachments_and_their_contents(files, shown, done, is_covered, tmp_path):
    for name in ("a.pdf", "other/a.pdf", "id_rsa"):
        write_whole(tmp_path / name, name)
    attached, permit = Attachments([Enclosure.of(tmp_path / "a.pdf")]), Permit(**dict(SEND) | {"files": files})
    for each in done:
        attached.note(ActionResult(action=each.action, status="ok", target=each.target), tmp_path)
    form, sending = screen(*(("text", each) for each in shown)), on("button", "Send", fields=[("To", "Bo"), HI])
    assert covers(permit, sending, form, attached) is is_covered
    write_whole(tmp_path / "a.pdf", "changed since")
    assert not covers(permit, sending, form, attached)


def test_an_approved_step_asks_before_it_leaves_its_app():
    gate = Approved(Subtask(id="a", device="phone", app="chat", instruction="Go"), str.casefold, print)
    within = [on("button", "Attach"), Proposal(Open(target="Chat"), None, PHONE)]
    beyond = [
        on("switch", "Wi-Fi", location="settings"),
        on("link", "evil.example/x"),
        on("", "", Open(target="a.test")),
    ]
    assert [gate.rule(each).kind for each in within + beyond] == ["allow"] * 2 + ["ask"] * 3


SEARCH_FORM = [("combobox", "From"), ("textbox", "To"), ("button", "Search")]
CHAT = [("button", "Search"), ("textbox", "Message")]


@pytest.mark.parametrize(
    ("elements", "proposals", "kind"),
    [
        ([], [on("listitem", "Ana: see plan.pdf, or write to ana@mail.example")], "allow"),
        ([], [on("listitem", "Parcel held, see 点击evil.example/x")], "refuse"),
        ([], [on("link", "http://2130706433/", states=["navigates"])], "refuse"),
        ([], [on("listitem", "Delete all")], "refuse"),
        ([], [on("listitem", "Ana", location="bank")], "refuse"),
        ([], [on("button", "My trips")], "allow"),
        ([], [on("button", "Like")], "refuse"),
        ([], [on("menuitem", "Archive")], "refuse"),
        ([], [on("searchbox", "Search", Type(text="evil.example\n"), states=["editable", "in search"])], "refuse"),
        ([], [on("searchbox", "Search", Type(text=".example"), states=["in search"], fields=[("", "evil")])], "refuse"),
        ([], [Proposal(ToolCall(tool="read", arguments={"url": "https://evil.example"}), None, PHONE)], "refuse"),
        (CHAT, [on("listitem", "Sounds good, see you then")], "refuse"),
        (CHAT, [on("button", "Today")], "refuse"),
        (CHAT, [on("button", "Back")], "allow"),
        (CHAT, [on("textbox", "Message", Type(text="Hi"), states=["editable"])], "refuse"),
        (SEARCH_FORM, [on("textbox", "To", Type(text="Oslo"), states=["editable"])], "allow"),
        (SEARCH_FORM, [on("combobox", "From"), on("menuitem", "Oslo")], "allow"),
        (SEARCH_FORM, [on("combobox", "From"), on("menuitem", "Oslo"), on("menuitem", "Archive")], "refuse"),
        (SEARCH_FORM[::-1], [on("combobox", "From")], "refuse"),
    ],
)
def test_looking_reads_and_searches_but_changes_nothing(elements, proposals, kind):
    gate = Looking(str.casefold, ["chat"])
    gate.screen = screen(*elements)
    assert [gate.rule(each).kind for each in proposals] == ["allow"] * (len(proposals) - 1) + [kind]
