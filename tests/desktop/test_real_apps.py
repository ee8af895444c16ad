import openpyxl

from handeye import Desktop
from handeye.core.actions import Click, Key, Open, Shell, Type
from handeye.devices.shell import WithShell
from screens import after, click, element, labels, number

TEXT = "Grüße 你好 @/ 🙂"


async def test_s4_calc_opens_what_the_shell_made_and_saves_what_was_typed(tmp_path):
    book = openpyxl.Workbook()
    book.active["C9"] = "kept"
    book.save(tmp_path / "first.xlsx")
    async with Desktop(virtual=True) as screen:
        desktop = WithShell(screen)
        await desktop.begin(tmp_path)
        await desktop.perform(Shell(command="mv first.xlsx 'my book.xlsx'"))
        seen = await after(desktop, Open(target="my book.xlsx"))
        while not seen.title.startswith("Tip of the Day"):
            seen = await desktop.observe()
        seen = await click(desktop, "OK")
        assert (seen.location, seen.notices, seen.settled) == ("libreoffice-calc", (), True)
        assert "focused" in element(seen, "Sheet Sheet").states

        seen = await after(desktop, Type(text=f"{TEXT}\t7\n=6*7\n", clear=True))
        # LibreOffice misreports where this button is. Pressing it asks about the format.
        saving = [index for index, each in enumerate(seen.elements) if (each.role, each.label) == ("button", "Save")]
        left, top, _, bottom = seen.elements[saving[0]].box
        assert top >= element(seen, "File").box.bottom
        await desktop.perform(Click(point=((left + 12) / 1.28, (top + bottom) / 2 / 0.8)))
        await after(desktop, Key(keys="enter"))
        while openpyxl.load_workbook(tmp_path / "my book.xlsx").active["A1"].value is None:
            await desktop.observe()
        await desktop.close()
    sheet = openpyxl.load_workbook(tmp_path / "my book.xlsx").active
    assert [sheet[cell].value for cell in ("A1", "B1", "A2", "C9")] == [TEXT, 7, "=6*7", "kept"]


async def test_a_page_in_chromium_is_read_and_typed_into(person, site):
    page = site.add("<title>Form</title><input aria-label=Name><button onclick=\"this.textContent='Done'\">Go</button>")
    quiet = ["--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-gpu"]
    only_here = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    flags = [*quiet, only_here, "--no-sandbox", "--force-renderer-accessibility", "--password-store=basic"]
    desktop, _ = await person.hand_over()
    await person.start("chromium", *flags, f"--app={page}", title="Form", ACCESSIBILITY_ENABLED="1")
    while "Name" not in labels(seen := await desktop.observe()):
        pass
    seen = await after(desktop, Type(element=number(seen, "Name"), text=TEXT))
    assert element(seen, "Name").value == TEXT
    assert "Done" in labels(await click(desktop, "Go"))
