"""The script in `page/`, which runs in every frame before the page's own, and how it is called."""

import json
from importlib.resources import files
from typing import Any

from playwright.async_api import Frame

_PARTS = ("causes", "settle", "naming", "elements", "targets", "fields", "probe")
_SOURCE = "\n".join((files(__package__) / "page" / f"{part}.js").read_text(encoding="utf-8") for part in _PARTS)
SCRIPT = f'(() => {{ "use strict"; if (window.__handeye) return __handeye.adoptDocument();\n{_SOURCE}\n}})()'


async def call(frame: Frame, command: str, *arguments: object) -> Any:
    """Run one of the commands of `page/probe.js`."""
    expression = f"window.__handeye?.call({json.dumps(command)}, {json.dumps(json.dumps(arguments))})"
    reply = await frame.evaluate(expression)
    if reply is None:  # the page was open before we came
        await frame.evaluate(SCRIPT)
        reply = await frame.evaluate(expression)
    return json.loads(reply)
