import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialects.dialect_samples import BROWSER, DESKTOP, PHONE, WEATHER, act, call, situation
from handeye.core.errors import MalformedReply
from handeye.core.trajectory import Decision
from handeye.dialects.gui_owl import GuiOwl
from handeye.dialects.handeye import Handeye

NOW = situation(BROWSER, DESKTOP, tools=(WEATHER,))
CLICK = call("click", element=5)
BARE = '{"name": "click", "arguments": {"element": 5}}'
CASES = [(Handeye(), NOW), *((GuiOwl(), situation(device, tools=(WEATHER,))) for device in (BROWSER, DESKTOP, PHONE))]


def parse(text):
    return Handeye().parse(text, NOW)


def complaint(text):
    with pytest.raises(MalformedReply) as caught:
        parse(text)
    return str(caught.value)


def test_a_reply_is_taken_apart():
    said = f'The form is ready.\nAction: "Search."\n{CLICK}\n{call("weather", city="Porto")}'
    assert parse(f"<think>\nHm.\n</think>\n\n{said}\n") == Decision(
        actions=(act("click", element=5), act("weather", city="Porto")),
        conclusion="Search.",
        reasoning="Hm.\nThe form is ready.",
        reply=said,
    )


@pytest.mark.parametrize("text", ["", " \n", "I have finished the task.", "Action: Click Search."])
def test_m1_a_reply_without_a_call_runs_nothing(text):
    assert "no call" in complaint(text)


def test_m1_a_batch_that_is_cut_off_runs_nothing():
    second = call("type", text="Lisbon")
    for length in range(len("<tool_call>"), second.index("</tool_call>")):
        assert "<tool_call>" in complaint(f"Action: Go.\n{CLICK}\n{second[:length]}")


@pytest.mark.parametrize(
    "text",
    [
        f"Action: Go.\n```xml\n{CLICK}\n```",
        f"Action: Go.\n<tool_call>\n```json\n{BARE}\n```\n</tool_call>",
        f"Action: Go.\n```json\n{BARE}\n```",
        f"Action: Go. {CLICK}",
        f"**Action:** Go.\r\n<tool_call>\r\n{BARE}\r\n</tool_call>",
        f"Action: Go.\n<tool_call>{BARE}",
        f"I will use a <tool_call> block.\nAction: Go.\n{CLICK}",
        'Action: Go.\n<tool_call>{"name": "click", "arguments": "{\\"element\\": 5}"}</tool_call>',
    ],
)
def test_m2_a_call_is_found_however_it_is_wrapped(text):
    decision = parse(text)
    assert (decision.actions, decision.conclusion) == ((act("click", element=5),), "Go.")


@pytest.mark.parametrize("thinking", ["", "<think>Hm.</think>", "Hm.</think>\n"])
@pytest.mark.parametrize("typed", ["}}</tool_call>", CLICK, "</think>", "<think>", "a\nAction: b", "```", "茶 🙂\\"])
def test_m2_typed_text_arrives_unchanged(thinking, typed):
    decision = parse(f"{thinking}Action: Type.\n{call('type', text=typed)}")
    assert (decision.actions, decision.conclusion) == ((act("type", text=typed),), "Type.")


def test_m2_tags_named_in_the_action_line_are_only_words():
    assert parse(f"Action: Type <think> and <tool_call>.\n{CLICK}").conclusion == "Type <think> and <tool_call>."


def test_native_calls_need_no_action_line():
    assert parse(CLICK + call("key", keys=["enter"])).conclusion.startswith("click element 5")


@pytest.mark.parametrize("opening", ["<think>", ""])
@pytest.mark.parametrize("draft", [call("click", element=1), '<tool_call>{"name": "cli', "Action: Quit."])
def test_m3_only_what_follows_the_thinking_is_acted_on(opening, draft):
    decision = parse(f"{opening}Perhaps\n{draft} but no.</think>Action: Go.\n{CLICK}")
    assert decision.actions == (act("click", element=5),)
    assert (decision.conclusion, decision.reply) == ("Go.", f"Action: Go.\n{CLICK}")
    assert decision.reasoning == f"Perhaps\n{draft} but no."


def test_m3_a_call_inside_the_thinking_is_no_action():
    assert "never closed" in complaint(f"<think>Perhaps\nAction: Go.\n{CLICK}")
    assert "no call" in complaint(f"Perhaps {CLICK}</think>Done.")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (call("click", point=[412]), "point.1"),
        (call("click", point=[float("nan"), 5]), "finite"),
        (call("click"), "needs a target"),
        (call("click", point=[1, 2], element=1), "not both"),
        (call("click", element=7), "from 0 to 6"),
        (call("drag", start=1, end=99), "no element 99"),
        (call("wait", seconds=86400), "less than or equal to 60"),
        (call("pinch"), "must be one of: click, "),
        (call("switch", device="tv"), "browser, desktop"),
        (CLICK + call("type", txt="a"), "Call 2: Wrong arguments for type"),
        (CLICK * 21, "at most 20"),
        (f"{CLICK}<tool_call>click(1)</tool_call>", "followed by one call"),
        (f"<tool_call>{BARE}\n{BARE}</tool_call>", "exactly one object"),
        ('<tool_call>{"name": "click", "element": 1}</tool_call>', 'inside "arguments"'),
        ('<tool_call>{"name": "click", "arguments": [1]}</tool_call>', "must be an object"),
        ('<tool_call>{"name": "click" "arguments": {}}</tool_call>', 'after `{"name": "click" `'),
    ],
)
def test_m4_a_wrong_call_is_explained(text, advice):
    assert advice in complaint(text)


def test_m4_only_what_is_offered_is_accepted():
    for text in (call("shell", command="ls"), call("weather", city="Porto"), call("switch", device="browser")):
        with pytest.raises(MalformedReply, match="not available"):
            Handeye().parse(text, situation(BROWSER))


def test_c2_the_last_point_is_taken_and_one_beyond_is_refused():
    assert parse(call("click", point=[1000, 1000])).actions[0].point == (1000, 1000)
    assert "less than or equal to 1000" in complaint(call("click", point=[1400, 20]))


def test_d4_key_names_are_cleaned_or_refused():
    assert parse(call("key", keys="Ctrl+ArrowLeft")).actions[0].keys == ("ctrl", "left")
    assert "unknown key" in complaint(call("key", keys=["hyper"]))


def weather(value):
    return f'<tool_call>{{"name": "weather", "arguments": {{"city": {value}}}}}</tool_call>'


UNREADABLE = {
    "deep": weather("[" * 100_000 + "]" * 100_000),
    "too deep to store": weather("[" * 300 + "]" * 300),
    "huge integer": weather("9" * 5000),
    "large integer": weather("9" * 400),
    "infinite": weather("1e999"),
    "escaped surrogate": weather('"\\ud800"'),
    "surrogate key": weather('{"\\udc00": 1}'),
    "raw surrogate": "Action: \ud800\n" + weather(1),
    "set": weather("{1, 2}"),
    "bytes": weather("b'a'"),
    "signs": weather("-" * 50_000 + "1"),
    "sums": weather("1 + " * 50_000 + "1"),
    "long name": call("x" * 500_000),
    **{
        f"many {piece!r}": piece * (1_000_000 // len(piece))
        for piece in ("<tool_call>", "<tool_call>{", '<tool_call>{"', "<tool_call>{'", "</think>", "```", " ", "*\n")
    },
    "long action line": "Action: " + "<tool_call> " * 90_000,
    "open strings": "<tool_call>{'" * 150 + "\\a" * 500_000,
}


@pytest.mark.parametrize("case", UNREADABLE)
@pytest.mark.parametrize(("dialect", "now"), CASES[:2], ids=["json", "literals"])
def test_what_could_not_be_stored_is_refused_quickly_and_briefly(dialect, now, case):
    started = time.process_time()
    with pytest.raises(MalformedReply) as caught:
        dialect.parse(UNREADABLE[case], now)
    assert time.process_time() - started < 2
    assert len(str(caught.value).encode()) < 1500


def test_p1_an_expression_is_never_evaluated(tmp_path):
    for dialect, now in CASES:
        with pytest.raises(MalformedReply):
            dialect.parse(weather(f"open({str(tmp_path / 'made')!r}, 'w').name"), now)
    assert not list(tmp_path.iterdir())


def assert_parses_or_complains(text):
    for dialect, now in CASES:
        try:
            decision = dialect.parse(text, now)
        except MalformedReply as error:
            assert str(error).encode()
        else:
            assert Decision.model_validate_json(decision.model_dump_json()) == decision


PIECES = ["<tool_call>", "</tool_call>", "<think>", "</think>", "Action:", "```", BARE, CLICK, *"{}[]\"'\\,:\n"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join))
def test_random_text_never_crashes(text):
    assert_parses_or_complains(text)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-5, 1200) | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4),
    max_leaves=4,
)
NAMES = ["click", "type", "key", "drag", "scroll", "finish", "mobile_use", "computer_use", "browser_use"]
VERBS = ["click", "type", "key", "swipe", "scroll", "drag", "long_press", "open", "select", "interact", "answer"]
KEYS = ["point", "element", "text", "keys", "start", "coordinate", "coordinate2", "label", "pixels", "time", "answer"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(NAMES), st.sampled_from(VERBS), st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=2))
def test_random_arguments_never_crash(name, verb, arguments):
    arguments = {"action": verb, **arguments} if name.endswith("_use") else arguments
    assert_parses_or_complains(f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>")
