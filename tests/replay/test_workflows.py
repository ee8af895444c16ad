import asyncio
import json
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from typer.testing import CliRunner

import handeye
from handeye.agent.replay.ledger import open_ledger
from handeye.agent.replay.rows import read_rows, rows_on
from handeye.agent.replay.script import Script
from handeye.agent.replay.workflow import Stage, Workflow
from handeye.assembly.workflows import run_stages
from handeye.cli import app
from handeye.runs.events import Resulted
from handeye.sandbox.apps.contacts import Contact
from handeye.sandbox.device import Sandbox
from local_site import Response

DAILY = """
format = 1

[[stage]]
name = "fetch"
run = "runs/{fetch}"

[[stage]]
name = "enter"
run = "runs/{enter}"
downloaded = "invoices*.csv"
encoding = "cp1252"
key = ["Invoice"]
columns = {{ Number = "Invoice" }}
"""
SIGN_IN = """<h1>Portal</h1><form method=post action=/home><label>User <input name=user></label>
<label>Password <input name=password type=password></label><button>Sign in</button></form>"""
BOOKS = """<h1>New bill</h1><form method=post action=/bills><label>Number <input name=number></label>
<label>Amount <input name=amount></label><button>Save</button></form>"""


async def test_three_mornings_enter_each_invoice_once(site, record, tmp_path, monkeypatch):
    monkeypatch.setenv("HANDEYE_SECRET_PASSWORD", "tulip-harbour")
    invoices, bills = [], []

    def home(hit):
        is_known = hit.body == b"user=clerk&password=tulip-harbour"
        page = f"<!doctype html><h1>Invoices</h1><p>{len(invoices)} listed<p><a href=/export>Download</a>"
        return Response(page, headers={"Set-Cookie": "in=1"}) if is_known else Response(status=403)

    def export(hit):
        table = "Invoice;Supplier;Amount\r\n" + "".join(f"{number};Müller;{amount}\r\n" for number, amount in invoices)
        headers = {"Content-Disposition": f"attachment; filename=invoices-{len(invoices)}.csv"}
        return Response(table.encode("cp1252"), headers=headers) if hit.headers.get("Cookie") else Response(status=403)

    def save(hit):
        bills.append(tuple(value for _, value in parse_qsl(hit.body.decode())))
        return "<h1>Saved</h1>"

    site.pages |= {"/home": home, "/export": export, "/bills": save}
    fetch = await record(
        "Sign in as clerk and download the invoices.",
        "browser",
        ("type", "User", {"text": "clerk"}),
        ("type", "Password", {"text": "{{password}}"}),
        ("click", "Sign in", {}),
        ("click", "Download", {}),
        start=site.add(SIGN_IN),
        secret="password@127.0.0.1",
    )
    enter = await record(
        "Enter the bill T-1 for 1,00.",
        "browser",
        ("type", "Number", {"text": "T-1"}),
        ("type", "Amount", {"text": "1,00"}),
        ("click", "Save", {}),
        start=site.add(BOOKS, "/books", "localhost"),
    )
    bills.clear()
    (daily := tmp_path / "daily.toml").write_text(DAILY.format(fetch=fetch.path.name, enter=enter.path.name))

    for new in (0, 3, 7):
        old = len(invoices)
        invoices[:0] = [(f"R-{number:03}", f"{number + 1}7,50") for number in range(old, old + new)]
        tally = await handeye.run_workflow(daily, runs_dir=tmp_path / "runs")
        assert (tally.outcome, len(tally.entered), len(tally.skipped)) == ("done", new, old), tally.runs[-1].message
        assert sorted(bills) == sorted(invoices)
        assert not any(run.calls for run in tally.runs)
    assert not any(b"tulip-harbour" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


async def test_a_row_that_may_have_been_entered_waits_for_a_word(record, tmp_path):
    def phone():
        return Sandbox(draw=False, language="en", start="Contacts")

    run = await record(
        "Add Ann Roe, 5550101.",
        phone(),
        ("click", r"New contact|\(icon user", {}),
        ("type", "Name", {"text": "Ann Roe"}),
        ("type", "Phone", {"text": "5550101"}),
        ("click", "Save", {}),
    )
    (table := tmp_path / "people.csv").write_text("Name,Phone\nZed One,01\nZed Two,02\n")
    stage, device = Stage(name="add", run=run.path, rows=table, key=["Name"]), phone()

    def go(**options):
        return run_stages([stage], tmp_path / "ledger", on=device, runs_dir=tmp_path / "runs", **options)

    def stop_after_saving(episode, event):
        if isinstance(event, Resulted) and event.result.target and event.result.target.label == "Save":
            first.cancel()

    await asyncio.wait([first := asyncio.create_task(go(on_event=stop_after_saving))])
    with (tmp_path / "ledger").open("a") as ledger:
        ledger.write('{"format":1,"sta')
    tally = await go()
    assert (tally.outcome, tally.in_doubt, tally.entered) == ("gave_up", ["Zed One"], ["Zed Two"])
    tally = await go(entered=["Zed One"])
    assert (tally.outcome, tally.skipped, tally.runs) == ("done", ["Zed One", "Zed Two"], [])
    assert [each.phone for each in device.world[Contact] if each.name.startswith("Zed ")] == ["01", "02"]

    table.write_text("Name,Phoen\nZed Three,03\n")
    with pytest.raises(handeye.SetupError, match="Phoen"):
        await go()
    with open_ledger(tmp_path / "ledger"), pytest.raises(handeye.SetupError, match="Another replay"):
        await go()


def test_the_command_enters_rows_once_from_a_file_or_a_workflow(record, site, tmp_path, monkeypatch):
    site.pages["/bills"] = lambda hit: "<h1>Saved</h1>"
    steps = ("type", "Number", {"text": "T-1"}), ("type", "Amount", {"text": "1,00"}), ("click", "Save", {})
    run = asyncio.run(record("Enter the bill T-1 for 1,00.", "browser", *steps, start=site.add(BOOKS)))
    monkeypatch.chdir(tmp_path)
    Path("bills.csv").write_text("number;Amount\r\nR-1;2,50\r\n", encoding="utf-8-sig")
    Path("bills.toml").write_text(
        f'format = 1\n[[stage]]\nname = "{run.path.name}"\nrun = "runs/{run.path.name}"\n'
        'rows = "bills.csv"\nkey = ["Number"]'
    )

    def replay(*arguments):
        return CliRunner().invoke(app, ["replay", *map(str, arguments), "--json"])

    assert json.loads(replay(run.path, "--rows", "bills.csv", "--key", "Number").stdout)["entered"] == ["R-1"]
    assert json.loads(replay("bills.toml").stdout)["skipped"] == ["R-1"]
    assert 'noted with the key "Number"' in replay(run.path, "--rows", "bills.csv").stderr
    assert "Cannot read" in replay(run.path, "--rows", "no/bills.csv").stderr
    assert not Path("no").exists()
    assert [hit.body for hit in site.hits_of("/bills")][1:] == [b"number=R-1&amount=2%2C50"]


@pytest.mark.parametrize(
    "data",
    [
        'Name,Sum\nZoë,"1,50"\n'.encode(),
        "Name;Sum;;\r\n\r\n Zoë ;1,50;;\r\n;;;\r\n".encode(),
        "sep=;\nMy list, March\n\nName;Sum\nZoë;1,50".encode("utf-8-sig"),
        'Name;Sum\nZoë;="1,50"'.encode(),
        '"Name"\t"Sum"\r\nZoë\t1,50\r\n'.encode("utf-16"),
    ],
)
def test_rows_are_read_as_people_save_them(tmp_path, data):
    (path := tmp_path / "rows.csv").write_bytes(data)
    assert read_rows(path, {"Name", "Sum"}.__contains__) == [{"Name": "Zoë", "Sum": "1,50"}]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("Name,Sum\nZoë,1,50", "Line 2"),
        ("Zoë,1", "names the col"),
        ("Name,Sum\nZoë,1\nTotal,1", "Line 3.*total"),
        ("Name,Sum\nZoë,#REF!", "REF"),
        ("", "names"),
        ("Name,Sum\nZoë,4.91512E+12", "rounded"),
        ("Name,Sum\nZoë,9.40011E+21", "rounded"),
        ("Name,Sum,name\nZoë,1,Ann", "two columns"),
    ],
)
def test_rows_that_could_be_misread_are_refused(tmp_path, text, why):
    (path := tmp_path / "rows.csv").write_text(text)
    with pytest.raises(handeye.SetupError, match=why):
        read_rows(path, {"Name", "Sum"}.__contains__)


def test_a_stage_must_name_an_encoding_other_than_utf_8(tmp_path):
    (path := tmp_path / "rows.csv").write_text("Name\nZoë", "cp1252")
    script, stage = Script(id="", instruction="", moves=(), parameters={"Name": "Ann"}), {"name": "a", "run": "a"}
    with pytest.raises(handeye.SetupError, match=r"line 2.*encoding ="):
        Stage(**stage, rows=path).jobs(script, None)
    assert Stage(**stage, rows=path, encoding="cp1252").jobs(script, None) == {"Zoë": {"Name": "Zoë"}}


async def test_rows_are_taken_from_a_screen_only_if_all_are_in_view(browse):
    table, pattern = (
        "<table><tr><th>No<th>Sum<tr><td>R-1<td>4.50<tr><td>R-2<td>7</table>",
        r"(?P<No>R-\d+) (?P<Sum>\S+)",
    )
    assert rows_on(await (await browse(table)).observe(), pattern) == [
        {"No": "R-1", "Sum": "4.50"},
        {"No": "R-2", "Sum": "7"},
    ]
    with pytest.raises(handeye.SetupError, match="scrolls"):
        rows_on(await (await browse(table * 40)).observe(), pattern)


def test_a_workflow_of_another_format_is_refused(tmp_path):
    (path := tmp_path / "daily.toml").write_text(DAILY.format(fetch="a", enter="b").replace("= 1", "= 2"))
    with pytest.raises(handeye.SetupError, match="format"):
        Workflow.read(path)
