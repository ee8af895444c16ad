"""Random use of a sandbox. Run as a script, it prints the hashes of a walk's frames."""

import asyncio
import contextlib
import json
import random
import sys

from handeye.core.actions import Click, Drag, Key, LongPress, Open, Scroll, Type, Wait
from handeye.core.errors import ActionFailed
from handeye.sandbox.device import Sandbox

TEXTS = [
    "",
    " ",
    "a",
    "0",
    "-1",
    "2.5",
    "1e999",
    "NaN",
    "9" * 40,
    "²",
    "=A1/0",
    "=(",
    "../x",
    "你好🙂",
    "<b>",
    "a\nb\n",
]
CHORDS = ["back", "enter", "tab", "escape", "backspace", "delete", "down", "ctrl+a", "ctrl+c", "ctrl+v", "ctrl+s"]


def random_action(rng, seen):
    def aim():
        controls = [at for at, each in enumerate(seen.elements) if each.is_interactive]
        if controls and rng.random() < 0.9:
            return {"element": rng.choice(controls)}
        return {"point": (rng.randint(0, 1000), rng.randint(0, 1000))}

    fields = [at for at, each in enumerate(seen.elements) if each.role in ("textbox", "searchbox", "password")]
    field = {"element": rng.choice(fields)} if fields else {}
    weights = {
        Click(**aim()): 12,
        Click(**aim(), count=2): 1,
        LongPress(**aim()): 2,
        Drag(start=aim(), end=aim(), hold=rng.random() < 0.5): 1,
        Scroll(**aim(), direction=rng.choice(["up", "down", "down", "right"])): 1,
        Type(**field, text=rng.choice(TEXTS), clear=rng.random() < 0.7): 1 + min(len(fields), 5),
        Key(keys=rng.choice(CHORDS)): 3,
        Wait(): 0.2,
    }
    return rng.choices(list(weights), list(weights.values()))[0]


async def wander(device, seed, steps, app):
    """What is seen after each step. It returns to the app whenever it has left it."""
    rng, seen = random.Random(seed), [await device.observe()]
    for _ in range(steps):
        action = random_action(rng, seen[-1]) if device.system.front else Open(target=app)
        with contextlib.suppress(ActionFailed):
            await device.locate(action)
            await device.perform(action)
        seen.append(await device.observe())
    return seen


async def frames(kind, seed, **options):
    async with Sandbox(kind, seed=seed, **options) as device:
        return [each.frame.hash for each in await wander(device, seed, 14, "contacts")]


if __name__ == "__main__":
    print(json.dumps(asyncio.run(frames(sys.argv[1], int(sys.argv[2])))))
