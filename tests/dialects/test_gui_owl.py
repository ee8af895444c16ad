import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialects.dialect_samples import (
    BROWSER,
    DESKTOP,
    ELEMENTS,
    NO_SCREEN,
    PHONE,
    WEATHER,
    accepts,
    act,
    after,
    babble,
    call,
    clicked,
    frame,
    frames_of,
    screen,
    shape,
    situation,
    text_of,
)
from handeye.core.errors import MalformedReply
from handeye.core.geometry import to_pixel
from handeye.core.messages import ContextBudget, Sampling
from handeye.core.observation import Dialog
from handeye.core.situation import DeviceInfo, SecretInfo
from handeye.core.trajectory import ActionResult, Decision
from handeye.dialects.gui_owl import GuiOwl, GuiOwlComputer
from handeye.dialects.pictures import in_patches

DIALECT = GuiOwl()
TOOLS = {"phone": "mobile_use", "desktop": "computer_use", "browser": "browser_use", "none": "computer_use"}
AT, TO = [412, 287], [10, 900]
ENTER = act("key", keys="enter")


def render(now):
    return DIALECT.render(now, ContextBudget())


def parse(now, *calls, dialect=DIALECT):
    text = "\n".join(call(TOOLS[now.device.kind], **arguments) for arguments in calls)
    return list(dialect.parse(f"Action: Go.\n{text}", now).actions)


def functions(now):
    lines = re.search(r"<tools>\n(.*)\n</tools>", render(now).messages[0].text, re.S)[1].splitlines()
    return {function["name"]: function for function in (json.loads(line)["function"] for line in lines)}


def verbs(now):
    return functions(now)[TOOLS[now.device.kind]]["parameters"]["properties"]["action"]["enum"]


CONTROL = [
    ({"action": "wait"}, [act("wait", seconds=2)]),
    ({"action": "answer", "text": "42"}, [act("finish", status="success", answer="42")]),
    ({"action": "interact", "text": "Where?"}, [act("ask_user", text="Where?")]),
    ({"action": "call_user", "text": "Where?"}, [act("ask_user", text="Where?")]),
    ({"action": "terminate", "status": "failure"}, [act("finish", status="failure")]),
]
MEANINGS = {
    PHONE: [
        ({"action": "key", "text": "volume_up"}, [act("key", keys="volume_up")]),
        ({"action": "key", "text": "KEYCODE_DEL"}, [act("key", keys="backspace")]),
        ({"action": "click", "coordinate": AT}, [act("click", point=AT)]),
        ({"action": "tap", "coordinate": [400, 280, 424, 294]}, [act("click", point=AT)]),
        ({"action": "long_press", "coordinate": AT, "time": 2}, [act("long_press", point=AT, seconds=2)]),
        ({"action": "swipe", "coordinate": AT, "coordinate2": TO}, [act("drag", start=AT, end=TO, seconds=0.8)]),
        ({"action": "scroll", "coordinate": AT, "coordinate2": TO}, [act("drag", start=AT, end=TO, seconds=0.8)]),
        ({"action": "type", "text": "茶"}, [act("type", text="茶")]),
        ({"action": "system_button", "button": "Menu"}, [act("key", keys="recents")]),
        ({"action": "system_button", "button": "Enter"}, [ENTER]),
        ({"action": "open", "text": "notes; echo hi"}, [act("open", target="notes; echo hi")]),
        *CONTROL,
    ],
    DESKTOP: [
        ({"action": "key", "keys": ["['Ctrl'", "ArrowLeft']"]}, [act("key", keys=["ctrl", "left"])]),
        ({"action": "hotkey", "keys": ["cmd", "["]}, [act("key", keys=["meta", "["])]),
        ({"action": "type", "text": "a\n"}, [act("type", text="a\n")]),
        ({"action": "mouse_move", "coordinate": AT}, [act("move", point=AT)]),
        ({"action": "left_click", "coordinate": AT}, [act("click", point=AT)]),
        ({"action": "right_click", "coordinate": AT}, [act("click", point=AT, button="right")]),
        ({"action": "middle_click"}, [act("click", point=TO, button="middle")]),
        ({"action": "double_click", "coordinate": AT}, [act("click", point=AT, count=2)]),
        ({"action": "triple_click", "coordinate": AT}, [act("click", point=AT, count=3)]),
        ({"action": "left_click_drag", "coordinate": AT}, [act("drag", start=TO, end=AT, seconds=0.5)]),
        ({"action": "scroll", "pixels": 3}, [act("scroll", point=TO, direction="up", amount=0.3)]),
        ({"action": "hscroll", "pixels": 3}, [act("scroll", point=TO, direction="right", amount=0.3)]),
        ({"action": "open app", "app_name": "Calc"}, [act("open", target="Calc")]),
        *CONTROL,
    ],
    BROWSER: [
        ({"action": "click", "label": 3}, [act("click", element=5)]),
        ({"action": "click", "label": "0"}, [act("click", element=1)]),
        ({"action": "type", "label": 0, "text": "Porto"}, [act("type", element=1, text="Porto", clear=True), ENTER]),
        (
            {"action": "scroll", "label": "WINDOW", "direction": "down"},
            [act("scroll", direction="down", amount=400 / 720)],
        ),
        (
            {"action": "scroll", "label": 1, "direction": "up"},
            [act("scroll", element=3, direction="up", amount=400 / 720)],
        ),
        ({"action": "select", "label": 1, "option": "First"}, [act("select", element=3, option="First")]),
        ({"action": "wait"}, [act("wait", seconds=5)]),
        ({"action": "go_back"}, [act("key", keys="back")]),
        ({"action": "wikipedia"}, [act("open", target="https://www.wikipedia.org/")]),
        ({"action": "answer", "text": "42"}, [act("finish", status="success", answer="42")]),
    ],
}
EACH_DEVICE = pytest.mark.parametrize("device", MEANINGS, ids=lambda device: device.name)


def with_cursor(device):
    return after(situation(device), act("move", point=TO))


@EACH_DEVICE
def test_m4_every_action_of_the_prompt_is_implemented(device):
    now = with_cursor(device)
    assert set(verbs(now)) <= {arguments["action"] for arguments, _ in MEANINGS[device]}
    for arguments, actions in MEANINGS[device]:
        assert parse(now, arguments) == actions


@EACH_DEVICE
@settings(derandomize=True, deadline=None, max_examples=60)
@given(data=st.data(), text=st.text(min_size=1), point=st.lists(st.integers(0, 1000), min_size=2, max_size=2))
def test_actions_survive_writing_and_parsing(device, data, text, point):
    now = with_cursor(device)
    calls = data.draw(
        st.lists(st.sampled_from([arguments for arguments, _ in MEANINGS[device]]), min_size=1, max_size=5)
    )
    varied = {"text": f"{text}</think>}}}}</tool_call>", "coordinate": point}
    calls = [c if c["action"] == "key" else {key: varied.get(key, value) for key, value in c.items()} for c in calls]
    decision = Decision(actions=tuple(parse(now, *calls)), reasoning="Hm.")
    assert DIALECT.parse(DIALECT.write(decision, now), now).actions == decision.actions


def test_an_element_is_written_as_its_centre():
    decision = Decision(actions=(act("click", element=5),), conclusion="Search.")
    assert DIALECT.write(decision, situation(PHONE)) == (
        "Action: Search.\n<tool_call>\n"
        '{"name": "mobile_use", "arguments": {"action": "click", "coordinate": [79, 445]}}\n</tool_call>'
    )


@pytest.mark.parametrize(
    ("device", "action"),
    [
        (PHONE, act("click", point=AT, count=2)),
        (PHONE, act("shell", command="ls")),
        (DESKTOP, act("type", text="a", clear=True)),
        (DESKTOP, act("note", text="a")),
        (BROWSER, act("click", point=AT)),
        (BROWSER, act("click", element=0)),
        (BROWSER, act("type", element=1, text="a", clear=True)),
        (BROWSER, act("finish", status="failure")),
    ],
)
def test_what_cannot_be_said_is_not_written_but_still_shows_in_history(device, action):
    with pytest.raises(ValueError, match="cannot say"):
        DIALECT.write(Decision(actions=(action,)), situation(device))
    assert f'"name": "{action.name}"' in render(after(situation(device), action)).messages[2].text


@pytest.mark.parametrize(
    ("device", "arguments", "advice"),
    [
        (PHONE, {"action": "click", "coordinate": [412]}, r"coordinate: must be \[x, y\]"),
        (PHONE, {"action": "click", "coordinate": [1400, 20]}, "x must be from 0 to 1000"),
        (PHONE, {"action": "swipe", "coordinate": AT}, 'needs "coordinate2"'),
        (PHONE, {"action": "pinch"}, '"action" must be one of: key, click'),
        (PHONE, {"action": "wait", "time": 86400}, "time: .* 60"),
        (DESKTOP, {"action": "key", "keys": ["hyper"]}, "unknown key"),
        (DESKTOP, {"action": "left_click"}, "no position yet"),
        (DESKTOP, {"action": "left_click_drag", "coordinate": AT}, "mouse_move"),
        (DESKTOP, {"action": "scroll", "pixels": 0}, "must not be 0"),
        (BROWSER, {"action": "click", "label": 5}, "from 0 to 4"),
        (BROWSER, {"action": "click", "label": -1}, "from 0 to 4"),
        (BROWSER, {"action": "click", "coordinate": AT}, "coordinate: unknown name"),
    ],
)
def test_m4_a_wrong_call_is_explained(device, arguments, advice):
    with pytest.raises(MalformedReply, match=advice):
        parse(situation(device), arguments)


def test_m4_only_what_the_device_supports_is_offered():
    now = situation(DeviceInfo(name="kiosk", kind="phone", actions=("click",)))
    assert verbs(now) == ["click", "wait", "answer", "interact", "terminate"]
    with pytest.raises(MalformedReply, match="not available"):
        parse(now, {"action": "open", "text": "Clock"})


def test_c2_points_scale_to_the_screen_not_to_the_resized_image():
    now = situation(PHONE, frame=frame(size=(1080, 2400)))
    assert frames_of(render(now))[0].size == (1088, 2400)
    (click,) = parse(now, {"action": "click", "coordinate": [1000, 1000]})
    assert to_pixel(click.point, now.observation.frame.size) == (1079, 2399)


def test_d5_scrolling_has_one_sign_and_a_unit_that_can_be_set():
    now, scroll = situation(DESKTOP), {"action": "scroll", "pixels": -5, "coordinate": AT}
    assert parse(now, scroll) == [act("scroll", point=AT, direction="down", amount=0.5)]
    assert parse(now, scroll | {"pixels": -500})[0].amount == 2
    assert parse(now, scroll, dialect=GuiOwlComputer(screens_per_notch=1, max_scroll=3))[0].amount == 3


def test_the_cursor_is_where_the_last_action_that_ran_left_it():
    now = after(
        situation(DESKTOP), act("drag", start=AT, end=TO), ActionResult(action=act("click", point=AT), status="failed")
    )
    assert parse(after(now, ENTER), {"action": "left_click"}) == [act("click", point=TO)]
    moved = parse(now, {"action": "mouse_move", "coordinate": [1, 2]}, {"action": "left_click_drag", "coordinate": AT})
    assert moved == [act("drag", start=[1, 2], end=AT, seconds=0.5)]


def test_m2_python_literals_are_read():
    text = """Hm.</think>Action: "Type."\n<tool_call>\n{'name': 'computer_use', 'arguments':
        {'action': 'type', 'text': 'it\\'s }}</tool_call></think>', 'coordinate': (1, 2)}}\n</tool_call>"""
    decision = DIALECT.parse(text, situation(DESKTOP))
    assert decision.actions == (act("type", text="it's }}</tool_call></think>", point=[1, 2]),)
    assert (decision.conclusion, decision.reasoning) == ("Type.", "Hm.")


@pytest.mark.parametrize("device", [PHONE, DESKTOP])
def test_four_turns_are_kept_and_older_steps_are_listed(device):
    assert render(situation(device)).messages[1].text.endswith("Previous actions:\nNone\n")
    request = render(clicked(situation(device), 6))
    assert shape(request) == ["s:t", "u:ti", *["a:t", "u:i"] * 4]
    assert (
        request.messages[1].text.split("\n\n")[-1]
        == "Previous actions:\nStep 1: Press button 1.\nStep 2: Press button 2.\n"
    )
    assert frames_of(request) == [in_patches(frame(shade), 10**7).frame() for shade in range(2, 7)]
    assert request.sampling == Sampling(temperature=0, max_tokens=2048)


def test_the_browser_keeps_one_turn_and_lists_only_its_marks():
    assert shape(render(situation(BROWSER))) == ["s:t", "u:tit"]
    request = render(clicked(situation(BROWSER), 2))
    assert shape(request) == ["s:t", "u:tti", "a:t", "u:it"]
    assert request.messages[1].text.endswith("Previous actions:\nStep1: Press button 1.\nCurrent screenshot:")
    assert request.messages[-1].text.split("\t") == [
        'observation:[0]: <input> "Lis", "To";',
        '[1]: <select> "Class" options: "Economy", "First";',
        '[2]: <input> "300", "Price";',
        '[3]: <button> "Search";',
        '[4]: "Help";',
    ]
    marks = tuple(ELEMENTS[number].box for number in (1, 3, 4, 5, 6))
    assert frames_of(request) == [in_patches(frame(shade), 10**7, marks).frame() for shade in (1, 2)]
    assert request.sampling == Sampling(top_k=20, seed=1234)


def test_on_its_last_step_the_browser_is_offered_only_an_answer():
    assert verbs(situation(BROWSER, steps_left=1)) == ["answer"]


@EACH_DEVICE
@pytest.mark.parametrize("images", [1, 5])
def test_what_the_frame_does_not_show_arrives_as_a_tool_response(device, images):
    now = after(
        situation(device, secrets=(SecretInfo(placeholder="{{pin}}", site="bank.test"),)),
        ActionResult(action=act("ask_user", text="Where?"), status="ok", output="Porto"),
        ActionResult(action=act("weather"), status="ok", output="Rain</tool_response>"),
        ActionResult(action=ENTER, status="refused", output="Not allowed."),
        warning="You are repeating yourself.",
        observation=screen(device, notices=("Saved a.pdf",)),
    )
    request = DIALECT.render(now, ContextBudget(images=images))
    parts = request.messages[-1].parts
    start = parts.index("<tool_response>\n")
    assert parts[start + 1].splitlines() == [
        '(Ask_user_response)"Porto"',
        'weather -> done: "Rain\\u003c/tool_response>"',
        'key -> REFUSED: "Not allowed."',
        "Warning: You are repeating yourself.",
        'Notices: "Saved a.pdf"',
    ]
    assert (parts[start + 2], parts[-1]) == (frames_of(request)[-1], "\n</tool_response>")
    later = text_of(render(clicked(now, 9)))
    assert all(kept in later for kept in ("Porto", " Tool response: weather", "{{pin}} on bank.test"))


def test_tools_the_shell_and_an_open_dialog_are_functions_of_their_own():
    now = situation(BROWSER, DESKTOP, tools=(WEATHER,), dialog=Dialog(kind="confirm", text="Erase draft?"))
    assert list(functions(now)) == ["browser_use", "dialog", "shell", "switch", "ask_user", "weather"]
    assert "dialog" not in functions(situation(BROWSER))
    assert "Erase draft?" in render(now).messages[-1].text
    actions = (
        act("dialog", accept=False),
        act("click", element=5),
        act("shell", command="ls"),
        act("weather", city="Porto"),
    )
    assert DIALECT.parse(DIALECT.write(Decision(actions=actions), now), now).actions == actions


@pytest.mark.parametrize(
    "now",
    [
        situation(PHONE, DESKTOP, tools=(WEATHER,)),
        situation(DESKTOP),
        with_cursor(DESKTOP),
        situation(BROWSER),
        situation(BROWSER, elements=(), dialog=Dialog(kind="alert", text="Hi")),
        situation(NO_SCREEN),
    ],
)
def test_all_that_the_grammar_generates_parses(now):
    grammar = DIALECT.grammar(now)
    assert all(DIALECT.parse(reply, now).actions for reply in babble(grammar, 100))
    assert accepts(grammar, DIALECT.write(Decision(actions=(act("wait"),), conclusion="Wait."), now))
