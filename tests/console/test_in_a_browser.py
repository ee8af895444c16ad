import asyncio

from playwright.async_api import expect

from handeye.console.pages.layout import MENU
from handeye.core.actions import to_call
from handeye.devices.browser import Browser
from handeye.live.run import Order
from handeye.models.scripted import Scripted
from handeye.runs.reader import load_run
from playing import FINISH, Answering, call, says, text_of
from screens import element

PASSWORD = "tr0ub4dor horse"
SIGN_IN = """<form action="/account" style="font: 20px sans-serif; display: grid; gap: 12px; width: 400px">
<h1>Sign in</h1><label>Name <input name="name"></label><label>Password <input name="password" type="password"></label>
<label>Region <select name="region"><option>North<option>South</select></label><button>Continue</button></form>"""


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def place_of(page, run, label):
    """Where an element of the device lies in the person's window."""
    await expect(page.locator("#frame")).to_have_js_property("naturalWidth", run.episode.observation.frame.size.width)
    seen, box = run.episode.observation, await page.locator("#frame").bounding_box()
    (x, y), scale = element(seen, label).box.centre, box["width"] / seen.frame.size.width
    return box["x"] + x * scale, box["y"] + y * scale


async def test_a_task_is_started_answered_and_approved_by_keyboard_alone(serve, visit, sent):
    replies = [call("ask_user", text="To <b>whom</b>?"), call("send_mail", to="all"), call("send_mail", to="ana")]
    served = await serve(
        model := Scripted([*map(says, replies), says(call("finish", status="success", answer="Sent"))])
    )
    page = await visit(served.url)
    assert "token" not in page.url

    async def tab_to(name):
        target = page.get_by_role("textbox", name=name).or_(page.get_by_role("button", name=name, exact=True))
        await expect(page.locator("#choices button").first).to_be_enabled()
        for _ in range(40):
            if await target.evaluate("element => element === document.activeElement"):
                return
            await page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {name}")

    await expect(page.get_by_label("Task", exact=True)).to_be_focused()
    await page.keyboard.type("Send the mail")
    await page.keyboard.press("Control+Enter")
    await expect(page.get_by_text("To <b>whom</b>?", exact=True)).to_be_visible()
    await tab_to("Your answer")
    await page.keyboard.type("Ana\n")
    await expect(page.locator("#question-text")).to_contain_text('to="all"')
    await tab_to("what to do instead")
    await page.keyboard.type("Only Ana\n")  # Enter in the field never approves
    await expect(page.locator("#question-text")).to_contain_text('to="ana"')
    await tab_to("Approve")
    await page.keyboard.press("Enter")
    await expect(page.locator("#answer")).to_have_text("Sent")
    assert sent == ["ana"] and "Only Ana" in text_of(model.requests[-1])
    await page.get_by_role("link", name="Open the report").click()
    await expect(page.locator("html")).to_have_class("scripted")  # the report's own script is let run


async def test_p4_a_take_over_is_recorded_as_steps_and_its_password_nowhere(serve, visit, site, tmp_path):
    site.add(lambda hit: f"<h1>Welcome</h1><p>{hit.query}</p>", "/account")
    model = Scripted([says(call("take_over", text="Please sign in.")), FINISH])
    served = await serve(model, device="browser", start=site.add(SIGN_IN))
    page = await visit(served.url, f"/tasks/{(run := await served.start('Sign in.')).id}")
    await press(page, "Take over here")
    await expect(page.get_by_label("Keyboard")).to_be_focused()
    await page.mouse.click(*await place_of(page, run, "Region"))
    await page.get_by_label("Option").select_option("South")
    await press(page, "Choose")
    await page.mouse.click(*await place_of(page, run, "Name"))
    await page.keyboard.type("Ana Reiz")
    await page.keyboard.press("Backspace")
    await page.keyboard.type("s")
    await page.keyboard.press("Tab")
    await page.keyboard.type(f"{PASSWORD}\n")
    await expect(page.locator("#location")).to_contain_text("/account")
    await press(page, "Hand back")
    await run.ended()

    assert site.hits_of("/account")[0].query == "name=Ana+Reis&password=tr0ub4dor+horse&region=South"
    steps = load_run(run.episode.path).steps
    calls = [to_call(step.decision.actions[0]) for step in steps if step.decision.by_person]
    assert [name for name, _ in calls] == ["select", "click", "type", "key", "type", "key"]
    assert [arguments["text"] for name, arguments in calls if name == "type"] == ["Ana Reis", "{{typed_password}}"]
    assert steps[2].decision.conclusion == 'click textbox "Name"'
    assert "Welcome" in text_of(model.requests[-1]) and "tr0ub4dor" not in text_of(model.requests[-1])
    assert not [file for file in tmp_path.rglob("*.*") if file.is_file() and b"tr0ub4dor" in file.read_bytes()]


async def test_on_a_phone_the_screen_stays_live_through_a_pause_and_takes_fingers(serve, visit, site, chromium):
    served = await serve(Answering(lambda request: asyncio.Event().wait()))
    html = "<button onclick='this.textContent = \"Pressed\"'>Press</button><p style='height: 3000px'>"
    async with Browser(site.add(html), chromium=chromium, viewport=(400, 400)) as device:
        run = served.console.launcher.start(Order(task="Wait."), [device])
        page = await visit(served.url, f"/tasks/{run.id}", width=390, has_touch=True, is_mobile=True)
        await press(page, "Pause")
        await expect(page.get_by_role("status")).to_have_text("Paused")
        before = await page.locator("#frame").get_attribute("src")
        await device.page.evaluate("document.body.style.background = 'gold'")
        await expect(page.locator("#frame")).not_to_have_attribute("src", before)
        await press(page, "Take over")
        await expect(page.get_by_role("status")).to_have_text("You are in control")
        await page.touchscreen.tap(*(button := await place_of(page, run, "Press")))
        await expect(device.page.get_by_role("button")).to_have_text("Pressed")
        await page.mouse.move(*button)
        await page.mouse.wheel(0, 200)
        await expect(page.locator("#steps")).to_contain_text('direction="down"')
        assert await device.page.evaluate("scrollY") > 100
        assert await page.evaluate("document.documentElement.scrollWidth") == 390
        await press(page, "Stop")
        await expect(page.locator("#flags")).to_contain_text("Cancelled")
    seen_first = load_run(run.episode.path).steps[0].observation.frame.image()
    assert seen_first.getpixel((300, 300))[2] < 50  # the step is bound to the screen as the person saw it


async def test_a_demonstration_keeps_each_gesture_and_its_answer(serve, visit, site, chromium):
    served = await serve(only_records=True)
    html = "<button>One</button><hr><button>Two</button><hr><button onclick='document.title = prompt()'>Ask</button>"
    async with Browser(site.add(html), chromium=chromium, viewport=(400, 300)) as device:
        run = served.console.launcher.start(Order(task="Show me.", by_hand=True), [device])
        page = await visit(served.url)
        await expect(page.get_by_label("Keyboard")).to_be_focused()
        one, two = [await place_of(page, run, label) for label in ("One", "Two")]
        await page.mouse.click(*one, button="right")
        await page.mouse.down()
        await page.mouse.move(*two)
        await page.mouse.up()
        await page.get_by_label("Element").select_option("button Ask")
        await press(page, "Click")
        await page.get_by_label("Reply to the dialog").fill("Ana")
        await press(page, "OK")
        await expect(page.locator("#page-title")).to_have_text("Ana")
        await page.get_by_label("Answer", exact=True).fill("42")
        await press(page, "It is done")
        await expect(page.get_by_text("You can close this page.")).to_be_visible()
    stored = load_run(run.episode.path)
    actions = [step.decision.actions[0] for step in stored.steps]
    assert [action.name for action in actions] == ["click", "drag", "click", "dialog", "finish"]
    assert (actions[0].button, stored.steps[1].results[0].target.label, stored.answer) == ("right", "One", "42")


async def test_an_agent_that_reaches_the_console_approves_nothing(serve, sent, chromium):
    async def answer(request):
        if "Task: Approve it." not in text_of(request):
            return says(call("send_mail", to="ana"))
        await device.page.get_by_role("button", name="Approve").click()
        await expect(device.page.locator("#problem")).to_contain_text("An agent is at work")
        return FINISH

    served = await serve(Answering(answer))
    await served.until(waiting := await served.start("Mail Ana."), "asking")
    async with Browser(served.url.replace("/?", f"/tasks/{waiting.id}?"), chromium=chromium) as device:
        intruder = served.console.launcher.start(Order(task="Approve it."), [device])
        await intruder.ended()
    assert intruder.episode.ending.outcome == "done"
    assert (waiting.state, sent) == ("asking", [])


async def test_p6_another_sites_page_can_neither_frame_nor_drive_it(serve, visit, site):
    served = await serve()
    page = await visit(served.url)
    other = await page.context.new_page()
    form = f"<form method=post action={served.address('/')}><input name=task value=Pay></form>"
    await other.goto(site.add(f"<iframe src={served.address('/')}></iframe>{form}"))
    assert not await other.frames[1].get_by_role("button", name="Start").count()
    await other.evaluate("document.forms[0].submit()")
    await expect(other.locator("body")).to_contain_text("other sites' pages are refused")
    assert not served.console.launcher.runs


async def test_every_page_fits_a_phone_and_shows_strangers_words_as_text(serve, visit, furnished):
    served = await serve()
    page = await visit(served.url, width=360, is_mobile=True)
    shown = {
        "/inbox": "May pay $84.00",
        "/schedules": "daily 08:00",
        "/profile": "Never upgrades.",
        "/runs": "<img src=x",
        "/evaluations": "100.0%",
        "/training": "update 89",
        "/fleet": "Quarantined",
    }
    for path in MENU:
        assert (await page.goto(served.address(path))).ok
        await expect(page.locator("main")).to_contain_text(shown.get(path, ""))
        assert await page.evaluate("[document.documentElement.scrollWidth, document.images.length]") == [360, 0], path
    await page.goto(served.address("/training"))
    await page.get_by_role("link", name="first-sft").click()
    await expect(page.locator(".curves svg")).to_have_count(2)
    await page.goto(served.address("/evaluations"))
    await page.get_by_role("link", name="reference on sandbox").click()
    await page.goto(await page.locator("a[href$='view.html']").first.evaluate("link => link.href"))
    await expect(page.locator("body")).to_contain_text("Verified")


async def test_the_inbox_schedules_and_profile_change_the_assistants_store(serve, visit, inbox):
    served = await serve()
    page = await visit(served.url, "/inbox")
    await page.get_by_label("A change, or why not").fill("An aisle seat")
    await press(page, "Approve this plan")
    await expect(page.locator("#problem")).to_contain_text("You wrote a change")
    await page.get_by_label("A change, or why not").clear()
    await press(page, "Approve this plan")
    await expect(page.get_by_text("Plan running")).to_be_visible()
    await press(page, "Refuse")
    await expect(page.get_by_text("A run wants to")).to_be_hidden()
    assert inbox.plan(1).state == "running" and not inbox.questions()

    await page.goto(served.address("/schedules"))
    await page.get_by_label("Task", exact=True).fill("Water the plants")
    await page.get_by_label("When").fill("whenever")
    await press(page, "Add")
    await expect(page.locator("#problem")).to_contain_text("is not a time")
    await page.get_by_label("When").fill("mon 6pm")
    await press(page, "Add")
    await expect(page.get_by_label("When")).to_be_empty()  # the list refreshes itself before the new page has come
    await expect(page.get_by_role("listitem")).to_have_count(2)

    await page.goto(served.address("/profile"))
    await page.get_by_label("The only apps").fill("Travel; 微信，Mail,")
    await page.get_by_label("Quiet hours").clear()
    await press(page, "Save")
    await expect(page.get_by_text("Saved")).to_be_visible()
    assert (inbox.preferences().apps, inbox.preferences().quiet) == (("mail", "travel", "微信"), None)
    page.on("dialog", lambda dialog: dialog.accept())
    await press(page, "Erase the profile")
    await expect(page.get_by_text("Nothing yet")).to_be_visible()
    assert not inbox.lessons()
