import itertools
from unittest import mock

import pytest
from PIL import Image, ImageDraw

from handeye import Agent, Scripted
from handeye.agent.repetition import STOP_AT, WARN_AT, Repetition
from handeye.core.actions import Click
from handeye.core.frames import Frame
from handeye.core.geometry import Box
from handeye.core.observation import Element, Observation
from handeye.core.trajectory import Decision, Step
from playing import FINISH, call, says, text_of

CLOCK = """<p id=clock></p><script>
  setInterval(() => (clock.textContent = new Date().toISOString().slice(11, 23)), 40)</script>"""
CLICK = says(call("click", element=0))


@pytest.fixture
def play(browse, tmp_path):
    async def play(html, replies):
        model = Scripted([*replies, FINISH])
        return await Agent(model, runs_dir=tmp_path).run("Do it.", await browse(html)), model

    return play


async def test_m5_a_cycle_under_a_clock_and_a_caret_is_warned_about_then_stopped(play):
    cycle = [CLICK, says(call("type", element=1, text="Ada", clear=True))]
    run, model = await play("<button>Go</button><input aria-label=Name>" + CLOCK, cycle * 10)
    assert run.outcome == "stuck"
    warned = next(number for number, step in enumerate(run.steps) if step.warning)
    assert warned < len(run.steps) - 2
    assert run.steps[warned].warning in text_of(model.requests[warned + 1])


@pytest.mark.parametrize(
    ("html", "reply"),
    [
        ("".join(f"<p>Row {row}</p>" for row in range(400)), says(call("scroll", direction="down"))),
        ("<button onclick='count.textContent++'>More</button><p id=count>0</p>", CLICK),
        ("<button onclick='count.value++'>More</button><input id=count value=0>", CLICK),
        ("<button onclick='time.textContent = `09:${++n}`'>Later</button><p id=time>09:10<script>n=10</script>", CLICK),
        ("<p>Working", says(call("wait", seconds=0))),
    ],
    ids=["scrolling", "counter", "field", "time picker", "waiting"],
)
async def test_m5_what_advances_is_no_loop(play, html, reply):
    run, _ = await play(html, [reply] * 7)
    assert run.outcome == "done"
    assert not any(step.warning for step in run.steps)


async def test_m5_scrolling_at_the_end_is_a_loop(play):
    run, _ = await play("<p>Short", [says(call("scroll", direction="down"))] * 7)
    assert (run.outcome, len(run.steps)) == ("stuck", 5)


async def test_m5_a_last_try_that_works_is_not_stopped(play):
    run, _ = await play(
        "<button onclick=\"if (++n == 5) this.after('Open')\">Go</button><script>n = 0</script>", [CLICK] * 5
    )
    assert run.outcome == "done"


async def most_rounds(screens, later=None):
    """`later` is the screen after a while in which nothing is done; by default, the same."""

    async def look_again():
        return later or seen

    repetition, decision, rounds = Repetition(look_again), Decision(actions=(Click(point=(100, 100)),)), []
    for seen in screens:
        rounds.append(await repetition.rounds(Step(observation=seen, decision=decision), seen))
    return max(rounds)


def showing(times):
    places = enumerate(times.split("+"))
    texts = (Element(role="text", label=text, box=Box(900, 30 * row, 990, 30 * row + 20)) for row, text in places)
    return Observation(device="any", elements=tuple(texts))


@pytest.fixture
def pace(monkeypatch):
    """Sets the seconds that the steps take in turn, and gives the pauses that were made."""

    def pace(*seconds):
        times = itertools.accumulate(itertools.cycle(seconds), initial=0)
        monkeypatch.setattr("handeye.agent.repetition.monotonic", times.__next__)
        monkeypatch.setattr("handeye.agent.repetition.sleep", pause := mock.AsyncMock())
        return pause

    return pace


@pytest.mark.parametrize(
    ("shown", "step_seconds", "is_set"),
    [
        ("09:45|09:50|09:55|09:00|09:05|09:10", 5, True),
        ("10:30|11:30|12:30|1:30|2:30|3:30", 5, True),
        ("0:05:58|0:05:59|0:06:00|0:06:01|0:06:02", 3, True),
        ("25 s|20 s|15 s|10 s|5 s", 2, True),
        ("09:41|09:41|09:42|09:42|09:42", 5, False),
        ("06:10|07:45|09:05|11:30|12:20", 4, True),
        ("No results (0.42 s)|No results (0.37 s)|No results (0.51 s)|No results (0.4 s)|No results (0.6 s)", 4, False),
        ("0.5 s|1.0 s|1.5 s|2.0 s|2.5 s", 1, True),
        ("0:02.10|0:05.13|0:08.09|0:11.20|0:14.18", 3, False),
        ("9:05:54|9:05:57|9:06:00|9:06:03|9:06:06", 3.1, False),
        ("25 s|20 s|15 s|10 s|5 s", 5, False),
    ],
)
async def test_m5_a_time_that_is_being_set_anywhere_on_the_screen_is_no_clock(shown, step_seconds, is_set, pace):
    pace(step_seconds)
    rounds = await most_rounds(map(showing, shown.split("|")))
    assert rounds < WARN_AT if is_set else rounds == STOP_AT


@pytest.mark.parametrize(
    ("shown", "later", "rounds"),
    [
        ("10:05|10:02|09:59|09:56|09:53", "09:58", STOP_AT),
        ("0:00|0:03|0:06|0:09|0:12", "0:07", STOP_AT),
        ("0:00|0:03|0:06|0:09|0:12", "0:06", 2),
        ("0:00+9:10|0:03+9:13|0:06+9:16|0:09+9:19|0:12+9:22", "0:07+9:16", 2),
    ],
    ids=["countdown", "stopwatch", "picker", "picker beside a stopwatch"],
)
async def test_m5_a_timer_under_steady_steps_is_told_from_a_picker_by_one_more_look(shown, later, rounds, pace):
    pause = pace(3)
    assert await most_rounds(map(showing, shown.split("|")), showing(later)) == rounds
    assert pause.call_count == 1


@pytest.mark.parametrize(("label", "count", "rounds"), [("{}", 1, STOP_AT), ("A video, at {}", 1, 1), ("{}", 3, 1)])
async def test_m5_a_large_timer_hides_no_loop_but_a_video_or_a_list_of_times_counts(label, count, rounds, pace):
    def drawn(time):
        ImageDraw.Draw(image := Image.new("RGB", (800, 600), "white")).text((300, 300), time, "black", font_size=150)
        timer = Element(role="text", label=label.format(time), box=Box(300, 300, 750, 480))
        return Observation(device="any", frame=Frame.from_image(image), elements=(timer,) * count)

    pace(4, 3, 6, 5)
    shown = ["09:59", "09:55", "09:52", "09:46", "09:41"]
    assert await most_rounds(map(drawn, shown), drawn("09:51")) == rounds
    assert await most_rounds(map(drawn, ["06:10", "07:45", "09:05", "11:30", "12:20"])) < WARN_AT


@pytest.mark.parametrize(
    ("marks", "place", "is_set"),
    [("23456", (120, 60), True), ("23456", (700, 500), False), ("| | |", (120, 60), False)],
    ids=["counter", "clock", "caret"],
)
async def test_m5_without_elements_a_number_that_changes_beside_the_pointer_is_no_loop(marks, place, is_set):
    def drawn(mark):
        ImageDraw.Draw(image := Image.new("RGB", (800, 600), "white")).text(place, mark, "black", font_size=14)
        return Observation(device="any", frame=Frame.from_image(image))

    assert await most_rounds(map(drawn, marks)) == (1 if is_set else STOP_AT)
