"""Every reader of a user's file, with every way of saving one."""

import json

import pytest
from PIL import Image

from handeye.agent.replay.rows import read_rows
from handeye.agent.replay.workflow import Workflow
from handeye.assembly.advisers import read_schema
from handeye.assembly.prompts import read_prompt
from handeye.assembly.settings import read_config
from handeye.core.errors import HandeyeError, SetupError
from handeye.core.images import as_seen
from handeye.core.reading import decoded, read_json, read_text, read_toml
from handeye.core.trajectory import Task
from handeye.data.knowledge.passages import passages
from handeye.fleet.inventory import read_inventory
from handeye.models.scripted import Scripted
from handeye.suites.grounding.own import OwnGrounding
from handeye.suites.own.format import SuiteFile
from handeye.suites.records import read_records
from handeye.tools.mcp.config import read_servers
from handeye.tools.prose import read_prose

WORDS = "Zoë 你好"


def instruction(path):
    return SuiteFile(path).tasks["007"].instruction


READERS = {
    "config.toml": ('\nStart = "@"\n', lambda path: read_config(path)["start"]),
    "inventory.toml": ('[[Machine]]\nName = "@"\nkind = "a"\n', lambda path: read_inventory(path)[0].name),
    "flow.toml": ('format = 1\n[[stage]]\nname = "@"\nrun = "a"\n', lambda path: Workflow.read(path).stage[0].name),
    "mcp.json": ('{"servers":\n{"@": {"command": "x"}}}', lambda path: read_servers(path)[0].name),
    "schema.json": ('{\n"title": "@"}', lambda path: read_schema(path)["title"]),
    "script.json": ('[\n"@"]', lambda path: next(Scripted.from_file(path)._replies)),
    "prompt.txt": ("@", read_prompt),
    "note.md": ("@", read_prose),
    "page.html": ("<p>\n@", read_prose),
    "talk.srt": ("1\n00:00:01,000 --> 00:00:02,000\n@\n\n", lambda path: next(passages(path))),
    "rows.csv": ("March\n\n Name ;Sum\n@;1\n;\n", lambda path: read_rows(path, "Name".__eq__)[0]["Name"]),
    "suite.YML": ("- ID: 007\n  instruction: @\n  answer: no\n", instruction),
    "suite.jsonl": ('\n{"ID": "007", "instruction": "@", "answer": 1}\n', instruction),
    "suite.json": ('[\n{"ID": "007", "instruction": "@", "answer": 1}]', instruction),
    "suite.txt": ("Tasks\nID\tInstruction\tAnswer\n007\t@\tno\n", instruction),
}


@pytest.mark.parametrize("name", READERS)
def test_each_way_of_saving_gives_the_same_and_no_encoding_is_guessed(tmp_path, name):
    text, read = READERS[name]
    text, path = text.replace("@", WORDS), tmp_path / f"我的 {name}"
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):
        for ending in ("\n", "\r\n", "\r"):
            path.write_text(text, encoding, newline=ending)
            assert read(path) == WORDS
    for encoding in ("gb18030", "utf-16-le"):
        path.write_text(text, encoding)
        with pytest.raises(HandeyeError, match=r"Save it .*as UTF-8"):
            read(path)


def records(path):
    return read_records(path, ["id"])


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 300}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("name", "text", "read", "cause"),
    [
        ("a.json", "[" * 60 + "]" * 60, read_json, "over 50 levels"),
        ("a.json", "[" * 100_000, read_json, "over 50 levels"),
        ("a.toml", "a = " + "[" * 100_000, read_toml, "over 50 levels"),
        ("a.yaml", "- " * 2000, records, "over 50 levels"),
        ("a.yaml", ALIASES, records, "over 5,000,000 values"),
        ("a.txt", "a" * 1001, lambda path: read_text(path, limit=1000), "limit of 0.001 MB"),
        ("a.txt", "a", lambda path: read_text(path, "klingon"), "no encoding 'klingon'"),
        ("a.jsonl", '{}\n{"id": 1, "id": 2}', records, "Line 2.*id is given twice"),
        ("a.yaml", "- id: 1\n  id: 2", records, "id is given twice"),
        ("a.yaml", "- instruction: Close issue #12", records, "Quote the text"),
        ("a.toml", 'a = 1\nb = "C:\\Users"', read_toml, "line 2.*single quotes"),
        ("a.toml", "b = “x”", read_toml, "curly quotes"),
        ("a.xlsx", "", records, "Save a workbook as CSV"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "",
)
def test_what_would_be_misread_or_is_too_much_names_the_cause(tmp_path, name, text, read, cause):
    (path := tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(SetupError, match=cause):
        read(path)


def test_yaml_keeps_its_values_as_written_but_for_nothing(tmp_path):
    (path := tmp_path / "a.yaml").write_text("{a: no, b: 010, c: 2026-01-02, d: null, e: 'null', f: 1.10} # why")
    assert list(records(path).values()) == ["no", "010", "2026-01-02", "", "null", "1.10"]


def test_big_endian_marks_and_a_flood_of_carriage_returns():
    assert {decoded("\ufeffé\r\r\nb".encode(each), "It") for each in ("utf-16-be", "utf-32-be")} == {"é\nb"}
    assert decoded(b"\r" * 500_000, "It") == "\n" * 500_000


def test_joined_files_keep_no_mark(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("id\r\n1\r\n".encode("utf-8-sig") * 2)
    assert records(path) == [{"id": "1"}] * 2


def test_documents_that_state_their_encoding(tmp_path):
    (page := tmp_path / "a.htm").write_text('<meta content="text/html; charset=gbk"><p>你好', "gbk")
    (wordpad := tmp_path / "a.rtf").write_bytes(rb"{\rtf1\ansi Zo\'eb}" + b"\r\n\0")
    assert (read_prose(page), read_prose(wordpad).strip()) == ("你好", "Zoë")


@pytest.mark.parametrize(
    ("mode", "colour", "suffix", "options", "grey"),
    [
        ("RGBA", (0, 0, 0, 0), "png", {}, 255),
        ("RGBA", (9, 9, 9, 255), "png", {}, 9),
        ("LA", (0, 0), "png", {}, 255),
        ("P", 0, "png", {"transparency": 0}, 255),
        ("I;16", 100 * 257, "png", {}, 100),
        ("CMYK", (0, 0, 0, 155), "jpg", {}, 100),
    ],
)
async def test_a_grounding_set_shows_its_images_as_a_viewer_does(tmp_path, mode, colour, suffix, options, grey):
    Image.new(mode, (64, 32), colour).save(tmp_path / (name := f"图 1.{suffix}"), **options)
    (path := tmp_path / "set.jsonl").write_text(
        json.dumps({"image": f".\\{name}", "instruction": "It", "absent": True})
    )
    lease = await OwnGrounding(str(path)).environment(Task(instruction="", id="1")).reset()
    frame = (await lease.devices[0].observe()).frame
    assert frame.image().getpixel((5, 5)) == as_seen(tmp_path / name).getpixel((5, 5)) == (grey,) * 3
