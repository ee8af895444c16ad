import base64
import random
import stat
import tracemalloc
from typing import get_args

import pytest
from PIL import Image

from handeye.core.actions import Wait
from handeye.core.errors import SetupError
from handeye.core.frames import Frame
from handeye.core.observation import Observation
from handeye.core.trajectory import Outcome, Risk
from handeye.runs.events import Observed
from handeye.runs.reader import load_run
from handeye.runs.report import words, write_report


def html_of(run):
    return write_report(load_run(run.path)).read_text(encoding="utf-8")


def test_the_report_is_private_and_goes_where_it_is_asked_to(run, tmp_path):
    assert write_report(load_run(run.path)) == run.path / "report.html"
    path = write_report(load_run(run.path), tmp_path / "new" / "mine.html")
    assert list(path.parent.iterdir()) == [path]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_report_that_fails_midway_leaves_the_old_one(run, make_frame):
    frame = make_frame()
    run.step(Wait(), seen=Observation(device="browser", frame=frame))
    before, files = html_of(run), set(run.path.iterdir())
    image = run.path / "images" / frame.filename
    image.unlink()
    image.mkdir()
    with pytest.raises(SetupError, match="Cannot write the report"):
        html_of(run)
    assert (run.path / "report.html").read_text(encoding="utf-8") == before
    assert set(run.path.iterdir()) == files


def test_a_run_whose_images_were_deleted_still_has_a_report(run, make_frame):
    frame = make_frame()
    run.step(Wait(), seen=Observation(device="browser", frame=frame), conclusion="Hold on.")
    (run.path / "images" / frame.filename).unlink()
    html = html_of(run)
    assert "Hold on." in html
    assert "This image is missing" in html


def test_each_image_is_embedded_once(run, make_frame, make_call):
    shown, sent = make_frame(), make_frame((32, 20))
    seen = Observation(device="browser", frame=shown)
    for _ in range(3):
        run.step(Wait(), seen=seen, calls=[make_call(shown, sent)])
    run.append(Observed(observation=seen))
    html = html_of(run)
    assert [html.count(base64.b64encode(frame.read()).decode()) for frame in (shown, sent)] == [1, 1]


def test_history_is_shown_once_though_every_request_repeats_it(run, make_call):
    for number in range(40):
        summary = "\n".join(f"conclusion-{old}." for old in range(number))
        window = [f"screen-{recent}." for recent in range(max(0, number - 4), number + 1)]
        run.step(Wait(), calls=[make_call("RULES", summary, *window)])
    html = html_of(run)
    assert html.count("RULES") == 1
    assert {html.count(f"screen-{number}.") for number in range(40)} == {1}
    assert {html.count(f"conclusion-{number}.") for number in range(12, 39)} == {1}


def test_a_long_run_is_streamed(run):
    noise = Frame.from_image(Image.frombytes("L", (320, 200), random.Random(0).randbytes(64_000))).read()
    for number in range(300):
        run.step(Wait(), seen=Observation(device="browser", frame=Frame.from_bytes(noise + b"%d" % number)))
    loaded = load_run(run.path)
    write_report(loaded)  # compiles the templates
    tracemalloc.start()
    path = write_report(loaded)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert path.stat().st_size > 300 * len(noise)
    assert peak < path.stat().st_size / 10


def test_every_outcome_and_risk_has_words():
    assert set(words.OUTCOMES) == set(get_args(Outcome))
    assert set(words.RISKS) == set(get_args(Risk))


@pytest.mark.parametrize(
    ("seconds", "text"), [(0.07, "70 ms"), (0.9999, "1.0 s"), (59.99, "1 min 0 s"), (3725, "1 h 2 min")]
)
def test_durations_roll_over(seconds, text):
    assert words.duration(seconds) == text
