"""Dialogs, tabs and files."""

import pytest

from handeye.core.actions import AnswerDialog, Click, Key, Open, Tab, Upload
from handeye.core.errors import ActionFailed
from handeye.devices.transfers import safe_name
from local_site import Response
from screens import after, click, labels, number


async def test_b2_the_model_sees_and_answers_dialogs(browse):
    browser = await browse("""<button onclick="out.textContent = confirm('Erase draft?')">Erase</button>
        <button onclick="const name = prompt('Name?', 'Ana'); alert('Hi');
          setTimeout(() => out.textContent = name, 200)">Ask</button><p id=out>""")
    seen = await browser.observe()
    assert (await browser.perform(Click(element=0))).surprise == "a dialog opened"
    asked = await browser.observe()
    assert (asked.dialog.kind, asked.dialog.text, asked.frame) == ("confirm", "Erase draft?", seen.frame)
    with pytest.raises(ActionFailed, match="answered first"):
        await browser.perform(Click(point=(5, 5)))
    assert labels(await after(browser, AnswerDialog(accept=False)))[-1] == "false"

    assert (await click(browser, "Ask")).dialog.default == "Ana"
    assert (await after(browser, AnswerDialog(accept=True, text="Bo"))).dialog.text == "Hi"
    assert labels(await after(browser, AnswerDialog(accept=True)))[-1] == "Bo"
    with pytest.raises(ActionFailed, match="No native dialog"):
        await browser.perform(AnswerDialog(accept=True))


async def test_b2_a_dialog_while_loading(browse):
    browser = await browse("<script>alert('Welcome')</script>Loaded")
    assert (await browser.observe()).dialog.text == "Welcome"
    assert labels(await after(browser, AnswerDialog(accept=True))) == ["Loaded"]


async def test_b2_leaving_unsaved_work_is_asked_about(browse, site):
    browser = await browse("<button onclick='onbeforeunload = (event) => event.preventDefault()'>Edit</button>")
    await click(browser, "Edit")
    for leave in [Open(target=site.add("Away", "/away")), Tab(index=0, close=True)]:
        assert (await after(browser, leave)).dialog.kind == "beforeunload"
        assert labels(await after(browser, AnswerDialog(accept=False))) == ["Edit"]
    await after(browser, Open(target=site.url("/away")))
    assert labels(await after(browser, AnswerDialog(accept=True))) == ["Away"]


async def test_b4_a_sign_in_popup_is_followed_and_left(browse, site):
    site.add("<button onclick=\"opener.postMessage('Ana', '*'); window.close()\">Continue</button>", "/sign-in")
    site.add(Response(status=302, headers={"Location": site.url("/sign-in?delay=0.3", "localhost")}), "/start")
    browser = await browse("""<button onclick="const w = window.open(''); setTimeout(() => w.location = '/start', 300)"
        >Sign in</button><script>onmessage = ({data}) => setTimeout(() => document.body.append(data), 200)</script>""")
    seen = await click(browser, "Sign in")
    assert labels(seen) == ["Continue"]
    assert [tab.active for tab in seen.tabs] == [False, True]
    seen = await after(browser, Click(element=0))
    assert (labels(seen), seen.tabs) == (["Sign in", "Ana"], ())


async def test_tabs_open_switch_and_close(browse, site):
    site.add("<title>Two</title>Second", "/two")
    browser = await browse("<title>One</title><a href='/two?delay=0.4' target=_blank>New</a> <a href=/two>Same</a>")
    seen = await click(browser, "New")
    assert (labels(seen), [tab.title for tab in seen.tabs]) == (["Second"], ["One", "Two"])
    assert (await after(browser, Key(keys="back"))).title == "One"
    assert len((await click(browser, "Same", modifiers=["ctrl"])).tabs) == 3
    with pytest.raises(ActionFailed, match="no tab 3"):
        await browser.perform(Tab(index=3))
    assert (await after(browser, Tab(index=2, close=True), Tab(index=1))).title == "Two"
    seen = await after(browser, Key(keys="ctrl+w"), Key(keys="ctrl+w"))
    assert (seen.location, seen.tabs) == ("about:blank", ())


async def test_b3_uploads_come_only_from_the_workspace(browse, tmp_path, tmp_path_factory):
    private = tmp_path_factory.mktemp("private") / "key"
    private.write_text("secret")
    (tmp_path / "link").symlink_to(private)
    (tmp_path / "简历 1.txt").write_text("hello")
    browser = await browse("""<input id=f type=file hidden onchange="files[0].text().then((t) => out.append(t))">
        <button onclick=f.click()>Attach</button><p id=out>""")
    await browser.observe()
    for path in [str(private), "link", f"../{private.parent.name}/key", "missing", "a\0b"]:
        with pytest.raises(ActionFailed, match="not a file in the workspace"):
            await browser.perform(Upload(element=0, paths=[path]))
    with pytest.raises(ActionFailed, match="No file chooser"):
        await browser.perform(Upload(paths=["简历 1.txt"]))
    assert "file chooser" in (await after(browser, Click(element=0))).notices[0]
    assert labels(await after(browser, Upload(paths=["简历 1.txt"])))[-1] == "hello"
    with pytest.raises(ActionFailed, match="single file"):
        await browser.perform(Upload(element=0, paths=["简历 1.txt"] * 2))


async def test_b3_downloads_are_reported_under_safe_unique_names(browse, site, tmp_path):
    site.add(Response("a,b", headers={"Content-Disposition": 'attachment; filename="../report.csv"'}), "/file")
    site.add(Response(b"%PDF-1.4", headers={"Content-Type": "application/pdf"}), "/paper.pdf")
    browser = await browse("""<a href="/file?delay=0.3">Get</a> <a href=/file target=_blank>Tab</a>
        <a href=/paper.pdf>PDF</a> <a download=note.txt href="data:,hi">Data</a>""")
    for label in ["Get", "Tab", "PDF", "Data"]:
        seen = await click(browser, label)
        assert [notice.split()[0] for notice in seen.notices] == ["Downloaded"], label
        assert number(seen, "Get") == 0
    assert (await after(browser, Open(target=site.url("/file")))).notices[0].startswith("Downloaded")
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == ["%PDF-1.4", "a,b", "a,b", "a,b", "hi"]


@pytest.mark.parametrize(
    ("suggested", "name"),
    [("../../.bashrc", "_.._.bashrc"), (".env", "env"), ("", "download"), ("CON.txt", "_CON.txt"), ("-rf\n", "rf")],
)
def test_b3_download_names(suggested, name):
    assert safe_name(suggested) == name


def test_b3_a_long_download_name_keeps_its_extension():
    name = safe_name("茶" * 300 + ".pdf")
    assert name.endswith("茶.pdf")
    assert len(name.encode()) <= 200
