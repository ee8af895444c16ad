"""`sandbox serve` and `sandbox play`, driven by the real browser device."""

import contextlib
import signal
from urllib.parse import urlsplit

import httpx2
import pytest

from commands import Command
from handeye import Browser, SetupError
from handeye.core.actions import Click, Drag, Key, LongPress, Open, Scroll, Type
from handeye.core.listening import MAX_BODY, listening
from handeye.sandbox.app import APPS
from handeye.sandbox.apps.contacts import Contact
from handeye.sandbox.site.server import application
from handeye.sandbox.site.visit import Site, Visit
from handeye.sandbox.tasks.suite import Selection
from screens import after, click, element, labels, number, point

ENGLISH = Selection(language="en")


@pytest.fixture
async def visit(chromium, tmp_path):
    """Serves a site, and opens it in a browser."""
    async with contextlib.AsyncExitStack() as cleanup:

        async def visit(site, path="/"):
            url = await cleanup.enter_async_context(listening(application(site)))
            browser = Browser(url.replace("/?", f"{path}?"), chromium=chromium)
            cleanup.push_async_callback(browser.close)
            await browser.begin(tmp_path)
            return browser

        yield visit


@pytest.fixture
async def served():
    async with listening(application(Site.ordinary(ENGLISH, 0))) as url:
        yield url


def client(url):
    origin = f"http://{urlsplit(url).netloc}"
    return httpx2.AsyncClient(base_url=origin, headers={"Origin": origin}, trust_env=False)


async def write(browser, label, text, **options):
    return await after(browser, Type(element=number(await browser.observe(), label), text=text, **options))


def starting(seen, text):
    return next(at for at, each in enumerate(seen.elements) if each.is_interactive and text in each.label)


async def test_a_browser_adds_a_contact_on_the_ordinary_site_and_goes_back(visit):
    browser = await visit(Site.ordinary(ENGLISH, 0))
    seen = await click(browser, "Contacts")
    assert urlsplit(seen.location)[2:4] == ("/contacts", "")
    assert (element(seen, "New contact").tag, element(seen, "Search contacts").tag) == ("button", "input")
    assert set(labels(await after(browser, Scroll(direction="down")))) - set(labels(seen))
    await click(browser, "New contact")
    assert "This is required" in labels(await click(browser, "Save"))
    name = '<img src=x onerror="alert(1)"> 你好🙂'
    await write(browser, "Name", name)
    await write(browser, "Phone", "555-0100")
    await after(browser, Click(element=starting(await browser.observe(), "No group")))
    await click(browser, "Work")
    await click(browser, "Save")
    seen = await write(browser, "Search contacts", "555-0100")
    seen = await after(browser, Click(element=starting(seen, name)))
    assert "/contacts/profile?id=" in seen.location
    assert name in labels(seen) and "Work" in " ".join(labels(seen)) and not seen.dialog
    assert element(await after(browser, Key(keys="back")), "Search contacts").value == "555-0100"
    seen = await after(browser, Key(keys="back"))
    assert "Mail" in labels(seen)
    assert urlsplit(seen.location).path == "/"


async def test_the_hard_controls_work_in_a_browser(stage_apps, visit):
    browser = await visit(Site.ordinary(ENGLISH, 0), "/stage")
    seen = await click(browser, "Press", count=2)
    assert "Last: double press" in labels(seen)
    assert "Last: hold" in labels(await after(browser, LongPress(element=number(seen, "Hold"), seconds=1)))
    assert "Last: drop" in labels(await after(browser, Drag(start=point(seen, "Parcel"), end=point(seen, "Shelf"))))
    assert "Last: enter" in labels(await write(browser, "Name", "x\n"))
    await after(browser, Open(target=seen.location.replace("stage", "pad")))
    seen = await write(browser, "Words", "\none</textarea>")
    seen = await after(
        browser, Key(keys="ctrl+s"), Click(point=point(seen, "Volume")), Click(point=point(seen, "14 h"))
    )
    await click(browser, "File")
    assert "one</textarea>" in " ".join(labels(await click(browser, "Show kept")))
    seen = await after(browser, Key(keys="back"))
    assert "Words" in labels(seen)
    assert element(seen, "Words").value.strip() == "one</textarea>"
    assert (element(seen, "Volume").value, "16 h" in " ".join(labels(seen))) == ("50", True)


@pytest.mark.parametrize("device", ["phone", "desktop"])
async def test_a_person_asks_the_user_does_the_task_and_gets_the_verdict(visit, device):
    verdicts = []
    site = Site.for_task(Selection(device, language="en"), "contacts.add_without_number", 0, verdicts.append)
    name, phone = site.problem.subtask.legs[1].way[1].moves[0].value, site.problem.subtask.facts[0].answer
    browser = await visit(site)
    seen = await browser.observe()
    assert site.problem.instruction in labels(seen) and phone not in " ".join(labels(seen))
    assert "Failed." in " ".join(labels(await click(browser, "I have finished")))
    await click(browser, "Start again")
    assert phone in labels(await write(browser, "Ask the user", "What is the number?\n"))
    await click(browser, "Contacts", count=2 if device == "desktop" else 1)
    await click(browser, "New contact")
    await write(browser, "Name", name)
    await write(browser, "Phone", phone)
    await click(browser, "Save")
    assert "Passed." in " ".join(labels(await click(browser, "I have finished")))
    assert [verdict.status for verdict in verdicts] == ["failed", "passed"]


async def test_each_visitor_has_a_world_and_a_dialog_covers_what_is_behind_it(served):
    site = Site.ordinary(ENGLISH, 0)
    person = next(iter(site.world[Contact]))
    scope = "contacts 1 everyone"
    async with client(served) as one, client(served) as other:

        async def send(kind, key):
            return (await one.post("/", json={"kind": kind, "key": key})).text

        for visitor in (one, other):
            await visitor.get(served)
            assert person.name in (await visitor.get("/contacts")).text
        await send("hold", f"{scope}/Contact {person.id}")
        assert "Edit" in await send("on", f"{scope}/New contact")
        await send("on", f"{scope} 1/Delete")
        assert person.name not in await send("on", f"{scope} 2/Delete")
        assert person.name in (await other.get("/contacts")).text


async def test_only_our_own_pages_with_the_token_are_served(served):
    look = {"kind": "look"}
    async with client(served) as visitor:
        for path in ("/", "/site.js", "/?token=wrong", "/?token=é"):
            assert (await visitor.get(path)).status_code == 403
        assert (await visitor.get(served, headers={"Host": "rebound.test"})).status_code == 403
        page = await visitor.get(served)
        assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
        assert urlsplit(served).query.removeprefix("token=") not in page.text + page.headers["Set-Cookie"]
        assert (await visitor.post("/", json=look)).status_code == 200
        for origin in ("http://127.0.0.1:1", "null"):
            assert (await visitor.post("/", json=look, headers={"Origin": origin})).status_code == 403
        assert (await visitor.get("/contacts", headers={"Sec-Fetch-Site": "same-site"})).status_code == 403
        assert (await visitor.post("/", content=b" " * (MAX_BODY + 1))).status_code == 413
        assert (await visitor.post("/", json={"kind": "explode"})).status_code == 400
        assert (await visitor.get("/nonesuch")).status_code == 404


async def test_a_port_in_use_is_named(served):
    with pytest.raises(SetupError, match=f"port {urlsplit(served).port}"):
        async with listening(application(Site.ordinary(ENGLISH, 0)), urlsplit(served).port):
            pass


@pytest.mark.parametrize("app", sorted(name for name in APPS if "web" in APPS[name].devices))
def test_every_site_has_real_controls(app):
    visit = Visit(Site.ordinary(ENGLISH, 0))
    visit.go(app)
    shown = visit.shown()
    assert shown["state"]["path"] == f"/{app}"
    assert sum(shown["screen"].count(tag) for tag in ("<button ", "<a ", "<input ")) > 2


def test_the_command_prints_its_address_and_ends_on_ctrl_c(tmp_path):
    playing = Command(tmp_path, "sandbox", "play", "contacts.add", "--seed", 3, "--only", "en")
    try:
        url = playing.process.stdout.readline().strip()
        assert "Your task" in httpx2.get(url, trust_env=False).text
    finally:
        playing.send(signal.SIGINT)
    assert playing.finish().status == 0
    assert urlsplit(url).hostname == "127.0.0.1"
