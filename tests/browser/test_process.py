"""The browser process: faults, profiles, attaching and the allow-list."""

import asyncio
import contextlib
import gc
import json
import subprocess
import urllib.request

import psutil
import pytest

from handeye.core.actions import Click, Open
from handeye.core.errors import ActionFailed, DeviceError, SetupError
from handeye.devices.browser import Browser, device
from handeye.devices.browser.addresses import web_address
from handeye.devices.browser.allowlist import AllowList
from handeye.devices.browser.install import find_browser
from handeye.devices.browser.process import Chromium
from local_site import Response, Site
from screens import after, click, labels


@contextlib.contextmanager
def started_processes():
    """Yields a function that lists the processes started since."""
    before = set(psutil.Process().children(recursive=True))
    yield lambda: set(psutil.Process().children(recursive=True)) - before


async def test_b5_a_crashed_tab_is_loaded_again(browse):
    with started_processes() as started:
        browser = await browse("<button>Alive</button>", headless=True)
        await browser.observe()
        for process in started():
            if "--type=renderer" in " ".join(process.cmdline()):
                process.kill()
    seen = await browser.observe()
    assert labels(seen) == ["Alive"]
    assert "crashed" in seen.notices[0]


async def test_b5_a_hung_tab_is_replaced(browse, monkeypatch):
    monkeypatch.setattr(device, "ANSWER_SECONDS", 2)
    browser = await browse("<button onclick='setTimeout(() => { for (;;); }, 50)'>Hang</button>", settle_seconds=1)
    seen = await click(browser, "Hang")
    assert labels(seen) == ["Hang"]
    assert "stopped answering" in seen.notices[0]


async def test_b5_a_server_that_never_answers_leaves_the_page_usable(browse, monkeypatch):
    monkeypatch.setattr(device, "ANSWER_SECONDS", 2)
    seen = await click(await browse("<a href='/never?delay=60'>Slow</a>", settle_seconds=1), "Slow")
    assert labels(seen) == ["Slow"]
    assert "did not answer" in seen.notices[0]


async def test_b5_a_dead_browser_is_a_device_error(browse):
    with started_processes() as started:
        browser = await browse("<button>B</button>", headless=True)
        await browser.observe()
        for process in started():
            if "chrom" in process.name():
                process.kill()
    with pytest.raises(DeviceError):
        await after(browser, Click(element=0))


async def test_b5_a_killed_driver_is_a_device_error_and_is_replaced_without_a_stray_line(site, tmp_path, caplog):
    async with contextlib.AsyncExitStack() as cleanup:
        shared = Chromium(headless=True)
        cleanup.push_async_callback(shared.close)
        first, second = (Browser(site.add("Alive"), chromium=shared) for _ in range(2))
        with started_processes() as started:
            await cleanup.enter_async_context(first)
            await first.begin(tmp_path)
            await first.observe()
            (driver,) = (process for process in started() if "run-driver" in process.cmdline())
        driver.kill()
        with pytest.raises(DeviceError):
            await after(first, Click(element=0))
        await (await cleanup.enter_async_context(second)).begin(tmp_path)
        assert labels(await second.observe()) == ["Alive"]
    del first, second, shared
    gc.collect()
    assert "never retrieved" not in caplog.text


async def test_a_page_that_does_not_load_is_told_apart_from_a_broken_browser(browse, tmp_path, chromium):
    gone = Site()
    gone.close()
    browser = await browse("Home")
    with pytest.raises(ActionFailed, match="CONNECTION_REFUSED"):
        await browser.perform(Open(target=gone.url()))
    assert (await browser.observe()).frame
    async with Browser(gone.url(), chromium=chromium) as browser:
        with pytest.raises(DeviceError, match="CONNECTION_REFUSED"):
            await browser.begin(tmp_path)


async def test_a_missing_browser_says_what_to_install(tmp_path):
    async with Browser(executable=tmp_path / "none") as browser:
        with pytest.raises(SetupError, match="Install Chrome"):
            await browser.begin(tmp_path)


async def test_b6_a_profile_lasts_is_used_by_one_run_and_leaves_no_process(browse, tmp_path):
    page = "<script>document.write(localStorage.visits = Number(localStorage.visits ?? 0) + 1)</script>"
    with started_processes() as started:
        first = await browse(page, profile=tmp_path / "profile")
        assert labels(await first.observe()) == ["1"]
        with pytest.raises(SetupError, match="in use"):
            await browse(page, profile=tmp_path / "profile")
        await first.close()
        assert not started()
    assert labels(await (await browse(page, profile=tmp_path / "profile")).observe()) == ["2"]


def test_b6_the_everyday_profile_is_refused_with_the_ways_out():
    with pytest.raises(SetupError, match=r"handeye login.*--attach"):
        Browser(profile="~/.config/google-chrome/Default")


@pytest.fixture
async def running_chrome(site, tmp_path, display):
    """A browser that someone else started, with a tab of theirs. Gives its address and a way to list its tabs."""
    folder = tmp_path / "theirs"
    flags = "--no-sandbox --no-first-run --disable-background-networking --disable-component-update --disable-sync"
    private = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    theirs = site.add("<title>Theirs</title><button onclick='textContent = `Pressed`'>Mine</button>", "/theirs")
    command = [find_browser(headless=False), *flags.split(), private, "--remote-debugging-port=0"]
    chrome = subprocess.Popen([*command, f"--user-data-dir={folder}", theirs], stderr=subprocess.DEVNULL)
    while not ((folder / "DevToolsActivePort").exists() and site.hits_of("/theirs")):
        await asyncio.sleep(0.05)
    address = f"http://127.0.0.1:{(folder / 'DevToolsActivePort').read_text().split()[0]}"

    def tabs():
        with urllib.request.urlopen(f"{address}/json") as reply:
            return [target["title"] for target in json.load(reply) if target["type"] == "page"]

    yield address, tabs
    chrome.terminate()
    chrome.wait()


async def test_b6_attaching_closes_only_what_it_opened(browse, running_chrome, site, tmp_path):
    address, tabs = running_chrome
    site.add("Popped", "/popup")
    ours = await browse("<a href=/popup target=_blank>Ours</a>", attach=address)
    seen = await click(ours, "Ours")
    assert labels(seen) == ["Popped"]
    assert "Theirs" not in [tab.title for tab in seen.tabs]
    await ours.close()
    assert tabs() == ["Theirs"]

    async with Browser(attach=address) as borrowing:
        await borrowing.begin(tmp_path)
        assert labels(await click(borrowing, "Mine")) == ["Pressed"]
    assert tabs() == ["Theirs"]


@pytest.mark.parametrize("rule", ["shop.localhost", "shop.localhost:PORT"])
async def test_p3_nothing_but_the_allowed_host_is_loaded(site, tmp_path, rule):
    other = site.url("/other", "shop.localhost.other.localhost")
    site.add(Response(status=302, headers={"Location": other}), "/away")
    site.add(Response(f"fetch('{other}')", headers={"Content-Type": "text/javascript"}), "/worker.js")
    page = f"""<a href={other}>Link</a> <a href=/away>Redirect</a> <a href=/away target=_blank>Popup</a>
        <iframe src=/away></iframe><img src={site.url("/other")}><script>new Worker("/worker.js"); fetch("/own");
        new WebSocket("{other.replace("http", "ws")}"); navigator.sendBeacon("{other}")</script>"""
    start = site.add(page, host="shop.localhost")
    async with Browser(start, allow_hosts=[rule.replace("PORT", str(site.port))]) as browser:
        await browser.begin(tmp_path)
        for label in ["Link", "Redirect", "Popup"]:
            seen = await click(browser, label)
            assert any("other.localhost" in notice for notice in seen.notices), label
            assert (seen.location, seen.tabs) == (start, ())
        with pytest.raises(ActionFailed, match="not among the allowed"):
            await browser.perform(Open(target=other))
    assert site.hits_of("/own")
    assert {hit.host for hit in site.hits} == {"shop.localhost"}


def test_p3_a_start_page_outside_the_list_is_a_wrong_call():
    with pytest.raises(SetupError, match="not among the allowed"):
        Browser("http://b.localhost", allow_hosts=["a.localhost"])
    assert not AllowList(["a.localhost"]).allows("ftp://a.localhost.b.localhost")


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("shop.test/a?b", "https://shop.test/a?b"),
        (" localhost:3000 ", "http://localhost:3000"),
        ("HTTP://Shop.test", "HTTP://Shop.test"),
        ("Settings", None),
        ("http://", None),
        ("view-source:http://shop.test", None),
    ],
)
def test_addresses_as_they_are_typed(typed, url):
    assert web_address(typed) == url
