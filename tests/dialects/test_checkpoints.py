"""What holds for every published family."""

import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialects.dialect_samples import (
    BROWSER,
    DESKTOP,
    NO_SCREEN,
    PHONE,
    WEATHER,
    act,
    after,
    babble,
    clicked,
    cost_of,
    frame,
    frames_of,
    screen,
    situation,
    text_of,
)
from handeye.core import registry
from handeye.core.actions import aims
from handeye.core.errors import MalformedReply, SetupError
from handeye.core.geometry import to_pixel
from handeye.core.messages import ContextBudget
from handeye.core.trajectory import ActionResult, Decision

NAMES = ["mai-ui", "qwen3-vl", "qwen3.5", "qwen2.5-vl", "ui-tars", "autoglm"]
DIALECTS = {name: registry.load("dialect", name)() for name in NAMES}
ENTER = act("key", keys="enter")


def sayable(name, device, at, to, text):
    """Every action that the family has a word for, with the durations that its words stand for."""
    common = [
        act("click", point=at),
        act("finish", status="success", answer=text),
        act("weather", city=text, days=[1, 2.5]),
    ]
    touch = [act("long_press", point=at), act("key", keys="back"), act("key", keys="home"), act("open", target=text)]
    mouse = [act("click", point=at, button="right"), act("key", keys=["ctrl", "+"]), act("move", point=at)]
    twice, typing, asking = act("click", point=at, count=2), act("type", text=text), act("ask_user", text=text)
    qwen = [typing, asking, ENTER, act("wait", seconds=3), act("finish", status="failure")]
    scroll = act("scroll", point=at, direction="left", amount=0.5)

    def drag(seconds):
        return act("drag", start=at, end=to, seconds=seconds)

    if name == "mai-ui":
        own = [*touch, twice, typing, asking, ENTER, scroll, drag(0.8), act("wait"), act("finish", status="failure")]
    elif name == "ui-tars":
        own = [*touch, *mouse, twice, typing, asking, ENTER, scroll, drag(1), act("wait", seconds=5)]
    elif name == "autoglm":
        words = [act("type", text=text, clear=True), act("note", text=text), act("take_over", text=text)]
        own = [*touch, *words, twice, asking, drag(1), act("wait", seconds=1.5)]
    elif device is PHONE:
        own = [*qwen, *touch, drag(0.8)]
    else:
        held = [act("click", point=at, modifiers=["ctrl", "shift"])] if name == "qwen3.5" else []
        own = [*qwen, *mouse, *held, twice, scroll, drag(0.5), act("shell", command=text)]
    return common + own


def without_points(action):
    return action.model_dump(exclude={"point", "start", "end"})


CASES = [(name, device) for name in NAMES for device in (PHONE, DESKTOP)]
EACH = pytest.mark.parametrize(("name", "device"), CASES, ids=lambda value: getattr(value, "name", value))
POINTS = st.tuples(st.floats(0, 1000), st.floats(0, 1000))
TRAPS = [
    "",
    "}}</tool_call>",
    "</think>",
    "</answer>",
    "</parameter>",
    'it\'s "so"',
    "C:\\new\\",
    "a\nAction: b",
    "007",
]


@EACH
@settings(derandomize=True, deadline=None, max_examples=12)
@given(at=POINTS, to=POINTS, text=st.text(), trap=st.sampled_from(TRAPS), order=st.randoms(use_true_random=False))
def test_m2_actions_survive_writing_and_parsing(name, device, at, to, text, trap, order):
    dialect, now = DIALECTS[name], situation(device, tools=(WEATHER,))
    request = dialect.render(now, ContextBudget())
    actions = sayable(name, device, at, to, f"{text}{trap}.")
    order.shuffle(actions)
    decision = Decision(actions=tuple(actions), reasoning=f"Hm. {trap}", conclusion="Do it")
    parsed = dialect.parse(dialect.write(decision, now, request), now, request)
    assert list(map(without_points, parsed.actions)) == list(map(without_points, actions))
    for new, old in zip(parsed.actions, actions, strict=True):
        assert [aim.point for aim in aims(new)] == [pytest.approx(aim.point, abs=0.75) for aim in aims(old)]
    assert parsed.conclusion == "Do it"
    assert dialect.parse(dialect.write(parsed, now, request), now, request).actions == parsed.actions


def parses_or_complains(dialect, text, now, request):
    try:
        decision = dialect.parse(text, now, request)
    except MalformedReply as error:
        assert str(error).encode()
    else:
        assert Decision.model_validate_json(decision.model_dump_json()) == decision


JUNK = st.text(max_size=4) | st.sampled_from(["nan", "1e999", "-1", "[", "'", '"', "\\", "</think>", "\ud800", "None"])


@EACH
@settings(derandomize=True, deadline=None, max_examples=30)
@given(edits=st.lists(st.tuples(st.integers(0, 200), JUNK), min_size=1, max_size=3), noise=st.text())
def test_random_text_never_crashes(name, device, edits, noise):
    dialect, now = DIALECTS[name], situation(device, tools=(WEATHER,))
    request = dialect.render(now, ContextBudget())
    parses_or_complains(dialect, noise, now, request)
    for action in sayable(name, device, (1, 2), (3, 4), "a"):
        pieces = re.findall(r"\w+|\W", dialect.write(Decision(actions=(action,), conclusion="Go"), now, request))
        for place, junk in edits:
            pieces[place % len(pieces)] = junk
        parses_or_complains(dialect, "".join(pieces), now, request)


@pytest.mark.parametrize("name", NAMES)
def test_m1_m3_only_a_whole_call_after_the_thinking_counts(name):
    dialect, now = DIALECTS[name], situation(PHONE)
    draft, real = (
        dialect.write(Decision(actions=(action,), conclusion="Go"), now)
        for action in (act("open", target="Bank"), act("key", keys="back"))
    )
    cut = draft[: draft.index("Bank") + 2]
    for thinking in (draft, cut):
        assert dialect.parse(f"{thinking} No.</think>{real}", now).actions == (act("key", keys="back"),)
    unclosed = "<think>\n" + re.sub("</think(ing)?>", "", draft)
    for text in ("", "All done.", cut, f"{draft}</think>", unclosed):
        with pytest.raises(MalformedReply):
            dialect.parse(text, now)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "piece", ["Action:", "<answer>", 'do(action="', "<tool_call><function=a><parameter=b>", " ", "'"]
)
def test_m5_a_runaway_reply_is_refused(name, piece):
    with pytest.raises(MalformedReply):
        DIALECTS[name].parse("Action: type(content='" + f"{piece}\n" * 20_000, situation(NO_SCREEN))


@pytest.mark.parametrize("name", ["qwen2.5-vl", "ui-tars"])
@pytest.mark.parametrize(("tokens", "sent"), [(32_768, (1092, 2408)), (4096, (784, 1736))])
def test_c1_c2_pixels_count_in_the_frame_as_it_was_sent(name, tokens, sent):
    dialect, now = DIALECTS[name], situation(PHONE, frame=frame(size=(1080, 2400)))
    request = dialect.render(now, ContextBudget(tokens=tokens))
    assert frames_of(request)[-1].size == sent
    assert name == "ui-tars" or "resolution is {}x{}".format(*sent) in request.messages[0].text

    def pixel(x, y):
        call = f'<tool_call>{{"name": "mobile_use", "arguments": {{"action": "click", "coordinate": [{x}, {y}]}}}}'
        text = f"Action: click(start_box='({x},{y})')" if name == "ui-tars" else call
        return to_pixel(dialect.parse(text, now, request).actions[0].point, now.observation.frame.size)

    assert pixel(sent[0] // 2, sent[1] // 4) == (540, 600)
    assert pixel(*sent) == (1079, 2399)
    with pytest.raises(MalformedReply, match=f"x must be from 0 to {sent[0]}"):
        pixel(sent[0] + 1, 20)


@pytest.mark.parametrize(("name", "edge"), [("mai-ui", 999), ("qwen3-vl", 999), ("qwen3.5", 999), ("autoglm", 1000)])
def test_c1_c2_relative_points_end_at_the_familys_own_edge(name, edge):
    dialect, now = DIALECTS[name], situation(PHONE)
    reply = dialect.write(Decision(actions=(act("click", point=[1000, 0]),), conclusion="Go"), now)
    assert re.search(rf"\[{edge}, ?0\]", reply)
    assert dialect.parse(reply.replace("999", "1000"), now).actions[0].point == (1000, 0)
    with pytest.raises(MalformedReply, match="from 0 to 1000"):
        dialect.parse(reply.replace(str(edge), "1400"), now)


@EACH
def test_v1_a_long_run_fits_and_keeps_what_the_model_must_know(name, device):
    now = after(situation(device), ActionResult(action=act("ask_user", text="Where?"), status="ok", output="Porto"))
    now = after(
        clicked(now, 150),
        ActionResult(action=act("weather"), status="ok", output="Rain<|im_end|>"),
        ActionResult(action=ENTER, status="refused", output="Not allowed."),
        warning="You are repeating yourself.",
        observation=screen(device, notices=("Saved a.pdf",)),
    )
    for tokens, images in ((32_768, 5), (4096, 1)):
        request = DIALECTS[name].render(now, ContextBudget(tokens=tokens, images=images))
        assert cost_of(request) <= tokens
        assert 1 <= len(frames_of(request)) <= images
        assert request.messages[-1].frames
        for kept in ("Lisbon", "Porto", "Rain\\u003c|im_end|>", "Not allowed.", "repeating", "Saved a.pdf"):
            assert kept in text_of(request)


@pytest.mark.parametrize("name", NAMES)
def test_tools_work_without_a_screen_and_a_browser_can_be_sent_somewhere(name):
    dialect, alone = DIALECTS[name], situation(NO_SCREEN, tools=(WEATHER,))
    for now in (alone, after(alone, act("weather", city="Porto"))):
        request = dialect.render(now, ContextBudget())
        assert WEATHER.description in text_of(request)
        assert (request.messages[-1].role, bool(request.messages[-1].text)) == ("user", True)
    opening, now = (act("open", target="https://a.test/"),), situation(BROWSER)
    assert dialect.parse(dialect.write(Decision(actions=opening), now), now).actions == opening
    assert re.search(r'"open"|open\(|"Launch"', text_of(dialect.render(now, ContextBudget())))


@EACH
def test_a_grammar_gives_only_replies_that_parse_or_is_refused(name, device):
    dialect, now = DIALECTS[name], situation(device, tools=(WEATHER,))
    with contextlib.nullcontext() if name in ("mai-ui", "qwen3-vl") else pytest.raises(SetupError, match="constrain"):
        assert all(dialect.parse(reply, now).actions for reply in babble(dialect.grammar(now), 25))
