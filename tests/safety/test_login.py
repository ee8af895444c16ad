import json
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from typer.testing import CliRunner

import handeye
from handeye.cli import app
from handeye.devices.browser.logins import login_path, read_login, renew_login, save_login
from local_site import Response


def log_in(url, keys):
    command = [sys.executable, "-m", "handeye", "login", url, "--json"]
    return subprocess.run(command, input=keys, capture_output=True, timeout=90)


async def test_a_session_is_kept_used_and_forgotten(display, site, browse, drive):
    url = site.add(Response("Welcome", headers={"Set-Cookie": "session=s3ss10n; HttpOnly"}), "/sign-in")
    path = Path(json.loads(log_in(url, b"\n").stdout)["path"])
    assert path.stat().st_mode & 0o777 == 0o600

    run = await drive("browser", start=site.add("Account", "/account"), headless=True)
    assert site.hits_of("/account")[0].headers["Cookie"] == "session=s3ss10n"
    assert not any(b"s3ss10n" in file.read_bytes() for file in run.path.rglob("*") if file.is_file())
    await browse("A benchmark", disposable=True)
    assert "Cookie" not in site.hits_of("/")[-1].headers

    assert CliRunner().invoke(app, ["login", url, "--forget"]).exit_code == 0
    await browse("Signed out")
    assert "Cookie" not in site.hits_of("/")[-1].headers
    assert not path.exists()


def test_p5_nothing_is_kept_with_nobody_there(display, site):
    assert log_in(site.url(), b"").returncode == 1
    assert not login_path(site.url()).exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["../notes"], "not a web address"),
        (["localhost"], "needs a display"),
        (["localhost", "--forget"], "No session"),
    ],
)
def test_a_wrong_call_names_the_cause(arguments, cause):
    result = CliRunner().invoke(app, ["login", *arguments, "--json"])
    assert result.exit_code == 2
    assert cause in json.loads(result.stdout)["error"]


@pytest.mark.parametrize("text", ["{", '{"format": 2, "state": {}}', '{"format": 1, "state": "other.json"}'])
async def test_a_damaged_session_says_how_to_be_rid_of_it(site, browse, text):
    path = login_path(site.url())
    path.parent.mkdir(parents=True)
    path.write_text(text)
    with pytest.raises(handeye.SetupError, match="--forget"):
        await browse("start")


async def test_p4_a_run_renews_the_kept_session_and_adds_no_other_sites_to_it(site, browse):
    def setting(cookie, host):
        return site.add(Response("Welcome", headers={"Set-Cookie": cookie}), f"/{cookie}", host)

    first = await browse(Response("Welcome", headers={"Set-Cookie": "session=old"}))
    path = await first.keep_login()
    for url in (setting("session=new", "127.0.0.1"), setting("bank=private", "localhost")):
        await first.page.goto(url)
    await first.close()
    assert [cookie["value"] for cookie in json.loads(path.read_text())["state"]["cookies"]] == ["new"]


def browser(*domains):
    state = {"cookies": [{"domain": domain} for domain in domains], "origins": []}
    return mock.Mock(storage_state=mock.AsyncMock(return_value=state))


@pytest.mark.parametrize(
    ("host", "own", "foreign"),
    [
        ("app.shop.co.uk", "auth.shop.co.uk", "bank.co.uk"),
        ("ana.github.io", "api.ana.github.io", "ben.github.io"),
        ("10.0.0.1", "10.0.0.1", "10.9.0.1"),
    ],
)
async def test_p4_a_session_takes_in_sibling_hosts_of_the_same_owner_only(host, own, foreign):
    await save_login(path := login_path(f"https://{host}"), browser(host))
    await renew_login(path, browser(host, own, foreign))
    assert [cookie["domain"] for cookie in read_login(path)["cookies"]] == [host, own]


async def test_p4_a_session_follows_its_site_to_a_subdomain_or_parent_domain():
    await save_login(path := login_path("https://www.shop.test:8443"), browser("id.sso.test"))
    own = ["auth.shop.test", ".eu.id.sso.test", ".sso.test"]
    await renew_login(path, browser(*own, "myshop.test", "shop.test.evil.test", "other.sso.test"))
    assert [cookie["domain"] for cookie in read_login(path)["cookies"]] == own
