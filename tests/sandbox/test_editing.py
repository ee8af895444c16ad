import random

import pytest

from handeye.core.actions import Key, Type
from handeye.core.errors import ActionFailed
from handeye.sandbox.device import Sandbox
from handeye.sandbox.systems.editing import MAX_LENGTH
from screens import after, element, number

MOVES = ["left", "right", "home", "end", "up", "down", "ctrl+home", "ctrl+end"]
CHORDS = [*MOVES, *(f"shift+{move}" for move in MOVES), "backspace", "delete", "enter", "space"]
CHORDS += ["ctrl+a", "ctrl+c", "ctrl+x", "ctrl+v"]


class Editor:
    """What the keys should do, worked out on lines and columns."""

    def __init__(self):
        self.text, self.anchor, self.caret, self.clipboard = "", 0, 0, ""

    def put(self, words):
        start, end = sorted((self.anchor, self.caret))
        self.text = self.text[:start] + words + self.text[end:]
        self.anchor = self.caret = start + len(words)

    def key(self, chord):
        start, end = sorted((self.anchor, self.caret))
        if (move := chord.removeprefix("shift+")) in MOVES:
            collapses = move == chord and start < end and move in ("left", "right")
            self.caret = (start if move == "left" else end) if collapses else self.moved(move)
            self.anchor = self.caret if move == chord else self.anchor
        elif chord == "ctrl+a":
            self.anchor, self.caret = 0, len(self.text)
        elif chord in ("backspace", "delete"):
            self.caret = self.caret if start < end else self.moved("left" if chord == "backspace" else "right")
            self.put("")
        elif chord in ("ctrl+c", "ctrl+x"):
            self.clipboard = self.text[start:end] or self.clipboard
            if chord == "ctrl+x":
                self.put("")
        else:
            self.put({"enter": "\n", "space": " ", "ctrl+v": self.clipboard}[chord])

    def moved(self, move):
        lines, before = self.text.split("\n"), self.text[: self.caret].split("\n")
        row, column = len(before) - 1, len(before[-1])
        if move in ("left", "right"):
            return min(max(self.caret + (1 if move == "right" else -1), 0), len(self.text))
        row += {"up": -1, "down": 1, "ctrl+home": -len(lines), "ctrl+end": len(lines)}.get(move, 0)
        if not 0 <= row < len(lines):
            return 0 if row < 0 else len(self.text)
        column = {"home": 0, "end": len(lines[row])}.get(move, min(column, len(lines[row])))
        return sum(len(line) + 1 for line in lines[:row]) + column


async def focused(app, label):
    device = Sandbox("desktop", start=app, draw=False)
    await device.perform(Type(element=number(await device.observe(), label), text=""))
    return device


@pytest.mark.parametrize("seed", range(5))
async def test_keys_edit_as_a_plain_editor_does(stage_apps, seed):
    rng, editor, device = random.Random(seed), Editor(), await focused("pad", "Words")
    for _ in range(200):
        if rng.random() < 0.25:
            editor.put(words := rng.choice(["a", "bc d", "你好", "🙂", "x\ny"]))
            await device.perform(Type(text=words))
        else:
            editor.key(chord := rng.choice(CHORDS))
            await device.perform(Key(keys=chord))
        field = device.system.focused()
        assert (field.node.value, field.ui.screen.selection) == (editor.text, (editor.anchor, editor.caret))


async def test_text_that_a_field_cannot_hold_is_refused_whole(stage_apps):
    device = await focused("stage", "Name")
    for text, why in [("two\nlines", "single line"), ("x" * (MAX_LENGTH + 1), "at most")]:
        with pytest.raises(ActionFailed, match=why):
            await device.perform(Type(text=text))
    assert element(await after(device, Type(text="one\n")), "Name").value == "one"
