"""Runs on an OSWorld machine, as `python -c THIS REQUEST...`. The request is data: JSON, in pieces of base64."""

import base64
import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

assert sys.platform == "linux"

UNICODE = 0x1000000  # added to a character, gives its X keysym, except that those of Latin-1 are their own
KEPT_BYTES = 100_000  # of a command's output at its start, and again at its end
MCP_PORT = 9292


class Refused(Exception):
    """The action cannot be done, and the machine is fine."""


def claim() -> bool:
    """Whether no episode has had this machine since it was restored."""
    mark = Path.home() / ".cache/handeye-used"
    was_there = mark.exists()
    mark.parent.mkdir(exist_ok=True)
    mark.touch()
    return not was_there


def today() -> str:
    return time.strftime("%Y-%m-%d")


def move_hands(moves: list[list[Any]]) -> None:
    """Each is a function of PyAutoGUI, and its arguments."""
    hands = _hands()
    for name, *arguments in moves:
        if name == "keyDown" and not hands.platformModule.keyboardMapping.get(arguments[0]):
            raise Refused(f"This keyboard has no key {arguments[0]}.")
    for name, *arguments in moves:
        getattr(hands, name)(*arguments)


def write(text: str) -> None:
    """PyAutoGUI drops what is not on its keyboard, so such characters get a spare key for a moment."""
    from Xlib import X
    from Xlib.ext.xtest import fake_input

    hands = _hands()
    display = hands.platformModule._display
    spare = [
        code
        for code, symbols in enumerate(display.get_keyboard_mapping(9, 247), 9)
        if not any(symbols) or 0xA0 <= symbols[0] <= 0xFF or UNICODE < symbols[0] < 2 * UNICODE  # or used so before
    ]
    for character in text:
        if character.isascii():
            hands.press(character, _pause=False)
            continue
        spare.append(code := spare.pop(0))
        symbol = ord(character) + UNICODE * (ord(character) > 0xFF)
        display.change_keyboard_mapping(code, [(symbol, symbol)])
        fake_input(display, X.KeyPress, code)
        fake_input(display, X.KeyRelease, code)
        display.sync()
        time.sleep(0.05)  # an app looks the key up when it gets to it


def run(command: str, seconds: float) -> tuple[int | None, str]:
    with (Path.home() / ".bash_history").open("a", errors="replace") as history:  # some tasks are checked by it
        print(command, file=history)
    with tempfile.NamedTemporaryFile() as script, tempfile.TemporaryFile("a+b") as output:
        script.write(command.encode(errors="replace"))
        script.flush()
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        shell = subprocess.Popen(["bash", script.name], cwd=Path.home(), start_new_session=True, **streams)
        try:
            shell.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(shell.pid, signal.SIGKILL)
        length = output.tell()
        output.seek(0)
        head = output.read(KEPT_BYTES)
        output.seek(max(len(head), length - KEPT_BYTES))
        return shell.returncode, (head + output.read(KEPT_BYTES)).decode(errors="replace")


def list_tools(seconds: float) -> Any:
    """Starts OSWorld-MCP's server, and the LibreOffice that its tools talk to."""
    client = _mcp_client()
    quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    office = ["soffice", "--accept=socket,host=localhost,port=2002;urp;", "--norestore", "--nologo", "--nodefault"]
    for command in (office, ["bash", "launch_server.sh"]):
        subprocess.Popen(command, cwd=Path.home() / "mcp_server", start_new_session=True, **quiet)
    deadline = time.monotonic() + seconds
    while True:
        try:
            socket.create_connection(("localhost", MCP_PORT)).close()
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
        else:
            return client.list_tools(None, rag=False)


def call_tool(name: str, arguments: dict[str, Any]) -> str:
    client = _mcp_client()
    try:
        result = client.call_tool(name, arguments)
    except Exception as error:
        raise Refused(str(error) or type(error).__name__) from None
    return "\n".join(getattr(part, "text", "") for part in getattr(result, "content", result))


def _hands() -> Any:
    import pyautogui

    pyautogui.FAILSAFE, pyautogui.PAUSE = False, 0.02
    keys = pyautogui.platformModule.keyboardMapping
    keys["<"] = keys[","]  # or it finds the extra key of European keyboards, where Shift gives >
    return pyautogui


def _mcp_client() -> Any:
    folders = [*Path.home().glob(".nvm/versions/node/*/bin"), Path.home() / ".local/bin", os.environ["PATH"]]
    os.environ["PATH"] = os.pathsep.join(map(str, folders))
    sys.path.append(str(Path.home()))
    from osworld_mcp_client import OsworldMcpClient

    return OsworldMcpClient


if __name__ == "__main__":
    function, given = json.loads(base64.b64decode("".join(sys.argv[1:])))
    try:
        with contextlib.redirect_stdout(sys.stderr):
            reply = {"result": globals()[function](**given)}
    except Refused as refusal:
        reply = {"refused": str(refusal)}
    print("\n" + json.dumps(reply))
