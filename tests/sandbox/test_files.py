"""Files, the editor and Sheets, used by hand."""

from shlex import quote

import pytest

from handeye.core.actions import Click, Key, Shell, Type
from handeye.sandbox import catalog, shell
from handeye.sandbox.apps.editor.document import Document
from handeye.sandbox.apps.files import data, disk
from handeye.sandbox.device import Sandbox
from handeye.sandbox.records import File
from handeye.sandbox.tasks.effects import changes, is_incidental
from handeye.sandbox.tasks.problem import Problem
from handeye.sandbox.tasks.templates import TEMPLATES
from handeye.sandbox.ui.ui import Invalid
from handeye.sandbox.world import Variant, World

catalog.load()


@pytest.fixture
def world():
    return World(Variant.of(0, language="en"))


async def press(device, *keys):
    for key in keys:
        await device.observe()
        part = device.system.tree().find(device.system.top_scope(), key)
        await device.perform(Click(element=device.number(part)))


async def opened(world, path, text):
    disk.write(world, path, text)
    device = Sandbox("desktop", world, start="files", draw=False, with_shell=True)
    await press(device, path)
    return device


async def do(device, *steps):
    """A tuple is a chord, and a string is typed."""
    for step in steps:
        await device.perform(Type(text=step) if isinstance(step, str) else Key(keys=step))


def text(world, path):
    return world[File].first(path=path).text


@pytest.mark.parametrize("name", ["", "..", "a/b", "a\\b", "a\0", "x" * 81, "𠀀" * 70, "documents"])
def test_bad_names_are_refused(world, name):
    with pytest.raises(Invalid):
        disk.free_path(world, "", name)


def test_a_folder_moves_whole_and_never_into_itself(world):
    photos = len(world[File].where(folder=data.CAMERA))
    with pytest.raises(Invalid):
        disk.move(world, "Pictures", data.CAMERA)
    disk.move(world, data.CAMERA, "Desktop")
    disk.relocate(world, "Pictures/Receipts", None)
    assert len(world[File].where(folder="Desktop/Camera")) == photos
    assert [path for path in disk.folders(world) if path.startswith("Pictures")] == ["Pictures"]


def test_a_pictures_text_does_not_tell_what_it_shows(world):
    for path, receipt in data.seeded_receipts(world).items():
        assert str(receipt.total) not in text(world, path)
    for path, (subject, colour) in data.photos(world).items():
        assert not any(word in text(world, path) for word in (*subject, *colour[1:]))


@pytest.mark.parametrize(
    ("commands", "passes"),
    [
        (["mv {old} {new}"], True),
        (["cp {old} {new}", "rm {old}"], True),
        (["cp {old} {new}"], False),
        (["mv {old} {new}; echo >> {new}"], False),
        (["mv {old} {new}; touch stray"], False),
    ],
)
async def test_a_rename_by_shell_is_judged_as_one_in_the_app(commands, passes):
    problem = Problem.pose(TEMPLATES["files.rename"], Variant.of(0))
    old, _, name, _ = problem.subtask.legs[0].way[-1].moves
    paths = {"old": quote(old.key), "new": quote(disk.join(disk.parent(old.key), name.value))}
    world = problem.first.fork()
    for command in commands:
        await shell.run(world, Shell(command=command.format(**paths)))
    assert (problem.verify(world, None).status == "passed") == passes


@pytest.mark.parametrize("name", ["sales_to_sheet", "errors_to_document"])
async def test_the_reference_enters_what_its_command_prints(name):
    problem = Problem.pose(TEMPLATES[f"paperwork.{name}"], Variant.of(0, language="en"))
    command, entry = problem.subtask.legs
    printed = (await shell.run(problem.first.fork(), command.way)).split()
    typed = [move.value for stage in entry.way if stage.guard for move in stage.moves if move.kind == "fill"]
    assert typed
    assert {each.split()[-1] for each in typed} <= set(printed)


@pytest.mark.parametrize("reloads", [False, True])
async def test_saving_a_sheet_overwrites_a_scripts_change_unless_it_was_reloaded(world, reloads):
    device = await opened(world, "a.sheet", "#sheet 1\nx\t1\n")
    await device.perform(Shell(command="echo '#chart bar A1:B2 T' >> a.sheet"))
    await do(device, *[("ctrl", "r")] * reloads, ("down",), "y\t=B1+1\n", ("ctrl", "s"))
    assert text(world, "a.sheet") == "#sheet 1\nx\t1\ny\t=B1+1\n" + "#chart bar A1:B2 T\n" * reloads


@pytest.mark.parametrize("stored", ["#sheet 2\nx\n", "x\n" * 101], ids=["newer", "too large"])
async def test_a_sheet_that_cannot_be_shown_is_never_overwritten(world, stored):
    device = await opened(world, "a.sheet", stored)
    await do(device, ("ctrl", "s"))
    assert "gridcell" not in {element.role for element in (await device.observe()).elements}
    assert text(world, "a.sheet") == stored


@pytest.mark.parametrize(("choice", "kept"), [("Save", "<b>one two</b>"), ("Don't save", "one")])
async def test_unsaved_changes_outlast_the_window_and_closing_asks_about_them(world, choice, kept):
    device = await opened(world, "a.doc", "one")
    first = world.fork()
    await press(device, "text")
    await do(device, ("ctrl", "end"), " two")
    await do(device, ("ctrl", "a"), ("ctrl", "b"), ("ctrl", "i"), ("ctrl", "z"), ("alt", "f4"))
    assert all(map(is_incidental, changes(first, world)))
    await press(device, "a.doc")
    await do(device, ("ctrl", "w"))
    await press(device, choice)
    assert text(world, "a.doc") == kept


def test_styles_follow_their_text():
    document = Document.parse("a <b>big &lt;i&gt; <u>cat</u></b>")
    assert document.text == "a big <i> cat"
    assert Document.parse(document.stored()) == document
    assert document.replaced(document.find("BIG"), "tiny").stored() == "a <b>tiny &lt;i&gt; </b><u><b>cat</b></u>"
    assert document.edited(f"{document.text}\nend").stored().endswith("</u>\nend")
    assert document.reads_as(document.styled(1, 2, "b"))
    assert not document.reads_as(document.styled(0, 1, "b"))
