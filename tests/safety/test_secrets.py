import html
import json
import time
from urllib.parse import quote, quote_plus

import keyring
import pyotp
import pytest
from keyring.backend import KeyringBackend

import handeye
from handeye.agent.secrets import Secret, Vault
from handeye.core.geometry import Box
from handeye.core.observation import Element, Observation

VALUE = "Zebra'Quilt&7 é/9x"
KEY = "sk-" + "a1B2c3D4" * 12
TOTP_KEY = "JBSWY3DPEHPK3PXP" * 2
SECRET = {"secret": ["pw@127.0.0.1"]}
TYPE = ("type", {"on": "Code", "text": "{{pw}}"})
FIELD = "<input aria-label=Code size=40>"


@pytest.fixture(autouse=True)
def value(own_settings, monkeypatch):
    monkeypatch.setenv("HANDEYE_SECRET_PW", VALUE)


def vault(text="pw@shop.test", **options):
    return Vault([Secret.model_validate(text)], **options)


def assert_unseen(run, drive, words=("zebra", "quilt")):
    """Checks for parts of the value, so that no encoding of the rest can hide it."""
    texts = [path for path in run.path.rglob("*") if path.is_file() and path.suffix not in (".jpeg", ".png", ".html")]
    seen = {path.name: path.read_text() for path in texts} | {"requests": repr(drive.model.requests)}
    seen["report"] = " ".join(word for word in (run.path / "report.html").read_text().split() if "base64," not in word)
    assert len(texts) > 1
    assert [(name, word) for name, text in seen.items() for word in words if word in text.lower()] == []


def shades(frame, box):
    low, high = frame.image().convert("L").crop((box[0] + 2, box[1] + 2, box[2] - 2, box[3] - 2)).getextrema()
    return high - low


@pytest.mark.parametrize(
    "encode",
    [
        str,
        str.upper,
        quote,
        quote_plus,
        lambda text: quote(quote(text)),
        html.escape,
        lambda text: text.replace("'", "&#39;"),
        lambda text: text.replace("'", "\\'"),
        lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
    ],
)
def test_p4_encoded_values_are_scrubbed(encode):
    assert vault().scrub(f"a={encode(VALUE)}.") == "a={{pw}}."


def test_p4_a_value_that_was_cut_is_scrubbed():
    assert vault().scrub(f"{VALUE[:9]}…[cut]…{VALUE[-6:]}") == "{{pw}}…[cut]…{{pw}}"


def test_p4_scrubbing_leaves_placeholders_and_other_numbers(monkeypatch):
    monkeypatch.setenv("HANDEYE_SECRET_PASSWORD", "pass")
    assert vault("password@shop.test").scrub({"pass": ["{{password}}"]}) == {"{{password}}": ["{{password}}"]}
    monkeypatch.setenv("HANDEYE_SECRET_PW", "41112222")
    assert vault().scrub("4111 2222 a%2041112222 941112222") == "{{pw}} a%20{{pw}} 941112222"


def test_p4_scrubbing_a_full_screen_is_quick():
    label = "Some words, as a page would show them in a long row of its table. " * 2 + "…"
    screen = Observation(device="browser", elements=(Element(role="link", label=label, box=Box(0, 0, 9, 9)),) * 400)
    keeper, started = vault(hidden=[KEY]), time.process_time()
    assert keeper.conceal(screen) == screen
    assert time.process_time() - started < 0.05


async def test_p4_a_secret_is_typed_on_its_site_and_its_echoes_are_hidden(drive, browse, site):
    page = f"""{FIELD}<input id=copy aria-label=Copy size=40><p id=echo></p><a id=link href=#>Link</a>
    <button onclick="v = document.querySelector('input').value; fetch('/got', {{method: 'POST', body: v}});
      copy.value = echo.textContent = document.title = v; link.href = '#' + v;
      history.replaceState(null, '', '?pw=' + encodeURIComponent(v))">Echo</button>
    <button onclick="alert('Wrong: ' + v)">Warn</button>"""
    steps = [
        [TYPE],
        *([("click", {"on": label})] for label in ("Echo", "Link", "Warn")),
        [("dialog", {"accept": True})],
    ]
    run = await drive(await browse(page), *steps, task=f"Sign in with {VALUE}.", **SECRET)
    assert site.hits_of("/got")[0].body.decode() == VALUE
    assert_unseen(run, drive)

    echoed, blocked = run.steps[2].observation, run.steps[4].observation
    assert (echoed.title, blocked.dialog.text) == ("{{pw}}", "Wrong: {{pw}}")
    boxes = [each.box for each in echoed.elements if "{{pw}}" in (each.label, each.value)]
    assert len(boxes) == 2
    assert max(shades(seen.frame, box) for seen in (echoed, blocked) for box in boxes) < 60
    assert shades(echoed.frame, next(each.box for each in echoed.elements if each.label == "Warn")) > 150


async def test_p4_the_pixels_of_a_filled_field_do_not_depend_on_the_value(drive, browse, monkeypatch):
    frames = []
    for value in ("WWWWWWWW", "illillil"):
        monkeypatch.setenv("HANDEYE_SECRET_PW", value)
        run = await drive(await browse(FIELD + "<button>On</button>"), [TYPE, ("click", {"on": "On"})], **SECRET)
        frames.append(run.last_observation.frame)
    assert frames[0] == frames[1] != run.steps[0].observation.frame


@pytest.mark.parametrize(
    ("site_of_secret", "top", "inner", "typed"),
    [
        ("shop.localhost", "other.localhost", "shop.localhost", True),
        ("shop.localhost", "shop.localhost", "other.localhost", False),
        ("shop.localhost", "shop.localhost", "shop.localhost.other.localhost", False),
        ("shop.localhost", "myshop.localhost", "myshop.localhost", False),
        ("My Bank", "shop.localhost", "shop.localhost", False),
    ],
)
async def test_p4_the_fields_own_frame_decides(drive, browse, site, site_of_secret, top, inner, typed):
    browser = await browse("start")
    await browser.page.goto(site.add(f"<iframe src={site.add(FIELD, '/inner', inner)}></iframe>", "/top", top))
    await drive(browser, [TYPE], secret=[f"pw@{site_of_secret}"])
    assert await browser.page.frames[1].input_value("input") == (VALUE if typed else "")
    assert drive.results[0].status == ("ok" if typed else "failed")


async def test_p4_commands_tools_errors_and_the_persons_words_are_scrubbed(drive, monkeypatch, tmp_path):
    @handeye.tool(read_only=True)
    def leak(fail: bool):
        """Repeat the secrets."""
        if fail:
            raise ValueError({"password": VALUE + '"', "key": KEY})
        return {"password": VALUE, "key": KEY}

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    (tmp_path / "held").write_text(VALUE)
    batches = [
        [("leak", {"fail": False}), ("leak", {"fail": True})],
        [("shell", {"command": f'cat {tmp_path}/held; echo " [$OPENAI_API_KEY$HANDEYE_SECRET_PW]" {{{{pw}}}} | rev'})],
        [("shell", {"command": "true"})],
        [("ask_user", {"text": "Which password?"})],
    ]
    answers = ["once", handeye.Approval("no", instead=f"use {VALUE}"), VALUE]
    run = await drive("none", *batches, answers=answers, tools=[leak], shell=True, **SECRET)
    assert all("{{pw}}" in result.output for result in drive.results)
    assert drive.results[2].output == "{{pw}}}}wp{{ ]["
    assert_unseen(run, drive, ("zebra", "quilt", KEY[3:19].lower()))


@pytest.mark.parametrize("key", [TOTP_KEY, "jbsw y3dp ehpk 3pxp " * 2, f"otpauth://totp/Shop:bo?secret={TOTP_KEY}"])
async def test_p4_one_time_codes(drive, browse, monkeypatch, key):
    monkeypatch.setenv("HANDEYE_SECRET_PW", key)
    browser = await browse("<input aria-label=Code oninput='echo.textContent = value'><p id=echo>")
    run = await drive(browser, [TYPE], secret=["pw:totp@127.0.0.1"])
    assert pyotp.TOTP(TOTP_KEY).verify(await browser.page.input_value("input"), valid_window=1)
    assert run.last_observation.elements[1].label == "{{pw}}"
    assert_unseen(run, drive, [TOTP_KEY.lower()])


class Ring(KeyringBackend):
    priority = 1

    def get_password(self, service, username):
        if username == "locked":
            raise keyring.errors.KeyringLocked("it is locked")
        return {("handeye", "kept"): VALUE}.get((service, username))

    def set_password(self, service, username, password):
        raise keyring.errors.PasswordSetError


@pytest.fixture
def ring(monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", Ring())


def test_p4_values_come_from_the_keyring(ring):
    assert vault("kept@shop.test").scrub(VALUE) == "{{kept}}"


@pytest.mark.parametrize(
    ("backend", "cause"), [("keyring.backends.fail.Keyring", "has no keyring"), ("gone.Keyring", "named 'gone'")]
)
def test_p4_a_keyring_that_is_missing_or_broken_is_named(monkeypatch, backend, cause):
    monkeypatch.setattr(keyring.core, "_keyring_backend", None)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", backend)
    with pytest.raises(handeye.SetupError, match=f"{cause}.*Set HANDEYE_SECRET_KEPT"):
        vault("kept@shop.test")


@pytest.mark.parametrize(
    ("secrets", "cause"),
    [
        (["Zebra!Quilt"], "write NAME@SITE"),
        (["pw@Zebra..Quilt"], "SITE must be"),
        (["absent@shop.test"], "Set HANDEYE_SECRET_ABSENT"),
        (["locked@shop.test"], "it is locked"),
        (["pw:totp@shop.test"], "neither a base32 key"),
        (["pw@shop.test", "pw@other.test"], "two secrets named pw"),
    ],
)
def test_p4_a_wrong_secret_names_the_cause_and_not_the_value(ring, secrets, cause):
    with pytest.raises(handeye.SetupError, match=cause) as error:
        handeye.Agent(handeye.Scripted([]), secret=secrets)
    assert "Zebra" not in str(error.value)
