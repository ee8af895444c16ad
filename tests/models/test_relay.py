import asyncio
import json
import shutil
import subprocess
import sys

import pytest

from handeye.core.errors import ModelUnavailable, SetupError
from handeye.core.messages import Message, Request
from handeye.models.choose import open_model
from handeye.models.relay import Relay

REPLY = 'Action: Café.\n<tool_call>{"name": "wait", "arguments": {}}</tool_call>'


def pending(root):
    return sorted(mark.parent for mark in root.glob("*/pending"))


async def posted(relay, request):
    before = pending(relay.folder)
    call = asyncio.create_task(relay.complete(request))
    await asyncio.sleep(0)
    (folder,) = set(pending(relay.folder)) - set(before)
    return call, folder


async def test_a_request_can_be_read_by_people_and_programs(tmp_path, monkeypatch, sign, caplog):
    caplog.set_level("INFO")
    monkeypatch.chdir(tmp_path)
    frame = sign("A")
    messages = Message(role="system", parts=("Rules\ud83d",)), Message(role="user", parts=("看", frame, "Go"))
    call, folder = await posted(open_model("relay"), Request(messages=messages))
    assert folder == tmp_path / "relay" / "0001"
    assert folder.stat().st_mode & 0o077 == 0
    assert str(folder / "reply.txt") in caplog.text
    assert (folder / frame.filename).read_bytes() == frame.read()
    markdown = (folder / "request.md").read_text("utf-8")
    assert markdown.endswith(f"## system\n\nRules\ufffd\n\n## user\n\n看\n\n![320x160]({frame.filename})\n\nGo\n")
    user = json.loads((folder / "request.json").read_bytes())["messages"][1]
    assert user == {"role": "user", "parts": [{"text": "看"}, {"image": frame.filename}, {"text": "Go"}]}
    (folder / "reply.txt").write_text(REPLY + "\n", "utf-8")
    assert (await asyncio.wait_for(call, 1)).text == REPLY
    assert pending(folder.parent) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_files_from_windows_editors(tmp_path, ask, encoding):
    call, folder = await posted(Relay(tmp_path), ask("Hi"))
    (folder / "reply.txt").write_text(REPLY, encoding, newline="\r\n")
    assert (await call).text == REPLY


async def test_a_reply_that_is_still_being_written_is_waited_for(tmp_path, ask):
    call, folder = await posted(Relay(tmp_path), ask("Hi"))
    data = REPLY.encode()
    with (folder / "reply.txt").open("wb", buffering=0) as file:
        for piece in (data[:12], data[12:30], data[30:]):  # the first cut is inside a letter
            await asyncio.sleep(0.3)
            file.write(piece)
    assert (await call).text == REPLY


async def test_m1_prose_is_passed_on_but_an_empty_file_is_no_reply(tmp_path, ask):
    relay = Relay(tmp_path)
    (empty, first), (prose, second) = await posted(relay, ask("a")), await posted(relay, ask("b"))
    (first / "reply.txt").touch()
    await asyncio.sleep(0.1)
    (second / "reply.txt").write_text("No idea.")
    assert (await prose).text == "No idea."
    assert not empty.done()
    empty.cancel()


async def test_two_relays_on_one_folder_each_get_their_own_replies(tmp_path, ask):
    relays = Relay(tmp_path), Relay(tmp_path)
    calls = [(await posted(relays[number % 2], ask(str(number))))[0] for number in range(20)]
    for folder in reversed(pending(tmp_path)):
        asked = json.loads((folder / "request.json").read_bytes())["messages"][0]["parts"][0]["text"]
        (folder / "reply.txt").write_text(f"{asked}</tool_call>")
    assert [reply.text for reply in await asyncio.gather(*calls)] == [f"{number}</tool_call>" for number in range(20)]


async def test_a_cancelled_request_is_not_pending_and_its_late_reply_goes_nowhere(tmp_path, ask):
    call, old = await posted(Relay(tmp_path), ask("a"))
    call.cancel()
    await asyncio.wait([call])
    assert pending(tmp_path) == []
    (old / "reply.txt").write_text("late</tool_call>")
    call, new = await posted(Relay(tmp_path), ask("b"))
    (new / "reply.txt").write_text(REPLY, "utf-8")
    assert (await call).text == REPLY


async def test_a_killed_process_leaves_nothing_pending_for_the_next(tmp_path):
    program = (
        "import asyncio; from handeye.core.messages import Request; from handeye.models.relay import Relay;"
        "asyncio.run(Relay().complete(Request(messages=())))"
    )
    root = tmp_path / "relay"
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path) as other:
        while not pending(root) and other.poll() is None:
            await asyncio.sleep(0.02)
        Relay(root)
        while_alive = pending(root)
        other.kill()
    Relay(root)
    assert (while_alive, pending(root)) == ([root / "0001"], [])


async def test_a_deleted_request_is_an_error_and_not_an_endless_wait(tmp_path, ask):
    call, folder = await posted(Relay(tmp_path), ask("Hi"))
    shutil.rmtree(folder)
    with pytest.raises(ModelUnavailable, match="deleted"):
        await call


def test_a_file_in_the_folders_place_is_explained(tmp_path):
    (tmp_path / "relay").touch()
    with pytest.raises(SetupError, match="as the relay folder"):
        Relay(tmp_path / "relay")
