import zipfile

import openpyxl

from desktops import showing
from handeye import Desktop
from handeye.core.actions import Click, Key, Open, Shell, Type
from handeye.core.geometry import to_point
from handeye.devices.shell import WithShell
from screens import after, click, element, labels, number

TEXT = "Grüße 你好 @/ 🙂"


def is_saved(path):
    return zipfile.is_zipfile(path) and openpyxl.load_workbook(path).active["A1"].value is not None


async def test_s4_calc_opens_what_the_shell_made_and_saves_what_was_typed(tmp_path):
    book = openpyxl.Workbook()
    book.active["C9"] = "kept"
    book.save(tmp_path / "first.xlsx")
    async with Desktop(virtual=True) as screen:
        desktop = WithShell(screen)
        await desktop.begin(tmp_path)
        assert (await desktop.perform(Shell(command="echo $DISPLAY"))).output == screen.environment["DISPLAY"]
        await desktop.perform(Shell(command="mv first.xlsx 'my book.xlsx'"))
        await desktop.perform(Open(target="my book.xlsx"))
        seen = await showing(desktop, lambda seen: "OK" in labels(seen))  # its tip of the day
        await desktop.perform(Click(element=number(seen, "OK")))
        seen = await showing(desktop, lambda seen: "my book" in seen.title and seen.settled)
        assert (seen.location, seen.notices) == ("libreoffice-calc", ())
        assert element(seen, "Sheet Sheet").states == ("focused",)

        await desktop.perform(Type(text=f"{TEXT}\t7\n=6*7\n", clear=True))
        # LibreOffice misreports where this button is. Pressing it asks about the format.
        left, top, _, bottom = element(seen, "Save").box
        assert top >= element(seen, "File").box.bottom
        await desktop.perform(Click(point=to_point((left + 12, (top + bottom) // 2), seen.frame.size)))
        await showing(desktop, lambda seen: seen.title == "Confirm File Format" and seen.settled)
        await desktop.perform(Key(keys="enter"))
        await showing(desktop, lambda _: is_saved(tmp_path / "my book.xlsx"))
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
    seen = await showing(desktop, lambda seen: "Name" in labels(seen))
    seen = await after(desktop, Type(element=number(seen, "Name"), text=TEXT))
    assert element(seen, "Name").value == TEXT
    assert "Done" in labels(await click(desktop, "Go"))
