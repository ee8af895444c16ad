import asyncio

import pytest

from handeye.core.actions import Click, Key, Open, Type
from local_site import Response
from screens import after, click, labels

PAGE = """<body style="margin: 0"><button id=go>Go</button><input placeholder=Find>
<div id=box style="width: 200px; height: 200px; background: white"></div><p id=noise></p>
<script>
  const done = () => (box.style.background = "lime");
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  go.onclick = async () => { REACTION };
  NOISE
</script>"""

LATE = {
    "timer": "setTimeout(done, 1000)",
    "awaited timers": "await sleep(600); await sleep(600); done()",
    "slow fetch": "await (await fetch('/x?delay=1.3')).text(); setTimeout(done, 50)",
    "pages of results": "for (const page of [1, 2, 3]) await fetch('/x?delay=0.5&page=' + page); done()",
    "slow xhr": "const r = new XMLHttpRequest(); r.open('GET', '/x?delay=0.4'); r.onload = done; r.send()",
    "transition": "box.style.transition = 'background 0.4s steps(1) 0.1s'; done()",
    "after a transition": "box.style.transition = 'width 0.3s'; box.style.width = '300px';"
    "box.ontransitionend = () => setTimeout(done, 100)",
    "web animation": "await box.animate({opacity: 0.5}, 400).finished; done()",
    "frame loop": "const end = Date.now() + 500;"
    "(function f() { Date.now() < end ? requestAnimationFrame(f) : done() })()",
    "countdown": "let n = 3; const id = setInterval(() => --n || (clearInterval(id), done()), 250)",
    "lazy route": "history.pushState(0, '', '/route'); await import('/chunk.js?delay=0.4'); done()",
    "worker": "const w = new Worker('/worker.js'); w.onmessage = done; w.postMessage(0)",
    "navigation": "setTimeout(() => (location = '/lime?delay=0.5'), 100)",
    "frame": "box.innerHTML = '<iframe src=/lime?delay=0.4></iframe>'",
    "image": "box.innerHTML = '<img src=/lime.svg?delay=0.4>'",
    "scroll handler": "document.body.style.height = '5000px'; onscroll = () => setTimeout(done, 200); scrollTo(0, 5)",
}
RESTLESS = {
    "polling": "(async () => { for (;;) { await (await fetch('/x?delay=0.1')).text(); await sleep(50) } })()",
    "clock": "setInterval(() => (noise.textContent = Date.now()), 100)",
    "spinner": "noise.append('|'); noise.animate({rotate: '1turn'}, {duration: 500, iterations: Infinity})",
    "frame loop": "(function f() { noise.textContent = Date.now(); requestAnimationFrame(f) })()",
    "carousel": "noise.style.transition = 'margin 0.5s';"
    "setInterval(() => noise.style.margin = Math.random() + 'px', 200)",
    "webcam": "setInterval(() => (noise.innerHTML = `<img src=/lime.svg?delay=0.3&at=${Date.now()}>`), 100)",
    "scheduler": "const c = new MessageChannel();"
    "c.port1.onmessage = () => setTimeout(() => c.port2.postMessage(0), 300);"
    "c.port2.postMessage(0)",
}


@pytest.fixture(autouse=True)
def resources(site):
    script = {"Content-Type": "text/javascript"}
    site.add(Response("export {}", headers=script), "/chunk.js")
    site.add(Response("onmessage = () => setTimeout(() => postMessage(0), 300)", headers=script), "/worker.js")
    site.add("<script>setTimeout(() => (document.documentElement.style.background = 'lime'), 200)</script>", "/lime")
    svg = "<svg xmlns='http://www.w3.org/2000/svg' width='200' height='200' style='background: lime'/>"
    site.add(Response(svg, headers={"Content-Type": "image/svg+xml"}), "/lime.svg")


def is_lime(observation):
    red, green, blue = observation.frame.image().getpixel((100, 100))
    return green > 240 and red < 20 and blue < 20


@pytest.mark.parametrize("reaction", LATE)
async def test_d6_the_frame_shows_a_late_reaction(browse, reaction):
    browser = await browse(PAGE.replace("REACTION", LATE[reaction]).replace("NOISE", ""))
    assert not is_lime(await browser.observe())
    seen = await after(browser, Click(element=0))
    assert is_lime(seen)
    assert seen.settled


async def test_d6_a_debounced_search_is_waited_for(browse):
    search = """let timer; document.querySelector('input').oninput = ({target}) => { clearTimeout(timer);
        timer = setTimeout(async () => { await fetch('/x?delay=0.3');
        noise.textContent = 'for ' + target.value }, 400) }"""
    browser = await browse(PAGE.replace("REACTION", "").replace("NOISE", search))
    await browser.observe()
    assert labels(await after(browser, Type(element=1, text="lisbon")))[-1] == "for lisbon"


@pytest.mark.parametrize("noise", RESTLESS)
async def test_b5_work_that_was_already_going_on_is_not_waited_for(browse, noise):
    # The page itself says whether the step was over before a timer that is too long to be waited for.
    reaction = "setTimeout(done, 50); setTimeout(() => (box.style.background = 'red'), 1010)"
    browser = await browse(PAGE.replace("REACTION", reaction).replace("NOISE", RESTLESS[noise]))
    assert (await browser.observe()).settled
    await asyncio.sleep(0.35)
    seen = await after(browser, Click(element=0))
    assert is_lime(seen)
    assert seen.settled


@pytest.mark.parametrize("noise", ["polling", "clock", "frame loop"])
async def test_b5_endless_work_that_the_action_starts_is_recognised(browse, noise):
    browser = await browse(PAGE.replace("REACTION", RESTLESS[noise]).replace("NOISE", ""))
    assert (await click(browser, "Go")).settled


async def test_d6_the_deadline_is_reported_once(browse):
    browser = await browse(PAGE.replace("REACTION", "fetch('/x?delay=20')").replace("NOISE", ""), settle_seconds=1)
    assert not (await click(browser, "Go")).settled
    assert (await browser.observe()).settled


async def test_text_that_came_and_went_is_reported(browse):
    toast = "noise.textContent = 'Wrong code'; await sleep(600); noise.textContent = ''"
    seen = await click(await browse(PAGE.replace("REACTION", toast).replace("NOISE", "")), "Go")
    assert seen.notices == ('Shown briefly: "Wrong code"',)


async def test_b5_a_chain_of_redirecting_pages_is_followed_to_its_end(browse, site):
    for hop in range(5):
        site.add(f"<script>requestAnimationFrame(() => (location = '/{hop + 1}'))</script>", f"/{hop}")
    site.add("End", "/5")
    assert labels(await after(await browse("Start"), Open(target=site.url("/0")))) == ["End"]


async def test_tracing_leaves_the_page_s_own_functions_as_they_were(browse):
    browser = await browse("")
    assert await browser.page.evaluate("""async () => {
        const order = [];
        clearInterval(setTimeout(() => order.push("cancelled"), 0));
        await new Promise((resolve) => setTimeout((a, b) => resolve(order.push(a + b)), 5, 1, 2));
        await fetch("http://[").catch((error) => order.push(error.name));
        class Mine extends XMLHttpRequest {}
        return [...order, new Mine() instanceof Mine, WebSocket.OPEN, fetch.name, `${fetch}`.includes("[native code]")];
    }""") == [3, "TypeError", True, 1, "fetch", True]


async def test_going_back_within_a_page_is_waited_for(browse):
    routes = "onpopstate = () => setTimeout(done, 300)"
    browser = await browse(PAGE.replace("REACTION", "history.pushState(0, '', '/next')").replace("NOISE", routes))
    assert not is_lime(await click(browser, "Go"))
    assert is_lime(await after(browser, Key(keys="back")))
