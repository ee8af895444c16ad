import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handeye.core.actions import Click, Drag, Key, Move, Open, Scroll, Select, Type
from handeye.core.errors import ActionFailed
from screens import after, click, element, labels, number, point


def sample_texts(count, **characters):
    texts = []

    @settings(max_examples=count, derandomize=True, database=None)
    @given(st.text(st.characters(exclude_categories=["Cs", "Cc"], **characters), max_size=40))
    def collect(text):
        texts.append(text)

    collect()
    return texts


async def test_any_unicode_text_arrives_exactly(browse):
    browser = await browse("<input id=a><textarea id=b></textarea>")
    await browser.observe()
    for text in [*sample_texts(20), "x" * 5000 + "🙂", "a\tb"]:
        await browser.perform(Type(element=0, text=text, clear=True))
        assert await browser.page.input_value("#a") == text
    for text in [*sample_texts(10, include_characters="\n"), "one\n\ntwo\n", "\n"]:
        await browser.perform(Type(element=1, text=text, clear=True))
        assert await browser.page.input_value("#b") == text


async def test_a_line_break_is_enter_only_in_a_single_line_field(browse):
    browser = await browse("""<body onkeydown="if (event.key == 'Enter') out.textContent += event.target.ariaLabel">
        <input aria-label=Line><textarea aria-label=Chat></textarea>
        <div aria-label=Rich contenteditable></div><p id=out>""")
    await browser.observe()
    with pytest.raises(ActionFailed, match="single line"):
        await browser.perform(Type(element=0, text="a\nb"))
    seen = await after(
        browser, Type(element=1, text="a\r\nb"), Type(element=2, text="c\nd"), Type(element=0, text="e\n")
    )
    assert [each.value for each in seen.elements[:3]] == ["e", "a\nb", "c\nd"]
    assert labels(seen)[3:] == ["Line"]


@pytest.mark.parametrize("field", ["<input VALUE>", "<input type=email VALUE>", "<div contenteditable>OLD</div>"])
async def test_typing_adds_at_the_end_unless_it_clears(browse, field):
    old = "a-long-text-that-passes-the-middle"
    browser = await browse(field.replace("VALUE", "value=OLD").replace("OLD", old))
    await browser.observe()
    assert (await after(browser, Type(element=0, text="!"))).elements[0].value == old + "!"
    assert (await after(browser, Type(element=0, text="new", clear=True))).elements[0].value == "new"


async def test_inputs_with_pickers_take_whole_values(browse):
    browser = await browse("""<form oninput="out.textContent = event.target.value">
        <input type=date><input type=time><input type=range max=10><input readonly></form><p id=out>""")
    assert "format YYYY-MM-DD" in (await browser.observe()).elements[0].states
    for index, value in enumerate(["2031-02-03", "14:05", "7"]):
        assert labels(await after(browser, Type(element=index, text=value)))[-1] == value
    for index, value, problem in [(0, "03/02/2031", "YYYY-MM-DD"), (2, "11", "0 to 10"), (3, "x", "read-only")]:
        with pytest.raises(ActionFailed, match=problem):
            await browser.perform(Type(element=index, text=value))
    assert [each.value for each in (await browser.observe()).elements[:3]] == ["2031-02-03", "14:05", "7"]


async def test_b1_a_native_select_lists_its_options_and_fires_its_events(browse):
    browser = await browse("""<select aria-label=Size oninput="out.append('input ')" onchange="out.append(value)">
        <option>Small<option value=l>Large<option disabled>Huge</select><button onclick="out.append('!')">Go</button>
        <select aria-label=Extras multiple><option>Ham<option>Egg</select><p id=out>""")
    seen = await browser.observe()
    assert element(seen, "Size").options == ("Small", "Large", "Huge")
    assert "select" in (await browser.perform(Click(point=point(seen, "Size")))).output
    for option, problem in [("Tiny", '"Small", "Large"'), ("Huge", "disabled")]:
        with pytest.raises(ActionFailed, match=problem):
            await browser.perform(Select(element=0, option=option))
    extras = number(seen, "Extras")
    chosen = [
        Select(element=0, option="large"),
        Select(element=extras, option="Ham"),
        Select(element=extras, option="Egg"),
    ]
    seen = await after(browser, *chosen, Click(element=1))
    assert labels(seen)[-1] == "input l!"
    assert (element(seen, "Size").value, element(seen, "Extras").value) == ("Large", "Ham, Egg")


async def test_buttons_modifiers_and_hover(browse):
    browser = await browse("""<style>#tip {display: none} button:hover + #tip {display: inline}</style>
        <button onmouseup="out.textContent = [event.button, event.shiftKey]">B</button><span id=tip>Tip</span>
        <p id=out>""")
    assert labels(await browser.observe()) == ["B"]
    assert labels(await after(browser, Move(element=0))) == ["B", "Tip"]
    assert labels(await click(browser, "B", modifiers=["shift"]))[-1] == "0,true"
    assert labels(await click(browser, "B", button="right"))[-1] == "2,false"


async def test_native_drag_and_drop(browse):
    browser = await browse("""<p draggable=true ondragstart="event.dataTransfer.setData('text', 'parcel')">From</p>
        <p ondragover="event.preventDefault()" ondrop="textContent = event.dataTransfer.getData('text')">To</p>""")
    await browser.observe()
    assert labels(await after(browser, Drag(start=0, end=1))) == ["From", "parcel"]


async def test_d4_chords_reach_the_page_and_unknown_keys_fail(browse):
    browser = await browse("<input value='one two' onkeydown='out.textContent = event.key + event.ctrlKey'><p id=out>")
    await browser.observe()
    seen = await after(browser, Type(element=0, text=""), Key(keys="Ctrl+ArrowLeft"), Key(keys="shift+x"))
    assert seen.elements[0].value == "one Xtwo"
    assert labels(await after(browser, Key(keys="ctrl++")))[-1] == "+true"
    seen = await after(browser, Key(keys="ctrl+a"), Key(keys="ctrl+c"), Key(keys="end"), Key(keys="ctrl+v"))
    assert seen.elements[0].value == "one Xtwo" * 2
    with pytest.raises(ActionFailed, match="no volume_up key"):
        await browser.perform(Key(keys=["ctrl", "volume_up"]))
    assert labels(await after(browser, Key(keys="a")))[-1] == "afalse"


async def test_d4_stopping_during_a_drag_lets_go(browse):
    browser = await browse("<body style='height: 500px' onmousedown='held = true' onmouseup='held = false'>")
    await browser.observe()
    dragging = asyncio.create_task(browser.perform(Drag(start=(100, 100), end=(500, 500), seconds=10)))
    await browser.page.wait_for_function("window.held")
    dragging.cancel()
    await asyncio.wait([dragging])
    assert await browser.page.evaluate("held") is False


async def test_d5_the_wheel_turns_the_area_under_the_point(browse):
    browser = await browse("""<body style="height: 5000px; width: 5000px; margin: 0">
        <div id=side style="position: fixed; width: 200px; height: 400px; overflow: auto"><p style="height: 3000px">""")
    await browser.observe()
    await after(browser, Scroll(point=(50, 50), direction="down", amount=0.5))
    assert await browser.page.evaluate("[side.scrollTop, scrollY]") == [360, 0]
    seen = await after(browser, Scroll(direction="down", amount=1), Scroll(direction="right", amount=0.5))
    assert await browser.page.evaluate("[side.scrollTop, scrollY, scrollX]") == [360, 720, 640]
    assert seen.more == ("above", "below", "left", "right")


async def test_c4_an_action_is_bound_to_the_page_and_size_that_were_seen(browse, site):
    browser = await browse("<button onclick=\"fetch('/pressed')\">B</button>")
    press = Click(point=point(await browser.observe(), "B"))
    await browser.page.set_viewport_size({"width": 700, "height": 900})
    with pytest.raises(ActionFailed, match="changed size"):
        await browser.perform(press)
    assert (await browser.observe()).frame.size == (700, 900)
    await browser.page.reload()
    with pytest.raises(ActionFailed, match="no longer"):
        await browser.perform(press)
    assert not site.hits_of("/pressed")


async def test_history_keys_and_open(browse, site):
    browser = await browse("First")
    await browser.observe()
    with pytest.raises(ActionFailed, match="no page to go back"):
        await browser.perform(Key(keys="back"))
    second = site.add("Second", "/second")
    assert (await browser.perform(Open(target=second.removeprefix("http://")))).surprise == "the page changed"
    assert (await browser.observe()).location == second
    assert labels(await after(browser, Key(keys="back"))) == ["First"]
    assert labels(await after(browser, Key(keys="alt+right"))) == ["Second"]
    site.add("Renewed", "/second")
    assert labels(await after(browser, Key(keys="F5"))) == ["Renewed"]


@pytest.mark.parametrize("target", ["file:///etc/passwd", "javascript:alert(1)", "chrome://version", "notes; echo hi"])
async def test_p1_only_web_addresses_open(browse, target):
    browser = await browse("Home")
    with pytest.raises(ActionFailed, match="Only http"):
        await browser.perform(Open(target=target))
    assert labels(await browser.observe()) == ["Home"]


async def test_c5_a_frame_has_the_pixels_of_its_scale(browse, site):
    site.add("Popped", "/popup")
    browser = await browse("<a href=/popup target=_blank>Open</a>", viewport=(300, 200), scale=2)
    assert (await browser.observe()).frame.size == (600, 400)
    assert (await click(browser, "Open")).frame.size == (600, 400)


async def test_a_target_that_flickers_under_the_pointer_is_still_pressed(browse):
    browser = await browse("""<p id=out></p><button onclick="out.textContent = 'pressed'"
        onmouseover="onmouseover = null; hidden = true; setTimeout(() => (hidden = false), 100)">Go</button>""")
    assert "pressed" in labels(await click(browser, "Go"))


async def test_what_the_pointer_s_arrival_puts_under_it_is_not_pressed(browse, site):
    browser = await browse("""<style>button {display: none; position: absolute; inset: 0}
        p:hover button {display: block}</style><p style="position: relative; cursor: pointer">Row
        <button onclick="fetch('/deleted')">Delete</button>""")
    at_row = Click(point=point(await browser.observe(), "Row"))
    assert (await browser.locate(at_row)).label == "Row"
    with pytest.raises(ActionFailed, match="nothing was pressed"):
        await browser.perform(at_row)
    assert "Delete" in labels(await browser.observe())
    assert not site.hits_of("/deleted")


async def test_the_gate_learns_of_far_totals_and_of_where_a_drag_ends(browse):
    browser = await browse("""<form><input aria-label=Name><button>Pay</button></form>
        <aside><b>Total</b><i>$20.50</i></aside><p draggable=true>File</p><p class=trash>Here</p>""")
    seen = await browser.observe()
    assert (await browser.locate(Click(element=number(seen, "Pay")))).totals[0].startswith("Total $20.50")
    assert "trash" in (await browser.locate(Drag(start=number(seen, "File"), end=number(seen, "Here")))).onto


async def test_selected_text_is_reported(browse):
    seen = await click(await browse("<p style='width: fit-content'>word</p>"), "word", count=2)
    assert seen.notices == ('Selected text: "word"',)
