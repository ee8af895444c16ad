import io

import pytest
from PIL import Image, ImageChops
from playwright.async_api import expect

from handeye.core.actions import Click, Drag, Key, Scroll, Select, Shell, ToolCall, Type, Wait
from handeye.core.geometry import Box
from handeye.core.observation import Dialog, Element, Observation, TabInfo, Target
from handeye.core.trajectory import ActionResult, Decision, Ruling, Verdict
from handeye.runs.events import Called, Decided, Ended, Intended, Judged, Observed

ESCAPE = (
    "\"'></title></textarea></style></script></svg><script>alert(1)</script><img src=x.png onerror=alert(1)>{{7*7}}"
)


async def centre(locator):
    box = await locator.evaluate("element => element.getBoundingClientRect().toJSON()")
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


async def green_box(page):
    """Where the browser painted the frame's green box, with the marks turned off."""
    await page.keyboard.press("j")
    await page.keyboard.press("m")
    image = Image.open(io.BytesIO(await page.screenshot())).convert("RGB")
    await page.keyboard.press("m")
    distance = ImageChops.difference(image, Image.new("RGB", image.size, "#00ff00")).convert("L")
    return distance.point(lambda value: value < 30).getbbox()


async def test_p6_text_from_users_screens_and_models_stays_text(start_run, open_report, make_frame, make_call):
    sources = []

    def text(source):
        sources.append(f"[{source}]")
        return f"[{source}]{ESCAPE}"

    run = start_run(text("task"), {"model": text("model"), text("key"): 1}, suite=text("suite"), id=text("id"))
    seen = Observation(
        device=text("device"),
        frame=make_frame(),
        title=text("title"),
        location="javascript:alert(1)//" + text("location"),
        tabs=[TabInfo(title=text("tab"), url=ESCAPE)],
        dialog=Dialog(kind="prompt", text=text("dialog"), default=text("default")),
        more=[text("more")],
        notices=[text("notice")],
    )
    target = Target(role=text("role"), label=text("label"), box=(1, 1, 50, 20), fields=[(text("field"), text("value"))])
    ruling = Ruling(kind="refuse", risk="send", reason=text("reason"))
    run.step(
        ActionResult(action=Type(text=text("typed")), status="refused", target=target, ruling=ruling),
        ActionResult(action=ToolCall(tool=text("tool")), status="ok", output=text("output")),
        Select(point=(5, 5), option="<img src=x.png>"),
        seen=seen,
        calls=[
            make_call(text("prompt"), text=text("malformed"), error=text("error")),
            make_call("again", text=text("reply"), reasoning=text("thought"), served_by=text("server")),
        ],
        conclusion=text("conclusion"),
        reasoning=text("reasoning"),
        warning=text("warning"),
    )
    run.append(Ended(outcome="done", message=text("message"), answer=text("answer")))
    run.append(Judged(verdict=Verdict(status="failed", score=0, reason=text("verdict"))))

    page = await open_report(run)
    await page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    shown = (await page.text_content("body")).replace('\\"', '"')
    assert [source for source in sources if source + ESCAPE not in shown] == []
    assert await page.locator("img, body script, [onerror], a:not([href^='#'])").count() == 0
    assert page.problems == []


async def test_p6_the_policy_would_stop_markup_that_slipped_through(run, open_report):
    page = await open_report(run)
    await page.evaluate(
        """() => {
            window.blocked = new Set();
            addEventListener("securitypolicyviolation", event => blocked.add(event.effectiveDirective));
            const markup = `<script>window.ran = true</script><img src="x.png"><style>* { color: red }</style>`;
            document.body.append(document.createRange().createContextualFragment(markup));
        }"""
    )
    await page.wait_for_function("() => blocked.size >= 3")
    assert await page.evaluate("[...blocked].sort()") == ["img-src", "script-src-elem", "style-src-elem"]
    assert await page.evaluate("window.ran") is None


@pytest.mark.parametrize(
    ("size", "width"), [((1280, 720), 1280), ((2880, 1800), 1280), ((824, 1784), 390), ((160, 210), 1280)]
)
async def test_c5_marks_land_on_the_pixels_that_were_meant(run, open_report, make_frame, size, width):
    box = Box(size[0] * 7 // 10, size[1] * 2 // 10, size[0] * 8 // 10, size[1] * 3 // 10)
    seen = Observation(device="browser", frame=make_frame(size, green=box), elements=[Element(role="button", box=box)])
    run.step(
        Click(point=(750, 250)),
        Click(element=0),
        ActionResult(action=Type(text="a"), status="ok", target=Target(box=box)),
        Drag(start={"point": (100, 900)}, end={"element": 0}),
        Scroll(element=0, direction="down"),
        seen=seen,
    )
    page = await open_report(run, width)
    left, top, right, bottom = await green_box(page)
    middle = pytest.approx(((left + right) / 2, (top + bottom) / 2), abs=1.5)

    def mark(number, shape):
        return page.locator(f".mark[data-action='{number}'] {shape}")

    for number, shape in [(1, ".dot"), (2, "rect"), (3, "rect"), (5, ".dot")]:
        assert await centre(mark(number, shape)) == middle
    outline = await mark(2, "rect").evaluate("rect => [rect.getBBox().width, rect.getBBox().height]")
    assert outline == pytest.approx([right - left, bottom - top], abs=2)
    tip = "line => { const {x, y} = line.getPointAtLength(1e6).matrixTransform(line.getScreenCTM()); return [x, y] }"
    assert tuple(await mark(4, ".arrow").evaluate(tip)) == middle
    assert (await mark(5, ".arrow").evaluate(tip))[1] > (top + bottom) / 2 + 30


async def test_every_action_has_its_number_on_the_frame_and_none_hides_another(run, open_report, make_frame):
    corners = [Click(point=(x, y)) for x in (0, 1000) for y in (0, 1000) if (x, y) != (0, 1000)]
    same_place = [Click(point=(500, 500)), Type(point=(500, 500), text="Lisbon")]
    placeless = [Key(keys=["enter"]), Click(element=99)]
    run.step(*corners, *same_place, *placeless, seen=Observation(device="browser", frame=make_frame()))
    page = await open_report(run)
    await page.keyboard.press("j")
    frame = await page.locator("#step-1 .frame").bounding_box()
    numbers = page.locator("#step-1 .frame .tag b")
    assert sorted(await numbers.all_text_contents()) == list("1234567")
    places = [await centre(number) for number in await numbers.all()]
    for index, (x, y) in enumerate(places):
        assert 0 < x - frame["x"] < frame["width"] and 0 < y - frame["y"] < frame["height"]
        assert all(abs(x - other[0]) >= 20 or abs(y - other[1]) >= 20 for other in places[:index])


@pytest.mark.parametrize(
    ("status", "shown"),
    [(None, "Not checked"), ("passed", "Verified"), ("failed", "Disproved"), ("env_error", "Not checked")],
)
async def test_m6_the_claim_and_the_verdict_stand_apart(run, open_report, status, shown):
    run.append(Ended(outcome="done"))
    if status:
        run.append(Judged(verdict=Verdict(status=status, score=0)))
    page = await open_report(run)
    assert await page.inner_text(".summary .claim .big") == "Done"
    assert await page.inner_text(".summary .verdict .big") == shown
    assert "before its first step" in await page.text_content("#end")
    assert page.problems == []


async def test_a_killed_run_says_what_may_have_happened(run, open_report, make_frame, make_call):
    run.append(Observed(observation=Observation(device="browser", frame=make_frame())))
    run.append(Called(call=make_call("rules")))
    run.append(Decided(decision=Decision(actions=[Click(point=(5, 5)), Wait()])))
    run.append(Intended(target=Target(role="button", label="Pay"), ruling=Ruling(risk="pay", by="user")))
    page = await open_report(run)
    assert await page.locator(".unfinished .status").all_text_contents() == ["may have happened", "not run"]
    assert await page.text_content(".ruling h3") == "Approved by the user payment"
    assert await page.inner_text(".summary .claim .big") == "Interrupted"
    assert await page.locator("#end .picture").count() == 0


async def test_the_final_screen_is_the_one_seen_after_the_last_step(run, open_report, make_frame):
    run.step(Wait(), seen=Observation(device="browser", frame=make_frame()))
    final = make_frame(colour="black")
    run.append(Observed(observation=Observation(device="browser", frame=final)))
    page = await open_report(run)
    assert await page.get_attribute("#end use", "href") == f"#image-{final.hash}"
    assert await page.locator(f"image#image-{final.hash}").count() == 1


async def test_a_run_without_frames_reads_without_scripts(run, open_report, make_call):
    listing = ActionResult(action=Shell(command="ls"), status="ok", output="a.txt")
    run.step(listing, calls=[make_call("rules", text="Hm.", error="No call."), make_call("rules")])
    page = await open_report(run, java_script_enabled=False)
    assert await page.locator(".picture").count() == 0
    await expect(page.locator(".output")).to_have_text("a.txt")
    await expect(page.locator(".spent")).to_have_text("model 3.0 s acting 250 ms 2,000 tokens in, 40 out")
    await expect(page.get_by_text("No call.")).to_be_hidden()
    await page.click(".unusable summary")
    await expect(page.get_by_text("No call.")).to_be_visible()


async def test_the_keyboard_and_the_timeline_move_through_the_steps(run, open_report, make_frame):
    seen = Observation(device="browser", frame=make_frame())
    for number in range(1, 13):
        run.step(Wait(), seen=seen, warning="Again?" if number in (4, 9) else "")
    page = await open_report(run)
    for key, number in [("j", 1), ("j", 2), ("n", 4), ("n", 9), ("k", 8), ("p", 4)]:
        await page.keyboard.press(key)
        await expect(page.locator(f"#step-{number}")).to_be_focused()
        await expect(page.locator(f"#step-{number} h2")).to_be_in_viewport()
    await page.click(".timeline [href='#step-11']")
    await expect(page.locator(".position")).to_have_text("11 / 12")
    assert page.problems == []


async def test_long_words_do_not_widen_the_page_on_a_phone(start_run, open_report, make_frame):
    word = "w" * 400
    run = start_run(word, {"model": word})
    seen = Observation(device="browser", frame=make_frame((1920, 1080)), title=word, location=word, notices=[word])
    run.step(ActionResult(action=Shell(command=word), status="failed", output=word), seen=seen, conclusion=word)
    page = await open_report(run, 360)
    await page.keyboard.press("j")
    assert await page.evaluate("document.documentElement.scrollWidth") == 360
    assert await page.locator("#step-1").evaluate("step => step.scrollWidth <= step.clientWidth")
