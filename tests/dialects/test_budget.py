import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialects.dialect_samples import (
    BROWSER,
    DESKTOP,
    PHONE,
    act,
    after,
    clicked,
    cost_of,
    frame,
    frames_of,
    screen,
    situation,
    text_of,
)
from handeye.core.errors import ContextOverflow
from handeye.core.geometry import Box
from handeye.core.messages import ContextBudget
from handeye.core.observation import Element
from handeye.core.trajectory import ActionResult
from handeye.dialects.budget import text_tokens
from handeye.dialects.gui_owl import GuiOwl
from handeye.dialects.handeye import Handeye

DIALECTS = [(Handeye(), DESKTOP), (GuiOwl(), PHONE), (GuiOwl(), BROWSER)]
IDS = ["handeye", "gui-owl-mobile", "gui-owl-browser"]


def crowd(count):
    return tuple(
        Element(role="link" if number % 2 else "text", label=f"第{number}行 of the table", box=Box(0, 0, 9, 9))
        for number in range(count)
    )


# The counts are those of SmolVLM-256M's tokenizer, whose small vocabulary makes it a demanding case.
@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Find the cheapest direct flight to Lisbon, and book it for two people.", 15),
        ('[12] button "Pay now" disabled (412, 287)', 20),
        ("请打开设置，把屏幕亮度调到最低，然后预订明天的机票。", 46),
        ("設定を開いて、画面の明るさを下げてください。", 35),
        ("설정을 열고 화면 밝기를 낮추세요", 41),
        ("Откройте настройки и уменьшите яркость", 30),
        ("1 22 333 4 55 6.7 8,9", 21),
        ("aGFuZGV5ZSBydW5zIEdVSSBhZ2VudHM9Zm9vYmFy", 35),
        ("🙂🫖🧭🛫", 11),
    ],
)
def test_the_estimate_errs_high(text, tokens):
    assert tokens <= text_tokens(text) <= 2.5 * tokens


@pytest.mark.parametrize(("dialect", "device"), DIALECTS, ids=IDS)
def test_v1_a_long_run_stays_within_every_budget(dialect, device):
    now = after(situation(device), act("note", text="The code is 7Q."))
    for steps in (299, 700):
        now = clicked(now, steps)
        for tokens, images in ((32_768, 5), (8192, 3), (4096, 1)):
            request = dialect.render(now, ContextBudget(tokens=tokens, images=images))
            assert cost_of(request) <= tokens
            assert 1 <= len(frames_of(request)) <= images
            assert request.sampling.max_tokens >= 512
            for kept in (now.task.instruction, "The code is 7Q.", f"Press button {len(now.steps) - 5}."):
                assert kept in text_of(request)


def test_300_conclusions_fit_the_default_budget():
    text = text_of(Handeye().render(clicked(situation(), 300), ContextBudget()))
    assert all(f"Press button {number}." in text for number in range(1, 301))


def test_late_in_a_long_run_requests_still_extend_each_other():
    now = clicked(situation(), 1001)
    earlier, later = (Handeye().render(moment, ContextBudget()).messages for moment in (now, clicked(now, 3)))
    assert later[: len(earlier)] == earlier


def test_v1_old_frames_go_first_then_conclusions_then_outputs():
    output = "Lorem ipsum dolor sit amet. " * 280
    now = after(
        clicked(situation(DESKTOP), 39), ActionResult(action=act("shell", command="ls"), status="ok", output=output)
    )
    stages = []
    for tokens in range(14_000, 3000, -100):
        request = Handeye().render(now, ContextBudget(tokens=tokens))
        text = text_of(request)
        stages.append((len(frames_of(request)) > 1, "Press button 1." in text, output in text))
    assert list(dict.fromkeys(stages)) == [
        (True, True, True),
        (False, True, True),
        (False, False, True),
        (False, False, False),
    ]


def test_a_list_that_is_cut_keeps_its_numbers_and_prefers_what_can_be_used():
    text = text_of(Handeye().render(clicked(situation(elements=crowd(5000)), 0), ContextBudget()))
    assert '[301] link "第301行 of the table"' in text
    assert "] text" not in text
    assert "more are not listed" in text


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    case=st.sampled_from(DIALECTS),
    budget=st.builds(ContextBudget, tokens=st.integers(4096, 20_000), images=st.integers(1, 6)),
    outputs=st.lists(st.integers(0, 8000), max_size=7),
    note=st.integers(1, 3000),
    elements=st.integers(0, 300),
    size=st.sampled_from([(160, 210), (1280, 720), (1080, 2400)]),
)
def test_v1_any_history_fits(case, budget, outputs, note, elements, size):
    dialect, device = case
    shown = screen(device, elements=crowd(elements), frame=frame(size=size))
    now = situation(device, elements=shown.elements)
    for length in outputs:
        result = ActionResult(action=act("weather"), status="ok", output="雨" * length)
        now = after(now, result, result, act("note", text="N" * note), observation=shown)
    request = dialect.render(now, budget)
    assert cost_of(request) <= budget.tokens
    assert request.messages[-1].frames
    assert len(frames_of(request)) <= budget.images


@pytest.mark.parametrize(("dialect", "device"), DIALECTS, ids=IDS)
def test_v1_when_nothing_fits_the_setting_is_named(dialect, device):
    with pytest.raises(ContextOverflow, match="--max-model-len"):
        dialect.render(situation(device, task="茶" * 5000), ContextBudget(tokens=8192))
