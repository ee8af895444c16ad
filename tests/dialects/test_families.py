"""Each family's own ways. The layouts are those that its upstream client builds for the same history."""

from itertools import accumulate

import pytest

from dialects.dialect_samples import DESKTOP, PHONE, WEATHER, act, after, call, clicked, frame, screen, shape, situation
from dialects.dialect_samples import frames_of as frames
from handeye.core import registry
from handeye.core.errors import MalformedReply
from handeye.core.geometry import Size, to_pixel
from handeye.core.messages import ContextBudget
from handeye.core.trajectory import ActionResult, Decision, Step

ROOMY = ContextBudget(tokens=200_000, images=20)
ENTER = act("key", keys="enter")


def dialect(name):
    return registry.load("dialect", name)()


def render(name, now, budget=ROOMY):
    return dialect(name).render(now, budget)


def actions(name, text, now=None):
    return list(dialect(name).parse(text, now or situation(PHONE)).actions)


def replying(name, reply, now):
    """The situation after a step that the model chose with this reply."""
    decision = dialect(name).parse(reply, now)
    later = after(now, *decision.actions)
    step = Step(observation=now.observation, decision=decision, results=later.steps[-1].results)
    return type(now)(now.task, now.offer, (*now.steps, step), later.observation, later.steps_left)


GREEDY = {"temperature": 0, "max_tokens": 2048}
QWEN_DESKTOP = {"temperature": 0, "top_p": 0.9, "max_tokens": 25_000}


@pytest.mark.parametrize(
    ("name", "device", "first", "seventh", "size", "sampling"),
    [
        (
            "mai-ui",
            PHONE,
            "s:t u:t u:i",
            "s:t u:t" + " a:t" * 4 + " u:i a:t" * 2 + " u:i",
            (1280, 704),
            GREEDY | {"top_p": 1, "top_k": -1, "seed": 42},
        ),
        ("qwen3-vl", PHONE, "s:t u:ti", "s:t u:ti", (1280, 704), GREEDY),
        ("qwen3-vl", DESKTOP, "s:t u:it", "s:t u:it" + " a:t u:i" * 4, (1280, 704), QWEN_DESKTOP),
        ("qwen3.5", DESKTOP, "s:t u:it", "s:t u:it" + " a:t u:tit" * 6, (1280, 704), QWEN_DESKTOP),
        ("qwen2.5-vl", PHONE, "s:t u:ti", "s:t u:ti", (1288, 728), GREEDY),
        (
            "qwen2.5-vl",
            DESKTOP,
            "s:t u:tti",
            "s:t u:ttititi",
            (1288, 728),
            GREEDY | {"top_p": 0.9, "top_k": 1, "max_tokens": 1000},
        ),
        (
            "ui-tars",
            DESKTOP,
            "s:t u:t u:i",
            "s:t u:t" + " a:t" * 2 + " u:i a:t" * 4 + " u:i",
            (1288, 728),
            GREEDY | {"max_tokens": 400},
        ),
        (
            "autoglm",
            PHONE,
            "s:t u:it",
            "s:t" + " u:t a:t" * 6 + " u:it",
            (1288, 728),
            {"temperature": 0, "top_p": 0.85, "frequency_penalty": 0.2, "max_tokens": 3000},
        ),
    ],
)
def test_messages_images_and_sampling_are_upstreams(name, device, first, seventh, size, sampling):
    assert shape(render(name, situation(device))) == first.split()
    request = render(name, clicked(situation(device), 6))
    assert shape(request) == seventh.split()
    assert {each.size for each in frames(request)} == {size}
    shades = [round((255 - each.image().getpixel((0, 0))[0]) / 20) for each in frames(request)]
    assert shades == list(range(7 - len(shades), 7))
    assert request.sampling.model_dump(exclude_none=True) == sampling


def answered(now):
    now = after(now, ActionResult(action=act("ask_user", text="Where?"), status="ok", output="Porto"), conclusion="Ask")
    return after(now, ActionResult(action=act("weather"), status="ok", output="Rain"), conclusion='Call "it"')


def test_mai_ui_replays_its_thinking_and_gets_results_as_plain_messages():
    reply = (
        "<thinking>\nIt is lower. Move the list.\n</thinking>\n<tool_call>\n"
        '{"name":"mobile_use","arguments":{"action":"swipe","direction":"up"}}\n</tool_call>'
    )
    now = replying("mai-ui", reply, situation(PHONE))
    assert now.steps[0].decision.actions == (act("scroll", direction="down", amount=0.5),)
    assert now.steps[0].decision.conclusion == "Move the list."
    assert [message.text for message in render("mai-ui", now).messages[1:]] == [now.task.instruction, "", reply, ""]
    told = [message.text for message in render("mai-ui", answered(situation(PHONE))).messages if message.role == "user"]
    assert told[1:] == ["", '"Porto"', "", 'Tool call result: weather -> done: "Rain"', ""]
    assert actions("mai-ui", call("mobile_use", action="terminate", status="fail")) == [act("finish", status="failure")]


def test_qwen3_vl_on_a_phone_has_one_line_of_progress():
    system, user = render("qwen3-vl", answered(situation(PHONE))).messages
    assert "999x999" in system.text
    assert '"enum": ["ask_user", "click", "long_press", "swipe", "type", "system_button", "wait",' in system.text
    assert user.text.endswith(
        ': Step 1: Ask; Ask user response: "Porto"; '
        'Step 2: Call it; Tool call result: <tool_response>weather -> done: "Rain"</tool_response>; \n'
    )
    assert "1000x1000" in render("qwen3-vl", situation(DESKTOP)).messages[0].text
    decision = dialect("qwen3-vl").parse(
        f'Thought: Hm.\nAction: "Go."\n{call("mobile_use", action="wait")}', situation(PHONE)
    )
    assert (decision.reasoning, decision.conclusion) == ("Hm.", "Go.")


def xml(function, **values):
    parameters = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in values.items())
    return f"Action: Go.\n<tool_call>\n<function={function}>\n{parameters}</function>\n</tool_call>"


def test_m2_qwen3_5_values_take_their_type_from_the_schema():
    now = situation(DESKTOP, tools=(WEATHER,))
    for text in ("123", "[1, 2]", "null", "\n two\nlines \n"):
        assert actions("qwen3.5", xml("computer_use", action="type", text=text), now) == [act("type", text=text)]
    assert actions("qwen3.5", xml("weather", city=7, days="[1]"), now) == [act("weather", city="7", days=[1])]
    held = xml("computer_use", action="left_click", coordinate=[999, 0], text="ctrl+shift")
    assert actions("qwen3.5", held, now) == [act("click", point=[1000, 0], modifiers=["ctrl", "shift"])]
    with pytest.raises(MalformedReply, match="No key can be held"):
        actions("qwen3.5", xml("computer_use", action="scroll", pixels=1, text="ctrl"), now)
    with pytest.raises(ValueError, match="cannot say"):
        dialect("qwen3.5").write(Decision(actions=(act("type", text="a\n</parameter></function>"),)), now)


def test_qwen3_5_drops_ten_screenshots_at_a_time():
    moments = list(accumulate([ENTER] * 120, after, initial=situation(DESKTOP)))
    requests = [render("qwen3.5", moments[steps]) for steps in (19, 20, 29, 30, 120)]
    assert [len(frames(request)) for request in requests] == [20, 11, 20, 11, 11]
    assert requests[2].messages[: len(requests[1].messages)] == requests[1].messages
    assert sum(message.role == "assistant" for message in requests[-1].messages) == 100


def test_gui_owl_1_concludes_after_its_call_and_drags_between_two_points():
    drag = call("computer_use", action="drag", coordinate=[0, 0], coordinate2=[644, 364])
    reply = f"<thinking>\nHm.\n</thinking>\n{drag}\n<conclusion>\nMoved it.\n</conclusion>"
    now = replying("qwen2.5-vl", reply, situation(DESKTOP))
    assert to_pixel(now.steps[0].decision.actions[0].end.point, Size(1280, 720)) == (640, 360)
    opening, earlier, _, current, _ = render("qwen2.5-vl", now).messages[1].parts
    assert "Previous actions:\nStep 1: Moved it.\n" in opening
    assert (earlier, current) == ("Screenshot of step 1:\n", "Current screenshot:\n")


@pytest.mark.parametrize(
    "place",
    [
        "start_box='(966,84)'",
        "start_box='<|box_start|>(966,84)<|box_end|>'",
        "point='<point>966 84</point>'",
        'start_box="[960, 80, 972, 88]"',
    ],
)
def test_c1_ui_tars_points_are_read_in_every_form_and_replayed_in_todays_pixels(place):
    shown = frame(size=(1920, 1080))
    now = replying("ui-tars", f"Thought: At the top.\nAction: click({place})", situation(DESKTOP, frame=shown))
    assert to_pixel(now.steps[0].decision.actions[0].point, shown.size) == (960, 83)
    replayed = "Thought: At the top.\nAction: click(start_box='<|box_start|>({},{})<|box_end|>')"
    assert render("ui-tars", now).messages[3].text == replayed.format(966, 84)
    smaller = render("ui-tars", now, ContextBudget(tokens=5000))
    assert frames(smaller)[0].size == (1736, 952)
    assert smaller.messages[3].text == replayed.format(868, 73)


def test_m2_ui_tars_typing_scrolling_and_several_calls():
    assert actions("ui-tars", r"Action: type(content='it's \"C:\\new\"\n')") == [
        act("type", text='it\'s "C:\\new"'),
        ENTER,
    ]
    assert actions("ui-tars", "Action: scroll(direction='down')\n\nhotkey(key='ctrl page down')") == [
        act("scroll", direction="down", amount=0.5),
        act("key", keys=["ctrl", "pagedown"]),
    ]


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("ui-tars", "Action: pinch()", "must be one of"),
        ("ui-tars", "Action: click(start_box='(412)')", r"must be \[x, y\]"),
        ("ui-tars", "Action: click(start_box='(nan,5)')", "finite"),
        ("ui-tars", "Action: type(content=open('a').read())", "cannot be read"),
        ("ui-tars", "Action: wait()\nThought: It has loaded.\nAction: finished()", "more than one answer"),
        ("autoglm", 'do(action="Wait", duration="86400 seconds")', "60"),
        ("autoglm", 'do(action="Tap")', 'needs "element"'),
        ("autoglm", 'do(action="Type", text="f("a"); g("b")")', "something follows"),
    ],
)
def test_m4_a_wrong_call_is_explained(name, text, advice):
    with pytest.raises(MalformedReply, match=advice):
        actions(name, text)


def test_m2_autoglm_text_is_sliced_out_and_replies_get_their_tags_back():
    text = 'Say "hi", f("x") or "y"\n in C:\\new'
    now = replying("autoglm", f'Fill it in.\ndo(action="Type", text="{text}")', situation(PHONE, location="Notes"))
    assert now.steps[0].decision.actions == (act("type", text=text, clear=True),)
    assert [message.text for message in render("autoglm", now).messages[1:]] == [
        f'{now.task.instruction}\n\n{{"current_app": "Notes"}}',
        f'<think>Fill it in.</think><answer>do(action="Type", text="{text}")</answer>',
        '** Screen Info **\n\n{"current_app": ""}',
    ]


def test_autoglm_makes_a_sensitive_tap_only_after_a_yes_to_it():
    tap = 'do(action="Tap", element=[10,20], message="This pays.")'
    (question,) = actions("autoglm", tap)
    assert question.name == "ask_user"

    def once_told(answer, reply):
        result = ActionResult(action=question, status="ok", output=answer)
        return actions("autoglm", reply, after(situation(PHONE), result, observation=screen(PHONE)))[0]

    assert once_told("Yes.", tap) == act("click", point=[10, 20])
    assert once_told("no", tap) == once_told("yes, but not now", tap) == question
    assert once_told("yes", tap.replace("10", "90")).name == "ask_user"
