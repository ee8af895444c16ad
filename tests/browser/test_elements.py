import pytest

from handeye.core.actions import Click, Scroll, Type
from handeye.core.errors import ActionFailed
from screens import after, click, element, labels, number, point


def listed(observation):
    return [(each.role, each.label) for each in observation.elements]


async def test_controls_and_text_are_listed_in_reading_order(browse):
    browser = await browse("""
        <h1>Orders</h1><p>See <b>all</b> of <a href=/x>them</a> now.</p>
        <label>City <input value=Porto></label><label for=p>Password</label><input id=p type=password value=hunter2>
        <p>Zip <input></p><label><input type=checkbox checked> Gift</label><button disabled>Next</button>
        <button aria-label=Close>×</button><img alt=Logo width=20 height=20 src="data:,">
        <div style="cursor: pointer">Card</div><span id=s class="icon-trash" style="padding: 9px"></span>
        <script>s.addEventListener("click", () => {})</script>""")
    seen = await browser.observe()
    assert listed(seen) == [
        *[("heading", "Orders"), ("text", "See all of"), ("link", "them"), ("text", "now.")],
        *[("textbox", "City"), ("password", "Password"), ("text", "Zip"), ("textbox", "Zip"), ("checkbox", "Gift")],
        *[("button", "Next"), ("button", "× (Close)"), ("image", "Logo"), ("clickable", "Card")],
        ("clickable", "(icon trash)"),
    ]
    assert element(seen, "City").value == "Porto"
    assert "hunter2" not in seen.model_dump_json()
    assert element(seen, "Gift").states == ("checked",)
    assert element(seen, "Next").states == ("disabled",)


async def test_what_is_hidden_or_covered_is_left_out(browse):
    browser = await browse("""
        <button>Shown</button><button hidden>A</button><button style="visibility: hidden">B</button>
        <div style="opacity: 0"><button>C</button></div><button style="position: absolute; left: -999px">D</button>
        <div style="height: 0; overflow: hidden"><button>E</button></div>
        <details><summary>More</summary>F <button>G</button></details>
        <div style="position: relative"><button>H</button> I
          <div style="position: absolute; inset: 0; background: white"></div></div>
        <p style="margin-top: 2000px">J <button style="position: fixed; top: 200px">Fixed</button></p>
        <script>"K"</script>""")
    seen = await browser.observe()
    assert labels(seen) == ["Shown", "More", "Fixed"]
    assert seen.more == ("below",)


async def test_a_modal_hides_the_page_behind_it(browse):
    browser = await browse("<button onclick=d.showModal()>Open</button> text<dialog id=d><button>Inside</button>")
    seen = await browser.observe()
    assert (await browser.perform(Click(element=number(seen, "Open")))).surprise == "a dialog opened"
    with pytest.raises(ActionFailed, match="covered"):
        await browser.perform(Click(element=number(seen, "Open")))
    assert labels(await browser.observe()) == ["Inside"]


@pytest.mark.parametrize("mode", ["open", "closed"])
async def test_shadow_dom_is_listed_and_usable(browse, mode):
    browser = await browse(f"""<x-field>Save</x-field><p id=out></p><script>
        const root = document.querySelector("x-field").attachShadow({{mode: "{mode}"}});
        root.innerHTML = "<input placeholder=Note><button><slot></slot></button>";
        root.lastChild.onclick = () => (out.textContent = "saved " + root.firstChild.value);</script>""")
    seen = await browser.observe()
    assert listed(seen) == [("textbox", "Note"), ("button", "Save")]
    seen = await after(browser, Type(element=0, text="milk"), Click(element=1))
    assert "saved milk" in labels(seen)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_nested_frames_are_listed_and_usable(browse, site, host):
    inner = site.add("<input placeholder=Card><button onclick='this.textContent = `Got`'>Deep</button>", "/inner")
    outer = site.add(f"<p>Middle</p><iframe src={inner} style='padding: 13px'></iframe>", "/outer", host)
    browser = await browse(f"""<div style="height: 70px"></div><iframe src={outer} width=600 height=300
        style="margin-left: 90px; transform: scale(0.8)"></iframe><button>After</button>""")
    seen = await browser.observe()
    assert labels(seen) == ["Middle", "Card", "Deep", "After"]
    assert (await browser.locate(Click(point=point(seen, "Deep")))).location == inner
    seen = await after(browser, Type(element=1, text="4242"), Click(point=point(seen, "Deep")))
    assert element(seen, "Card").value == "4242"
    assert "Got" in labels(seen)


async def test_a_frame_s_elements_are_hidden_by_what_covers_the_frame(browse):
    browser = await browse("""<iframe srcdoc="<button>Top</button><p style='margin-top: 70px'><button>Low</button>">
        </iframe><div style="position: absolute; inset: 0; height: 60px; background: white"></div>
        <iframe sandbox srcdoc="<p style='margin-top: 80px'>No scripts here"></iframe>""")
    assert labels(await browser.observe()) == ["Low", "No scripts here"]


async def test_a_label_stands_in_for_its_hidden_control(browse):
    browser = await browse("<input id=c type=checkbox hidden><label for=c>Dark mode</label>")
    assert element(await click(browser, "Dark mode"), "Dark mode").states == ("checked",)


async def test_a_delegating_list_keeps_its_items_and_a_card_is_clicked_beside_its_button(browse):
    browser = await browse("""<ul style="width: 99px" onclick="0"><li>One<li>Two</ul>
        <div style="cursor: pointer; width: 200px; text-align: center" id=card
          onclick="out.textContent = event.target.id" aria-label=Card>a <button id=inner>Inner</button> b</div>
        <p id=out></p>""")
    assert {"One", "Two"} <= set(labels(await browser.observe()))
    assert labels(await click(browser, "a Inner b (Card)"))[-1] == "card"


ROWS = """<ul id=list></ul><script>
    let names = ["Ana", "Bo", "Cy"];
    const row = (name) => `<li><span>${name}</span> <button>Drop</button></li>`;
    list.innerHTML = names.map(row).join("");
    list.onclick = ({target}) => {
      names = names.filter((name) => name != target.previousElementSibling.textContent);
      DRAW
    };</script>"""


@pytest.mark.parametrize(
    "draw",
    [
        "list.innerHTML = names.map(row).join('')",
        "list.lastChild.remove(); names.forEach((name, at) => list.children[at].firstChild.textContent = name)",
    ],
    ids=["nodes replaced", "nodes reused for other rows"],
)
async def test_an_element_number_keeps_meaning_the_same_row(browse, draw):
    browser = await browse(ROWS.replace("DRAW", draw))
    ana, bo, _ = (at for at, label in enumerate(labels(await browser.observe())) if label == "Drop")
    await browser.perform(Click(element=ana))
    with pytest.raises(ActionFailed, match="gone"):
        await browser.perform(Click(element=ana))
    remaining = labels(await after(browser, Click(element=bo)))
    assert "Cy" in remaining
    assert "Bo" not in remaining


async def test_a_scrolling_area_says_where_there_is_more(browse):
    browser = await browse("<div aria-label=Terms style='height: 60px; overflow: auto'><p style='height: 90px'>x</div>")
    assert element(await browser.observe(), "Terms").states == ("more below",)
    assert element(await after(browser, Scroll(element=0, direction="down", amount=1)), "Terms").states == (
        "more above",
    )
    assert "nothing more below" in (await browser.perform(Scroll(element=0, direction="down"))).output


async def test_a_crowded_screen_is_cut_with_a_notice(browse):
    seen = await (await browse("<body style='font-size: 8px'>" + "<a href=#>x</a> " * 3000)).observe()
    assert len(seen.elements) <= 401
    assert any("list is full" in notice for notice in seen.notices)


async def test_pages_with_odd_text_and_patched_builtins_are_read(browse):
    browser = await browse("""<title>t</title><form><input name=matches><input name=elements><input name=children>
        <button id=b></button></form><script>
        document.title = b.textContent = "half \\ud83d"; Array.prototype.toJSON = () => "broken";</script>""")
    seen = await browser.observe()
    assert labels(seen) == ["matches", "elements", "children", "half �"]
    assert (await browser.locate(Click(element=3))).label == "half �"
    assert seen.model_dump_json()


async def test_a_pager_that_is_redrawn_can_be_pressed_again(browse):
    browser = await browse("""<div id=pager></div><script>let page = 0;
        const next = () => (pager.innerHTML = `<button onclick=next()>Next</button> Page ${++page}`);
        next()</script>""")
    await browser.observe()
    assert labels(await after(browser, Click(element=0), Click(element=0))) == ["Next", "Page 3"]
