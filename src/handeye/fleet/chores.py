"""Starting, restoring, stopping and checking a machine, on the computer that it is plugged into."""

import asyncio
import contextlib
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Literal

from handeye.core.errors import DeviceError, SetupError
from handeye.core.suites import Place, Suite
from handeye.devices import reaper
from handeye.devices.environment import APART, child_environment
from handeye.fleet.inventory import Machine, PartKind

SAID_BYTES = 400

Chore = Literal["start", "restore", "stop"] | PartKind  # the name of a part stands for checking it


async def do_chore(suite: Suite | None, machine: Machine, chore: Chore, place: Place, name: str = "") -> None:
    """Raises `DeviceError` if it fails. `name` is that of the part to check."""
    field = {"device": "check", "app": "check_app", "account": "check_account", "network": "check_network"}.get(chore)
    try:
        async with asyncio.timeout(machine.timeout):
            if chore != "display" and (command := getattr(machine, field or chore)):
                await _run(field or chore, command, machine.folder, _variables(place, name))
            if chore in ("device", "display") and machine.is_phone:
                await _check_phone(machine.device.partition(":")[2] or None, virtual=chore == "display")
            if chore == "device" and suite:
                await suite.check(place)
    except TimeoutError:
        raise DeviceError(f"Its {field or chore} did not end within {machine.timeout:g} s.") from None
    except (SetupError, OSError) as error:
        raise DeviceError(str(error)) from None


def _variables(place: Place, part: str) -> dict[str, str]:
    """Values reach a command only so, and never as a piece of its text."""
    own = {"name": place.machine, "device": place.device, "address": place.address, "account": place.account}
    values = place.values | own | {"serial": place.device.removeprefix("android").removeprefix(":"), "part": part}
    return {
        f"MACHINE_{re.sub(r'[^A-Z0-9]', '_', name.upper())}": value if isinstance(value, str) else json.dumps(value)
        for name, value in values.items()
    }


async def _run(what: str, command: str, folder: Path | None, variables: dict[str, str]) -> None:
    # Not a pipe: what a start command leaves running would hold it open.
    with tempfile.TemporaryFile() as output:
        process = await asyncio.create_subprocess_shell(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=folder,
            env=child_environment() | variables,
            start_new_session=True,
            creationflags=APART,
        )
        try:
            status = await process.wait()
        except asyncio.CancelledError:
            reaper.end_family(process.pid)
            await process.wait()
            raise
        if status:
            output.seek(max(output.seek(0, os.SEEK_END) - SAID_BYTES, 0))
            said = " ".join(output.read().decode(errors="replace").split())
            raise DeviceError(f"Its {what} command ended with status {status}. {said}".strip())


async def _check_phone(serial: str | None, *, virtual: bool) -> None:
    from handeye.devices.android import Android
    from handeye.devices.android.adb import Adb

    if virtual:
        async with Android(serial, virtual=True, elements=False) as display:
            await display.begin(Path(tempfile.gettempdir()))
    else:
        with contextlib.closing(await Adb.connect(serial)) as adb:
            await adb.read("true")
