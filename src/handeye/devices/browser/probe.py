"""The script in `page/`, which runs in every frame before the page's own, and how it is called."""

import json
from importlib.resources import files
from typing import Any

from playwright.async_api import CDPSession, Error, Frame

_PARTS = ("causes", "settle", "naming", "elements", "targets", "fields", "probe")
_SOURCE = "\n".join((files(__package__) / "page" / f"{part}.js").read_text(encoding="utf-8") for part in _PARTS)
SCRIPT = f'(() => {{ "use strict"; if (window.__handeye) return __handeye.adoptDocument();\n{_SOURCE}\n}})()'


async def call(frame: Frame | CDPSession, command: str, *arguments: object) -> Any:
    """Run one of the commands of `page/probe.js`. A page's session stands for its main frame."""
    expression = f"window.__handeye?.call({json.dumps(command)}, {json.dumps(json.dumps(arguments))})"
    reply = await _evaluate(frame, expression)
    if reply is None:  # the page was open before we came
        await _evaluate(frame, SCRIPT)
        reply = await _evaluate(frame, expression)
    if reply is None:
        raise Error("The page was replaced")
    return json.loads(reply)


async def _evaluate(frame: Frame | CDPSession, expression: str) -> Any:
    if isinstance(frame, Frame):
        return await frame.evaluate(expression)
    reply = await frame.send("Runtime.evaluate", {"expression": expression, "awaitPromise": True})
    if "exceptionDetails" in reply:
        raise Error(reply["result"].get("description", "The page's script failed"))
    return reply["result"].get("value")
