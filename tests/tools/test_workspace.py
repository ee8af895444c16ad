import csv
import os
import re
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import handeye
from handeye.core.errors import ActionFailed
from handeye.core.reading import MAX_BYTES
from handeye.tools.documents import Document
from handeye.tools.workspace import file_tools
from papers import encoded, pdf
from playing import call, said, text_of

LIST, READ, WRITE = file_tools()


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


async def read(workspace, data, **arguments):
    (workspace / "file").write_bytes(data)
    return await READ.run({"path": "file", **arguments}, workspace)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8-sig", "Name,Preis\nZoë 😀,007"),
        ("utf-16", "Name\tPreis\nZoë\t1,5"),
        ("cp1252", 'Name;Größe;Preis\nMüller;"a\nb";1.234,50 €\nCafé;Señor;3'),
        ("gbk", "姓名,城市,金额\n张伟,北京,100\n王芳,上海,250"),
        ("cp932", "名前,住所,金額\n山田さん,東京都,100\nすずき,大阪府,250"),
        ("cp1251", "Имя;Город;Сумма\nИван Петров;Москва;100\nАнна Смирнова;Казань;250"),
    ],
)
async def test_csv_as_people_save_it(workspace, encoding, text):
    data, stated = text.replace("\n", "\r\n").encode(encoding), {}
    if not encoding.startswith("utf"):
        with pytest.raises(ActionFailed, match="UTF-8, as line 1 shows"):
            await read(workspace, data)
        stated = {"encoding": encoding}
    assert (await read(workspace, data, **stated)).output == text


async def test_a_pdf_gives_its_text_and_its_scans_two_at_a_time(workspace):
    scans = [Image.new("RGB", (210, 297), colour) for colour in ("red", "lime", "blue")]
    data = pdf("The total of this invoice is 42 EUR.", *scans)
    first = await read(workspace, data)
    assert "[Page 1 of 4]\nThe total of this invoice is 42 EUR.\n[Page 2 of 4, shown as an image]" in first.output
    rest = await read(workspace, data, start=int(re.search(r"start=(\d+)", first.output)[1]))
    colours = [frame.image().getpixel((500, 500)) for frame in (*first.images, *rest.images)]
    assert (len(first.images), [colour.index(max(colour)) for colour in colours]) == (2, [0, 1, 2])


async def test_a_picture_is_upright_and_of_a_size_to_send(workspace):
    (turned := Image.Exif())[0x0112] = 6
    (frame,) = (await read(workspace, encoded(Image.new("RGB", (4000, 1000)), "JPEG", exif=turned))).images
    assert frame.size == (500, 2000)


async def test_a_workbook_shows_all_sheets_and_loses_no_cell(workspace):
    book = openpyxl.Workbook()
    book.active.append(["007", None, 0.1 + 0.2, datetime(2026, 3, 4), "=C1*2", True])
    book.create_sheet("März")["B7"] = "a,b"
    book.save(workspace / "a.xlsx")
    assert (await said(READ, workspace, path="a.xlsx")).splitlines() == [
        '[Sheet "Sheet"]',
        '1: ["007", null, 0.3, "2026-03-04", "=C1*2", true]',
        '[Sheet "März"]',
        '7: [null, "a,b"]',
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"%PDF-1.7 torn", "damaged"),
        (b"PK\3\4torn", "damaged"),
        (b"\x89PNG torn", "not an image"),
        (b"\1\0", "not text"),
    ],
)
async def test_what_cannot_be_read_says_why(workspace, data, cause):
    with pytest.raises(ActionFailed, match=cause):
        await read(workspace, data)


async def test_huge_and_special_files_are_refused_at_once(workspace):
    os.mkfifo(workspace / "pipe")
    (workspace / "huge").touch()
    os.truncate(workspace / "huge", MAX_BYTES + 1)
    for path, cause in (("pipe", "not a file"), ("huge", "at most 50 MB")):
        with pytest.raises(ActionFailed, match=cause):
            await said(READ, workspace, path=path)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text("ab \n", min_size=1, max_size=300), st.integers(2, 80), st.sets(st.integers(0, 299)))
def test_the_parts_of_a_document_hold_all_of_it_once(text, length, places):
    places = sorted(place for place in places if place < len(text))
    document = Document(text, pictures={place: lambda place=place: place for place in places})
    start, whole, images = 0, "", []
    while start is not None:
        part = document.part(start, length=length)
        whole += part.output.partition("\n[Characters")[0].strip("…")
        images += part.images
        start = (more := re.search(r"start=(\d+)", part.output)) and int(more[1])
    assert (whole, images) == (text, places)


async def test_find_skips_ahead(workspace):
    data = ("filler\n" * 5000 + "Grand  Total: 9").encode()
    assert "Grand  Total: 9" in (await read(workspace, data, find="grand total")).output
    with pytest.raises(ActionFailed, match="is not in its text"):
        await read(workspace, data, find="(")


@pytest.mark.parametrize("path", ["../outside/a.txt", "link", "door/a.txt", "door/new.txt", "dangling", "ABSOLUTE"])
async def test_p6_no_path_leads_out(workspace, tmp_path, path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "a.txt").write_text("private")
    for name, target in (("link", outside / "a.txt"), ("door", outside), ("dangling", outside / "new.txt")):
        (workspace / name).symlink_to(target)
    path = path.replace("ABSOLUTE", str(outside / "a.txt"))
    attempts = [
        (READ, {"path": path}),
        (WRITE, {"path": path, "text": "", "overwrite": True}),
        (LIST, {"folder": path}),
    ]
    for tool, arguments in attempts:
        with pytest.raises(ActionFailed, match="leads out of the workspace"):
            await tool.run(arguments, workspace)
    assert [file.read_text() for file in outside.iterdir()] == ["private"]
    assert await said(LIST, workspace) == "dangling (link)\ndoor (link)\nlink (link)"


async def test_text_in_a_spreadsheet_stays_text(workspace):
    row = ["=1+1", "@SUM(A1)", " -2+3", "a;=1+1", "-5", "007", "#N/A", -5, 1.5, 12345678901234567, "Zoë"]
    for name in ("a.xlsx", "a.CSV"):
        await said(WRITE, workspace, path=f"out/{name}", rows=[row])
    cells = openpyxl.load_workbook(workspace / "out/a.xlsx").active[1]
    assert [cell.value for cell in cells] == [*row[:9], "12345678901234567", "Zoë"]
    assert "".join(cell.data_type for cell in cells) == "sssssssnnss"
    (written,) = csv.reader((workspace / "out/a.CSV").read_text("utf-8-sig").splitlines())
    assert written == ["'=1+1", "'@SUM(A1)", "' -2+3", "a;'=1+1", *map(str, row[4:])]
    with pytest.raises(ActionFailed, match='give "rows"'):
        await said(WRITE, workspace, path="b.csv", text="=1+1")


async def test_a_file_is_replaced_only_on_purpose(workspace):
    await said(WRITE, workspace, path="a.txt", text="one")
    with pytest.raises(ActionFailed, match="exists already"):
        await said(WRITE, workspace, path="a.txt", text="two")
    await said(WRITE, workspace, path="a.txt", text="three", overwrite=True)
    assert await said(READ, workspace, path="a.txt") == "three"


async def test_in_a_run_nothing_asks_and_an_image_is_stored_once(carry_out, tmp_path):
    Image.new("RGB", (300, 200), "red").save(tmp_path / "photo.png")
    look = call("read_file", path="photo.png")
    run, model = await carry_out(look, call("write_file", path="a.txt", text="red"), look, file=tmp_path / "photo.png")
    assert (run.outcome, (run.path / "workspace/a.txt").read_text()) == ("done", "red")
    (image,) = run.steps[0].results[0].images
    assert model.requests[1].messages[-1].frames == (image,)
    assert [path.name for path in (run.path / "images").iterdir()] == [image.filename]
    report = (run.path / "report.html").read_text()
    assert (report.count("data:image/jpeg"), report.count("An image from the tool")) == (1, 2)


async def test_they_can_be_turned_off_and_give_way_to_the_users_own(carry_out):
    def read_file(workspace: handeye.Workspace):
        return workspace.name

    _, model = await carry_out(file_tools=False)
    assert "list_files" not in text_of(model.requests[0])
    run, _ = await carry_out(call("read_file"), tools=[read_file], approve="all")
    assert run.steps[0].results[0].output == "workspace"
