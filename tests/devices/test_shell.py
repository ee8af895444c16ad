import asyncio
import tracemalloc

import pytest

from handeye.core.actions import Shell
from handeye.core.errors import ActionFailed
from handeye.devices.none import NoScreen
from handeye.devices.shell import WithShell
from playing import is_running, until


@pytest.fixture
async def open_shell(tmp_path):
    opened = []

    async def open_shell(confined=False):
        opened.append(WithShell(NoScreen(), confined=confined))
        (tmp_path / "workspace").mkdir(exist_ok=True)
        await opened[-1].begin(tmp_path / "workspace")
        return opened[-1]

    yield open_shell
    for shell in opened:
        await shell.close()


@pytest.fixture(params=[False, True], ids=["real", "confined"])
async def shell(request, open_shell):
    return await open_shell(request.param)


async def output(shell, command, timeout=60):
    return (await shell.perform(Shell(command=command, timeout=timeout))).output


async def test_s1_returns_though_a_child_holds_the_pipe(shell):
    assert await output(shell, "sleep 600 & echo hi") == "hi"


async def test_s1_there_is_no_input_and_no_terminal(shell):
    assert await output(shell, "read x; cat; test -t 1 || echo none") == "none"


async def test_s1_the_deadline_gives_partial_output(shell):
    with pytest.raises(ActionFailed, match=r"Stopped after 1 s\.\nbegun"):
        await output(shell, "echo begun; sleep 600", timeout=1)


async def test_s1_the_deadline_ends_the_whole_tree_and_no_other(open_shell):
    shell = await open_shell()
    earlier = int(await output(shell, "sleep 600 & echo $!"))
    with pytest.raises(ActionFailed) as failure:
        await output(shell, "setsid sleep 600 & echo $!; env -i sleep 600 & echo $!; wait", timeout=1)
    pids = list(map(int, str(failure.value).splitlines()[1:]))
    assert len(pids) == 2
    until(lambda: not any(map(is_running, pids)))
    assert is_running(earlier)


async def test_s1_background_work_lasts_until_its_own_run_ends(open_shell):
    one, other = await open_shell(), await open_shell()
    pids = [int(await output(shell, "nohup setsid sleep 600 >/dev/null 2>&1 & echo $!")) for shell in (one, other)]
    await one.close()
    until(lambda: not is_running(pids[0]))
    assert is_running(pids[1])


async def test_p5_cancelling_ends_the_command(open_shell, tmp_path):
    running = asyncio.create_task(output(await open_shell(), "echo $$ > draft; mv draft pid; sleep 600"))
    await asyncio.to_thread(until, (tmp_path / "workspace/pid").exists)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert not is_running(int((tmp_path / "workspace/pid").read_text()))


async def test_s2_a_200_mb_output_keeps_head_and_tail_in_little_memory(open_shell):
    shell = await open_shell()
    tracemalloc.start()
    try:
        text = await output(shell, "echo first; head -c 200000000 /dev/zero | tr '\\0' x; echo last")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (text[:5], text[-4:]) == ("first", "last")
    assert "[199993011 bytes cut]" in text
    assert peak < 5_000_000


async def test_s2_endless_output_is_stopped(shell):
    with pytest.raises(ActionFailed, match=r"(?s)Stopped after.*bytes cut"):
        await output(shell, "yes", timeout=0.5)


async def test_s2_the_status_and_both_streams_are_an_observation(shell):
    with pytest.raises(ActionFailed, match=r"^Exit status 3\.\nout\nerr$"):
        await output(shell, "echo out; echo err >&2; exit 3")


async def test_s3_any_bytes_are_read(shell):
    assert await output(shell, r"printf '茶 🙂 \xff.'") == "茶 🙂 \ufffd."


async def test_a_command_that_cannot_start_is_an_observation(shell):
    with pytest.raises(ActionFailed, match="could not be started"):
        await output(shell, "echo \0")


async def test_s4_files_persist_and_the_model_is_told_that_nothing_else_does(shell):
    await output(shell, "mkdir out; cd out; export X=1")
    assert await output(shell, 'ls; echo "[$X]"') == "out\n[]"
    assert all(words in shell.info.shell for words in ("bash", "Linux", "the current folder and variables do not"))


async def test_p4_keys_stay_out_of_commands(shell, monkeypatch):
    for name in (
        "OPENAI_API_KEY",
        "HANDEYE_SECRET_PIN",
        "PGPASSWORD",
        "MYSQL_PWD",
        "GH_TOKEN",
        "AWS_SECRET_ACCESS_KEY",
    ):
        monkeypatch.setenv(name, "hunter2")
    assert await output(shell, "env | grep -c hunter2; env | grep -c ^PATH=") == "0\n1"


async def test_a_confined_shell_reaches_only_its_workspace(open_shell, tmp_path, site):
    (tmp_path / "outside").write_text("private")
    shell = await open_shell(confined=True)
    for command in (f"cat {tmp_path}/outside", "cat ../outside", f"echo > /dev/tcp/127.0.0.1/{site.port}"):
        with pytest.raises(ActionFailed, match="Exit status 1"):
            await output(shell, command)
    await output(shell, "echo made > inside")
    assert (tmp_path / "workspace/inside").read_text() == "made\n"
