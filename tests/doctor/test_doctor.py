import json
from importlib import metadata

import pytest
from PIL import Image
from typer.testing import CliRunner

from commands import script
from handeye.assembly.doctor import devices, machine
from handeye.assembly.doctor.findings import Fault, finding
from handeye.assembly.doctor.model import PAGE, TARGETS, Examinee
from handeye.assembly.settings import Settings
from handeye.cli import app
from handeye.core.frames import Frame
from handeye.core.installation import install_command
from handeye.core.observation import Observation
from handeye.devices.desktop.linux.input import XInput
from handeye.devices.shell import WithShell
from local_site import Response
from playing import call, says


def doctor(*arguments):
    result = CliRunner().invoke(app, ["doctor", "--json", *arguments], catch_exceptions=False)
    return result.exit_code, {each["part"]: each for each in json.loads(result.stdout).get("findings", ())}


def points(width, height):
    return [[box.centre[0] * width / PAGE.width, box.centre[1] * height / PAGE.height] for box in TARGETS.values()]


def clicks(points):
    """A model that keeps to its point when it is corrected."""
    replies = [[says(call("click", point=point))] * (3 if max(point) > 1000 else 1) for point in points]
    return [reply for each in replies for reply in each]


def test_by_default_the_browser_and_the_shell_are_proved_and_no_model_is_opened(monkeypatch):
    monkeypatch.delattr(Examinee, "prove")
    status, found = doctor()
    assert status == 0, found
    assert [found[part]["status"] for part in ("install", "browser", "confined shell")] == ["ok"] * 3
    assert (found["model"]["status"], "--model" in found["model"]["detail"]) == ("note", True)


@pytest.mark.parametrize("wrong", [("--device", "toaster"), ("--dialect", "qwen3-vl"), ("--dialect", "morse")])
def test_a_wrong_call_exits_2(wrong):
    assert doctor(*wrong) == (2, {})


def test_a_shell_that_is_not_confined_fails_only_if_it_was_asked_for(monkeypatch):
    monkeypatch.setattr(WithShell, "_arguments", lambda _, command: ["bash", "-c", command])
    status, found = doctor("--device", "none", "--confined-shell")
    assert (status, "files and network" in found["confined shell"]["detail"]) == (1, True)
    assert doctor("--device", "none")[0] == 0


def test_a_missing_extra_comes_with_its_command(monkeypatch):
    version = metadata.version
    monkeypatch.setattr(metadata, "version", lambda name: "1.0" if name == "av" else version(name))
    assert install_command("android") in list(machine.extras())[-1].detail


async def test_d2_input_that_vanishes_without_an_error_is_a_fault(monkeypatch):
    def swallow(*_):
        monkeypatch.setattr(devices, "WAIT_SECONDS", 0)

    monkeypatch.setattr(XInput, "button", swallow)
    with pytest.raises(Fault, match=r"A click .* did not arrive"):
        await devices.prove_device("desktop:virtual", Settings())


def test_d1_wayland_fails_with_the_reason(monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-none")
    status, found = doctor("--device", "desktop")
    assert (status, "Wayland" in found["desktop"]["detail"]) == (1, True)


def test_a_blank_frame_is_a_fault():
    with pytest.raises(Fault, match="blank"):
        devices._captured(Observation(device="phone", frame=Frame.from_image(Image.new("RGB", (90, 160)))))


@pytest.mark.parametrize(
    ("replies", "named"),
    [
        (clicks(points(*PAGE)), "pixels of the image that was sent"),
        (clicks(points(896, 504)), "pixels of a resized image, about 896x504"),
        (clicks(points(1, 1)), "fractions"),
        (clicks(points(100, 100)), "percent"),
        (clicks([point[::-1] for point in points(1000, 1000)]), "y before x"),
        (clicks([[500, 500], [0, 0]]), "may not see the image"),
        (["!!!!"] * 6, "did not answer with a click"),
    ],
)
async def test_c1_a_wrong_convention_is_named(tmp_path, replies, named):
    found = await finding("model", Examinee.prove(Settings(model=script(tmp_path, *replies)[1])))
    assert (found.status, named in found.detail) == ("failed", True), found.detail


async def test_c1_thousandths_under_a_dialect_of_pixels_are_named(tmp_path):
    replies = [call("computer_use", action="left_click", coordinate=point) for point in points(1000, 1000)]
    settings = Settings(model=script(tmp_path, replies[0], *replies[1:] * 3)[1], dialect="qwen2.5-vl")
    with pytest.raises(Fault, match="right in 0-1000"):
        await Examinee.prove(settings)


def test_v4_a_model_that_hits_passes_and_its_server_is_recorded(site):
    replies = iter(clicks(points(1000, 1000)))

    def answer(_):
        choice = {"message": {"content": next(replies)}, "finish_reason": "stop"}
        return Response(json.dumps({"choices": [choice], "system_fingerprint": "build-4711"}))

    site.add(answer, "/v1/chat/completions")
    status, found = doctor("--device", "none", "--model", "mine", "--base-url", site.url("/v1"))
    assert (status, "build-4711" in found["model"]["detail"]) == (0, True), found
    assert not any(b"Rename" in hit.body for hit in site.hits)  # only the image tells what is on the page
