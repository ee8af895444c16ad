"""The person at a terminal, a program on a pipe, and nobody."""

import asyncio
import json
import os
import pty
import subprocess
import sys

import pytest

from handeye import Approval
from handeye.agent.users import Terminal

TOUCH = [("shell", {"command": "touch made # \x1b[2K\u202e"})]


@pytest.fixture
def connect(monkeypatch):
    """Makes a pipe or a terminal the standard input, and returns its other end."""
    ends = []

    def connect(kind):
        reader, writer = os.pipe() if kind == "pipe" else reversed(pty.openpty())
        ends.extend([os.fdopen(reader), os.fdopen(writer, "wb", buffering=0)])
        monkeypatch.setattr(sys, "stdin", ends[-2])
        return ends[-1]

    yield connect
    for end in ends:
        end.close()


@pytest.mark.parametrize(
    ("line", "grant", "approval"),
    [
        ("Yes!", None, Approval("once")),
        ("", None, Approval("no")),
        ("r", "tool:a", Approval("run")),
        ("a", "tool:a", Approval("task")),
        ("a", None, Approval("no")),
        ("yes, but 明天", None, Approval("no", instead="yes, but 明天")),
    ],
)
async def test_answers(connect, line, grant, approval):
    connect("pipe").write(f"{line}\n".encode())
    assert await Terminal().approve("Pay", grant) == approval


@pytest.mark.parametrize("kind", ["pipe", "terminal"])
async def test_p5_silence_is_no_and_a_late_yes_does_not_answer_the_next_question(connect, kind):
    keyboard, person = connect(kind), Terminal(timeout=0.1)
    assert await person.approve("Send", None) is None
    keyboard.write(b"y\n")
    await asyncio.sleep(0.05)
    assert await person.approve("Pay", None) is None
    assert not await person.take_over("Sign in")


def start(script, stdin, *wrapper):
    arguments = ["run", "Make it.", "--device", "none", "--shell", *script(TOUCH)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*wrapper, sys.executable, "-m", "handeye", *arguments], stdin=stdin, **pipes)


def ending(process, tmp_path, given=None):
    output, _ = process.communicate(given, timeout=60)
    return process.returncode, json.loads(output)["outcome"], any(tmp_path.rglob("made"))


def test_p5_a_closed_input_declines(script, tmp_path):
    process = start(script, None, "sh", "-c", 'exec "$@" <&-', "sh")
    assert ending(process, tmp_path) == (1, "declined", False)


@pytest.mark.parametrize(("given", "expected"), [(b"y\n", (0, "done", True)), (b"", (1, "declined", False))])
def test_p5_a_pipe_answers_or_ends(script, tmp_path, given, expected):
    assert ending(start(script, subprocess.PIPE), tmp_path, given) == expected


def test_a_terminal_is_shown_the_command_with_nothing_that_steers_it(script, tmp_path):
    keyboard, terminal = pty.openpty()
    process, shown = start(script, terminal), b""
    while not shown.endswith(b"\n> "):
        shown += (more := process.stderr.read1())
        assert more, shown
    os.write(keyboard, b"y\n")
    assert ending(process, tmp_path) == (0, "done", True)
    assert "touch made" in shown.decode() and not {"\x1b", "\u202e"} & set(shown.decode())
    os.close(keyboard)
    os.close(terminal)
