"""Pages that react late, and background work that never ends."""

import itertools
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass

from server import Page

FINISHED = "Finished"
GREEN = (0, 170, 0)
PANEL_CORNERS = ((108, 208), (691, 391))  # just inside, so that a panel that is still sliding in misses one


@dataclass(frozen=True)
class Reaction:
    """`script` runs on the action and takes `ms`. It ends with `finish()`, or by marking the `end()` of a motion."""

    longest_ms: int
    script: str
    typed: bool = False


REACTIONS = {
    "timer": Reaction(1000, "setTimeout(finish, ms)"),
    "chained timers": Reaction(2000, "setTimeout(() => setTimeout(() => setTimeout(finish, ms / 3), ms / 3), ms / 3)"),
    "awaited sleeps": Reaction(2000, "await sleep(ms / 3); await sleep(ms / 3); await sleep(ms / 3); finish()"),
    "countdown": Reaction(
        1000, "let left = 4; const id = setInterval(() => --left || (clearInterval(id), finish()), ms / 4)"
    ),
    "fetch": Reaction(2000, "await (await fetch(slow('/data.json', ms))).json(); finish()"),
    "XHR": Reaction(
        2000, "const x = new XMLHttpRequest(); x.onload = finish; x.open('GET', slow('/data.json', ms)); x.send()"
    ),
    "fetch, then a timer": Reaction(2000, "await fetch(slow('/data.json', ms / 2)); setTimeout(finish, ms / 2)"),
    "CSS transition": Reaction(
        1000,
        """paint(); panel.style.translate = '-700px'; panel.offsetLeft; panel.ontransitionend = end;
        panel.style.transition = `translate ${ms}ms linear`; panel.style.translate = '0px'""",
    ),
    "CSS animation": Reaction(
        1000, "paint(); panel.onanimationend = end; panel.style.animation = `slide ${ms}ms linear`"
    ),
    "rAF animation": Reaction(
        1000,
        """paint(); const from = performance.now();
        (function move() {
          const left = Math.max(0, 1 - (performance.now() - from) / ms);
          panel.style.translate = `${-700 * left}px`;
          left ? requestAnimationFrame(move) : end();
        })()""",
    ),
    "route with a lazy module": Reaction(
        2000, "history.pushState({}, '', '/next'); (await import(slow('/view.js', ms))).show(finish)"
    ),
    "debounced search": Reaction(
        1500,
        """clearTimeout(window.debounce);
        window.debounce = setTimeout(() => fetch(slow('/data.json', ms * 2 / 3)).then(finish), ms / 3)""",
        typed=True,
    ),
    "full navigation": Reaction(2000, "location.href = slow('/arrived', ms)"),
}
PLACES = ("page", "shadow root", "iframe", "cross-site iframe")


def _noise(content: str, script: str = "") -> str:
    return f"{content}<script>{{ const out = document.currentScript.previousElementSibling; {script} }}</script>"


NOISES = {
    "polling fetch": _noise(
        "<p>0</p>",
        """setInterval(async () => {
          await (await fetch(`/data.json?delay=0.15&t=${Date.now()}`)).json();
          out.textContent++;
        }, 200)""",
    ),
    "clock": _noise("<p></p>", "(function tick() { out.textContent = new Date().toJSON(); setTimeout(tick, 250) })()"),
    "CSS spinner": _noise(
        "<style>@keyframes spin { to { rotate: 1turn } }</style>"
        '<p style="width: 30px; height: 30px; background: #888; animation: spin 0.8s linear infinite"></p>'
    ),
    "rAF loop": _noise(
        '<p style="width: 30px; height: 30px; background: #888"></p>',
        "(function draw(time) { out.style.translate = `${time / 10 % 200}px`; requestAnimationFrame(draw) })(0)",
    ),
    "carousel": _noise(
        '<p style="width: 80px; background: #ccc; translate: 0px; transition: translate 0.5s">Offer</p>',
        "let slide = 0; setInterval(() => (out.style.translate = `${++slide % 3 * 80}px`), 700)",
    ),
    "self-refreshing image": _noise(
        '<img alt="Camera" width="60" height="40">',
        """const refresh = () => (out.src = `/camera.svg?delay=0.15&t=${Date.now()}`);
        out.onload = () => setTimeout(refresh, 100); refresh()""",
    ),
    "long polling": _noise(
        "<p>0</p>",
        "(async () => { for (;;) { await (await fetch('/data.json?delay=1.5')).json(); out.textContent++ } })()",
    ),
    "server-sent events": _noise(
        "<p>0</p>", "new EventSource('/events').onmessage = (event) => (out.textContent = event.data)"
    ),
}
NOISES["all at once"] = "".join(NOISES.values())

_WIDGET = """
<style>
  #panel { position: fixed; left: 100px; top: 200px; width: 600px; height: 200px; background: #ddd; text-align: right }
  @keyframes slide { from { translate: -700px } }
</style>
<button>Go</button> <input type="search" aria-label="Find"> <div id="panel">Idle</div>"""


def noise_corner(noise: str | None) -> str:
    return f'<aside style="position: fixed; left: 900px; top: 100px">{NOISES[noise]}</aside>' if noise else ""


def _document(script: str, noise: str | None = None, shadow: bool = False) -> str:
    return f"""<!doctype html><title>Late</title><div id="host"></div><script>
      const root = {"host.attachShadow({ mode: 'open' })" if shadow else "host"};
      root.innerHTML = {json.dumps(_WIDGET)};
      const panel = root.querySelector("#panel");
      const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
      const slow = (path, ms) => `${{path}}?delay=${{ms / 1000}}`;
      const paint = () => {{ panel.textContent = "{FINISHED}"; panel.style.background = "rgb{GREEN}" }};
      const end = () => {{ window.endedAt = Date.now() }};
      const finish = () => {{ paint(); end() }};
      {script}
    </script>{noise_corner(noise)}"""


def late_pages(reaction: Reaction, ms: int, place: str, noise: str | None, origin: str) -> dict[str, Page]:
    """The pages of one trial, which starts at `/`."""
    control, event = ("input", "oninput") if reaction.typed else ("button", "onclick")
    script = f"const ms = {ms}; root.querySelector('{control}').{event} = async () => {{ {reaction.script} }};"
    start = _document(script, noise, shadow=place == "shadow root")
    pages: dict[str, Page] = {"/": start, "/arrived": _document("finish();", noise)}
    if "iframe" in place:
        site = origin.replace("127.0.0.1", "localhost") if place == "cross-site iframe" else origin
        fill = "position: fixed; inset: 0; width: 100%; height: 100%; border: 0"
        pages |= {"/": f'<!doctype html><iframe src="{site}/inner" style="{fill}"></iframe>', "/inner": start}
    return pages


def _events() -> Iterator[str]:
    for count in itertools.count():
        yield f"data: {count}\n\n"
        time.sleep(0.1)


RESOURCES: dict[str, Page] = {
    "/data.json": "{}",
    "/view.js": "export const show = (finish) => finish();",
    "/camera.svg": '<svg xmlns="http://www.w3.org/2000/svg"><rect width="60" height="40" fill="#888"/></svg>',
    "/events": _events,
}
