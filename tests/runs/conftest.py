import io
import shutil

import pytest
from PIL import Image, ImageDraw
from playwright.async_api import async_playwright

from handeye.core.frames import Frame
from handeye.core.messages import Message, ModelCall, Reply, Request, Usage
from handeye.core.observation import Observation
from handeye.core.trajectory import ActionResult, Decision, Step, Task
from handeye.runs.events import Called, Decided, Intended, Observed, Resulted, Stepped
from handeye.runs.reader import load_run
from handeye.runs.report import write_report
from handeye.runs.writer import RunWriter


class Recorder(RunWriter):
    """Writes whole steps, in the order of events that a live run has."""

    def step(self, *actions, seen=None, calls=(), warning="", **decided):
        results = [a if isinstance(a, ActionResult) else ActionResult(action=a, status="ok") for a in actions]
        step = Step(
            observation=seen or Observation(device="none"),
            calls=calls,
            decision=Decision(actions=[result.action for result in results], **decided),
            results=results,
            warning=warning,
            seconds=0.25,
        )
        self.append(Observed(observation=step.observation))
        for call in calls:
            self.append(Called(call=call))
        self.append(Decided(decision=step.decision))
        for result in results:
            self.append(Intended(target=result.target, ruling=result.ruling))
            self.append(Resulted(result=result))
        self.append(Stepped(seconds=step.seconds, warning=warning))
        return step


@pytest.fixture
def start_run(tmp_path):
    def start(instruction="Book a flight", settings=None, **task):
        return Recorder(tmp_path / "runs", Task(instruction=instruction, **task), settings or {})

    return start


@pytest.fixture
def run(start_run):
    return start_run()


@pytest.fixture
def make_frame():
    def make(size=(320, 200), colour="white", green=None):
        image = Image.new("RGB", size, colour)
        if green:
            ImageDraw.Draw(image).rectangle((green.left, green.top, green.right - 1, green.bottom - 1), "#00ff00")
        buffer = io.BytesIO()
        image.save(buffer, "PNG")
        return Frame.from_bytes(buffer.getvalue())

    return make


@pytest.fixture
def make_call():
    def make(*contents, error="", **reply):
        messages = [Message(role="user", parts=(content,)) for content in contents]
        reply = Reply(**{"text": "Action: Go on.", "usage": Usage(input_tokens=1000, output_tokens=20), **reply})
        return ModelCall(request=Request(messages=messages), reply=reply, seconds=1.5, error=error)

    return make


@pytest.fixture(scope="session")
async def report_browser():
    program = next(filter(None, map(shutil.which, ("chromium-headless-shell", "chromium", "google-chrome"))), None)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])
        yield browser
        await browser.close()


@pytest.fixture
async def open_report(report_browser):
    """Opens a run's report. The page's `problems` lists its errors, dialogs and requests for anything but itself."""
    pages = []

    async def open_(run, width=1280, **options):
        url = write_report(load_run(run.path)).as_uri()
        page = await report_browser.new_page(viewport={"width": width, "height": 800}, **options)
        pages.append(page)
        page.set_default_timeout(10_000)
        page.problems = []
        page.on("console", lambda message: page.problems.append(message.text))
        page.on("pageerror", lambda error: page.problems.append(error))
        page.on("dialog", lambda dialog: page.problems.append(dialog))
        page.on("request", lambda request: request.url == url or page.problems.append(request.url))
        await page.goto(url)
        return page

    yield open_
    for page in pages:
        await page.close()
