"""The model's commands, in the phone's shell."""

import asyncio
import contextlib
import shlex

from handeye.core.actions import Shell
from handeye.core.errors import ActionFailed
from handeye.devices.android.adb import Adb, Lost
from handeye.devices.transcript import Transcript, outcome

SHELL = (
    "Android's sh on the phone, with the rights of adb. Each command starts afresh in /sdcard, and what it leaves "
    "running is ended. Files persist; the current folder and variables do not. There is no input to read."
)


async def run_command(adb: Adb, action: Shell) -> str:
    if "\0" in action.command:
        raise ActionFailed("A command cannot hold a null character.")
    command = shlex.quote(action.command.encode(errors="replace").decode())
    output, status = Transcript(), None
    try:
        with contextlib.closing(await adb.session()) as session, contextlib.suppress(TimeoutError):
            # adbd hangs up on the shell alone, which can pass that on only while it waits.
            wrapped = f"trap 'kill -9 0' HUP EXIT; cd /sdcard; sh -c {command} & wait $!"
            running = session.run(wrapped, output.add)
            status = await asyncio.wait_for(running, action.timeout)
    except Lost:
        raise await adb.uncertain() from None
    return outcome(status, output.text(), action.timeout)
