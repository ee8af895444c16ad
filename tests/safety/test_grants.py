import json
import re
from decimal import Decimal

import pytest
from typer.testing import CliRunner

from handeye.agent.gate.grants import Grant, grant_for
from handeye.agent.gate.money import sums_in
from handeye.cli import app
from handeye.core.actions import Click, Shell
from handeye.core.observation import Target
from handeye.core.protocols import Proposal
from handeye.devices.none import NoScreen

DEVICE = NoScreen().info
SEND = [("click", {"on": "Send"})]


def press(label="Pay", count=1, location="https://shop.test/cart", **target):
    return Proposal(Click(element=0, count=count), Target(label=label, location=location, **target), DEVICE)


def command(text):
    return Proposal(Shell(command=text), None, DEVICE)


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("$1,299.50", "1299.5", "$"),
        ("1.299,50 €", "1299.5", "€"),
        ("1 299 EUR", "1299", "€"),
        ("$1.299", "1299", "$"),
        ("1.5万元", "15000", "¥"),
        ("$2 million", "2000000", "$"),
        ("CA$5", "5", "CA$"),
    ],
)
def test_sums(text, amount, currency):
    assert sums_in(text) == [(Decimal(amount), currency)]


@pytest.mark.parametrize(
    ("proposal", "covered"),
    [
        (press("Pay $50"), True),
        (press(context="Tea $12"), True),
        (press(context="Tea $12 Cups $30 Total $42"), True),
        (press("Pay $50.01"), False),
        (press("Pay $30", count=2), False),
        (press(), False),
        (press("Pay €5"), False),
        (press("Pay $5/month"), False),
        (press("Pay $5", location="https://shop.test.other.test/"), False),
        (press(context="Tea $30 Cups $30"), False),
        (press(context="Tea $12 Cups… Terms"), False),
        (press(context="Tea $12", fields=(("Quantity", "9"),)), False),
        (press(context="Fee $1", fields=(("Amount", "900"),)), False),
        (press(context="Fee $1", fields=(("Amount", "••••"),)), False),
    ],
)
def test_a_limit_covers_only_a_price_that_can_be_read(proposal, covered):
    assert Grant.parse("site:shop.test,pay=50 USD").covers(proposal, "pay") == covered


def test_a_site_grant_covers_what_it_names_and_never_paying_unless_limited():
    def risks(grant):
        return [risk for risk in ("pay", "send", "delete", "shell") if Grant.parse(grant).covers(press("$1"), risk)]

    assert risks("site:shop.test") == ["send", "delete"]
    assert risks("site:shop.test,send") == ["send"]
    assert risks("site:shop.test,pay=5 USD") == ["pay"]
    assert risks("site:other.test") == risks("tool:Pay") == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("shop.test", "is no grant"),
        ("command:", "is no grant"),
        ("site:not a host", "is not a host"),
        ("site:shop.test,pay", "pay=1500 USD"),
        ("site:shop.test,pay=50", "its currency"),
        ("site:shop.test,pay=1,500 USD", "thousands mark"),
        ("site:shop.test,sned", "'sned' is not one of"),
    ],
)
def test_a_wrong_grant_names_its_fault(text, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        Grant.parse(text)


@pytest.mark.parametrize("text", ["rm a.txt", "rm *", "grep -c 'a, b' \"x: y\" | sort > out", "a\nb"])
def test_a_remembered_command_covers_itself_and_nothing_wider(text):
    grant = Grant.parse(grant_for(command(text), "shell"))
    assert grant.covers(command(text), "shell")
    assert not any(grant.covers(command(text + more), "shell") for more in (" b.txt", "x", "; true"))


def test_a_prefix_covers_plain_arguments_only():
    grant = Grant.parse("prefix:git log")
    assert all(grant.covers(command("git log" + rest), "shell") for rest in ("", " -n 3 src/a.py"))
    for rest in ("in", "; true", " | sh", " $(true)", " `true`", " > a", " && true", "\ntrue", " *"):
        assert not grant.covers(command("git log" + rest), "shell"), rest


async def test_payments_add_up_against_the_limit(drive, browse):
    browser = await browse("<p>Total $20</p><form onsubmit='return false'><button>Pay</button></form>")
    await drive(browser, [("click", {"on": "Pay"})] * 3, grant=["site:127.0.0.1,pay=50 USD"])
    assert drive.rulings == [("ok", "grant"), ("ok", "grant"), ("refused", "nobody")]


async def test_a_grant_for_the_run_ends_with_it_and_covers_one_risk(drive, browse):
    browser = await browse("<button>Send</button><button>Delete</button>")
    await drive(browser, SEND, SEND, [("click", {"on": "Delete"})], answers=["run"])
    assert drive.rulings == [("ok", "user"), ("ok", "grant"), ("refused", "nobody")]
    await drive(browser, SEND)
    assert drive.rulings == [("refused", "nobody")]


async def test_a_saved_grant_is_for_the_same_words_on_the_same_things_until_revoked(drive, browse, site, tmp_path):
    browser, tidy = await browse("home"), [("shell", {"command": "echo 'a b' | wc -w"})]

    async def approver(device=browser, **settings):
        await drive(device, tidy, shell=True, **settings)
        return drive.rulings[0][1]

    assert await approver(answers=["task"]) == "user"
    assert await approver() == "grant"
    (tmp_path / "a.txt").touch()
    assert await approver(task="Do that.") == await approver("none") == "nobody"
    assert await approver(file=[tmp_path / "a.txt"]) == "nobody"
    await browser.page.goto(site.url(host="localhost"))
    assert await approver() == "nobody"

    await browser.page.goto(site.url())
    (saved,) = json.loads(CliRunner().invoke(app, ["grants", "--json"]).stdout)["grants"]
    assert (saved["grant"], saved["task"]) == ("command:echo 'a b' | wc -w", "Do it.")
    assert saved["id"] in CliRunner().invoke(app, ["grants"]).stdout
    assert CliRunner().invoke(app, ["grants", "--revoke", "../other"]).exit_code == 2
    assert "No grants" in CliRunner().invoke(app, ["grants", "--revoke", saved["id"]]).stdout
    assert await approver() == "nobody"
