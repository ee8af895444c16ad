import asyncio

import pytest

import handeye
from android_rig.transport import SERIAL, UNAUTHORIZED
from handeye.core.actions import Click, Shell
from handeye.core.errors import ActionFailed, SetupError
from handeye.devices.android import adb
from playing import FINISH, call, says, statuses
from screens import point


async def test_the_rig_has_no_way_out(connect):
    device = await connect(shell=True, scrcpy=False)
    devices = (await device.perform(Shell(command="tail -n +3 /proc/net/dev | cut -d: -f1"))).output.split()
    routes = (await device.perform(Shell(command="tail -n +2 /proc/net/route"))).output
    assert "lo" in devices
    assert not routes


async def test_a12_the_server_is_found_by_adbs_own_variables(monkeypatch):
    async def answer(reader, writer):
        await reader.readexactly(16)
        writer.write(b"OKAY000bfar\tdevice\n")
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.2") as server:
        monkeypatch.delenv("ADB_SERVER_SOCKET", raising=False)
        for name, value in zip(("ADDRESS", "PORT"), server.sockets[0].getsockname(), strict=True):
            monkeypatch.setenv(f"ANDROID_ADB_SERVER_{name}", str(value))
        assert await adb.devices() == {"far": "device"}


async def test_a12_among_several_phones_one_is_chosen_and_a_bad_state_is_named(phone, connect):
    async with phone.transport.unauthorized_phone():
        with pytest.raises(SetupError, match=rf"several phones.*{UNAUTHORIZED} \(unauthorized\)"):
            await connect()
        with pytest.raises(SetupError, match=r"is unauthorized.*Allow USB debugging"):
            await connect(UNAUTHORIZED)
        with pytest.raises(SetupError, match="other is not connected"):
            await connect("other")
        assert (await (await connect(SERIAL)).observe()).elements


async def test_a12_after_a_drop_reads_are_repeated_and_a_tap_is_not(phone, connect):
    device = await connect()
    await phone.transport.do("adb disconnect; plug_in")
    seen = await device.observe()

    async def drop(arguments):
        if "tap" in arguments:
            await phone.transport.do("adb disconnect; plug_in")

    phone.after = drop
    with pytest.raises(ActionFailed, match="may or may not"):
        await device.perform(Click(point=point(seen, "Contacts")))
    now = await device.observe()
    assert (now.location, len(phone.commands("input"))) == ("test.sandbox.contacts", 1)
    assert now.frame != seen.frame


async def test_a12_a_phone_that_stays_away_ends_the_run_as_a_device_error(phone, tmp_path, monkeypatch):
    async def unplug(arguments):
        if "tap" in arguments:
            await phone.transport.unplug()

    phone.after = unplug
    monkeypatch.setattr(adb, "RECONNECT_SECONDS", 0.3)
    tap = call("click", point=[500, 900])
    try:
        async with handeye.Agent(handeye.Scripted([says(tap, tap), FINISH]), runs_dir=tmp_path, approve="all") as agent:
            run = await agent.run("Tap.", f"android:{SERIAL}")
    finally:
        await phone.transport.plug_in()
    assert (run.outcome, len(phone.commands("input"))) == ("device_error", 1)


async def test_s3_the_shell_gives_any_bytes_its_status_and_bounded_output(connect):
    device = await connect(shell=True, scrcpy=False)
    assert (await device.perform(Shell(command=r"pwd; printf '茶\377'; cat"))).output == "/sdcard\n茶\ufffd"
    assert (await device.perform(Shell(command="sleep 770 & echo hi"))).output == "hi"
    with pytest.raises(ActionFailed, match=r"Exit status 3.\nwrong"):
        await device.perform(Shell(command="echo wrong >&2; exit 3"))
    assert "bytes cut" in (await device.perform(Shell(command="seq 100000"))).output
    with pytest.raises(ActionFailed, match=r"Stopped after 0.3 s"):
        await device.perform(Shell(command="sleep 771; true", timeout=0.3))
    await device.perform(Shell(command="while grep -qs 'sleep.7[7][01]' /proc/*/cmdline; do sleep 0.05; done"))


@pytest.mark.parametrize("shell", [False, True])
async def test_the_phones_shell_is_offered_only_when_asked_for(phone, tmp_path, shell):
    model = handeye.Scripted([says(call("shell", command="getprop ro.build.version.sdk")), FINISH])
    async with handeye.Agent(model, runs_dir=tmp_path, shell=shell, approve="all") as agent:
        step = (await agent.run("Ask.", "android:virtual")).steps[0]
    assert [result.output for result in step.results if result.action.name == "shell"] == ["34"] * shell


async def test_a_file_goes_from_the_phone_through_a_web_page_and_back(phone, site, tmp_path):
    (original := phone.transport.path("sdcard/Download/it's 茶.txt")).write_text("tea")
    page = site.add('<input type=file onchange="files[0].text().then((text) => (document.title = text))">')
    script = [
        says(call("list_android_files", path="Download"), call("copy_from_android", path="Download/it's 茶.txt")),
        says(call("copy_from_android", path="../etc/passwd")),
        says(call("upload", paths=["../secret"])),
        says(call("upload", paths=[original.name]), call("switch", device="browser")),
        says(call("upload", element=0, paths=[original.name])),
        FINISH,
    ]
    async with handeye.Agent(handeye.Scripted(script), runs_dir=tmp_path, approve="all", start=page) as agent:
        run = await agent.run("Pass it on.", ["android", "browser"])
    assert list(map(statuses, run.steps)) == [["ok", "ok"], ["failed"], ["failed"], ["ok", "ok"], ["ok"], ["ok"]]
    assert original.name in run.steps[0].results[0].output
    assert run.steps[0].results[1].ruling.risk == "tool"
    assert run.steps[-1].observation.title == "tea"
    assert original.with_name("it's 茶 (2).txt").read_text() == "tea"
