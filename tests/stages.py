"""What the conformance suite runs on. A new device adds one function to STAGES."""

import contextlib

from android_rig.stage import phone_showing
from desktops import APP, install_app
from handeye.devices.browser import Browser
from handeye.devices.desktop import Desktop
from handeye.sandbox.device import Sandbox
from sandboxes import STAGE_APPS, own_apps

# Every stage shows these controls, and a line of text, "Last: ...", that says what it last received.
PAGE = """
<body style="margin: 20px; font: 18px sans-serif">
<p id=last>Last: nothing</p>
<button onclick="say('press ' + ++presses)" ondblclick="say('double press')">Press</button>
<button onpointerdown="since = event.timeStamp" onpointerup="say(event.timeStamp - since > 500 ? 'hold' : 'tap')">
  Hold</button>
<button onclick="this.remove()">Vanish</button>
<p><input aria-label=Name onkeydown="event.key == 'Enter' && say('enter')">
<p><span style="cursor: grab; user-select: none" onpointerdown="carrying = true">Parcel</span>
<span style="margin-left: 150px" onpointerup="carrying && say('drop')">Shelf</span>
<div id=rows style="height: 150px; width: 250px; overflow: auto"></div>
<script>
  let presses = 0, since, carrying;
  const say = (what) => (last.textContent = `Last: ${what}`);
  for (let row = 1; row <= 60; row++) rows.insertAdjacentHTML("beforeend", `<p>Row ${row}</p>`);
</script>
"""


@contextlib.asynccontextmanager
async def browser(request):
    yield Browser(request.getfixturevalue("site").add(PAGE), chromium=request.getfixturevalue("chromium"))


@contextlib.asynccontextmanager
async def browser_at_scale_2(request):
    site, chromium = map(request.getfixturevalue, ("site", "chromium"))
    yield Browser(site.add(PAGE), chromium=chromium, viewport=(500, 700), scale=2)


@contextlib.asynccontextmanager
async def browser_with_a_window(request):
    """The only one with a process of its own."""
    request.getfixturevalue("display")
    yield Browser(request.getfixturevalue("site").add(PAGE))


@contextlib.asynccontextmanager
async def desktop(request):
    menu = request.getfixturevalue("tmp_path_factory").mktemp("menu")
    install_app(request.getfixturevalue("monkeypatch"), menu, "Stage", *APP, "Stage", "40,30")
    yield Desktop("Stage", virtual=True, size=(800, 600))


def sandbox(kind):
    async def stage(request):
        with own_apps(STAGE_APPS):
            yield Sandbox(kind, start="stage", renderer=request.getfixturevalue("renderer"))

    stage.__name__ = f"sandbox_{kind}"
    return contextlib.asynccontextmanager(stage)


def android(request):
    return phone_showing(PAGE, *map(request.getfixturevalue, ("site", "tmp_path", "chromium")))


STAGES = [android, desktop, browser, browser_at_scale_2, browser_with_a_window]
STAGES += map(sandbox, ("phone", "desktop", "web"))
