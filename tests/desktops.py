"""Putting the test app on a desktop."""

import asyncio
import shlex
from pathlib import Path

APP = ["/usr/bin/python3", str(Path(__file__).with_name("desktop_app.py"))]


def install_app(monkeypatch, folder, name, *command):
    """Add an app to the menu of the desktops that start from now on."""
    entry = folder / "applications" / f"{name}.desktop"
    entry.parent.mkdir(exist_ok=True)
    line = " ".join(f'"{word}"' if shlex.quote(word) != word else word for word in command)
    entry.write_text(f"[Desktop Entry]\nType=Application\nName={name}\nExec={line}\n")
    monkeypatch.setenv("XDG_DATA_DIRS", f"{folder}:/usr/share")


async def showing(desktop, condition):
    """The first observation that meets the condition, for what an app does in its own time."""
    async with asyncio.timeout(90):
        while not condition(seen := await desktop.observe()):
            await asyncio.sleep(0.1)
    return seen
