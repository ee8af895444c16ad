"""Made-up words in place of a sample's names and texts, so that a model learns to copy them and not to recall them."""

import random
import re
import string
from collections.abc import Iterable, Sequence

from handeye.core.actions import ACTION_TYPES, Type
from handeye.core.messages import Message
from handeye.core.observation import Element
from handeye.data.exchanges import Exchange
from handeye.data.samples import Demonstration

REAL_WORDS = 0.2  # of the replacements. Without them, a text that says "home" would be the first of its kind

# Not an escape, a coordinate, an element's number or any other number that is an argument.
_WORD = re.compile(r'(?<![\\A-Za-z])[A-Za-z]+|(?<![\w\\\[])(?<!" )(?<!": )\d+(?![\d\]])')
_QUOTED = re.compile('"(.*?)"')
_CONTENT_ROLES = {"listitem", "row", "text", "option", "radio"}
_CHOICE_ROLES = {"menuitem", "heading", "tab"}  # mostly commands, but also names that the user made
_SYNTAX = {"task", "action", "done", "tool", "call", "name", "arguments", "element", "success", "failure", "true"}
_SYNTAX |= {
    word for name, kind in ACTION_TYPES.items() for key in (name, *kind.model_fields) for word in key.split("_")
}
_SYNTAX |= {"up", "down", "left", "right", "back", "home", "enter", "escape", "more", "below", "above"}
_SOUNDS = (
    "b c d f g h j k l m n p r s t v w y z b d f g l m n p r s t bl br ch cl cr dr fl fr gr pl pr qu sh sk sp st th tr",
    "a e i o u a e i o a e i o u y ai ea ee ie oa oo ou",
    "- - - - - - - - b ck d ft g k l ll m n nd ng nt p r rd rk rt s ss st t th x er ing ed es",
)
_LETTERS = ("aaeeiioouy", "bcdfghjklmnpqrstvwxz" + "dlmnrst")
_ONSETS, _VOWELS, _ENDINGS = ([sound.strip("-") for sound in sounds.split()] for sounds in _SOUNDS)


class Pieces:
    """Words spelled from a tokenizer's tokens, all equally often. Made-up words hardly ever hold the longer ones."""

    def __init__(self, tokens: Iterable[str]) -> None:
        tokens = sorted(tokens)
        self._starts = [token[1:].lower() for token in tokens if re.fullmatch(" [A-Za-z]+", token)]
        self._ends = [token for token in tokens if re.fullmatch("[a-z]+", token)]

    def word(self, rng: random.Random) -> str:
        return rng.choice(self._starts) + "".join(rng.choices(self._ends, k=rng.choice((0, 1, 1, 2))))


def swapped(
    sample: Demonstration, said: Sequence[Exchange], most: float, rng: random.Random, pieces: Pieces | None = None
) -> list[Exchange]:
    """Each word changes in the same way throughout. The screenshots still show the old ones."""
    share = rng.uniform(0, most)
    elements = {element for step in sample.steps for element in step.observation.elements}
    swappable = _swappable(sample, elements)
    real = sorted(word for word in _words(each.label for each in elements) - swappable if word.isalpha())
    new = {word: _other(word, real, pieces, rng) for word in sorted(swappable) if rng.random() < share}

    def changed(found: re.Match[str]) -> str:
        word = new.get(found[0].lower())
        return found[0] if word is None else word.capitalize() if found[0][0].isupper() else word

    def retold(message: Message) -> Message:
        parts = tuple(_WORD.sub(changed, part) if isinstance(part, str) else part for part in message.parts)
        return message if message.role == "system" else message.model_copy(update={"parts": parts})

    return [
        Exchange(
            each.request.model_copy(update={"messages": tuple(map(retold, each.request.messages))}),
            _WORD.sub(changed, each.reply),
        )
        for each in said
    ]


def made_up(rng: random.Random, length: int) -> str:
    length = max(length + rng.randint(-2, 2), 2)
    if rng.random() < 0.3:
        turn = rng.randrange(2)
        return "".join(rng.choice(_LETTERS[(turn := turn + (rng.random() < 0.8)) % 2]) for _ in range(min(length, 7)))
    word = rng.choice(_VOWELS) + rng.choice(_ENDINGS) if rng.random() < 0.2 else ""
    while len(word) < length - 1:
        word += rng.choice(_ONSETS) + rng.choice(_VOWELS) + rng.choice(_ENDINGS)
    return word


def _other(word: str, real: Sequence[str], pieces: Pieces | None, rng: random.Random) -> str:
    if word.isdigit():
        return "".join(rng.choices(string.digits[1:]) + rng.choices(string.digits, k=len(word) - 1))
    if real and rng.random() < REAL_WORDS:
        return rng.choice(real)
    return pieces.word(rng) if pieces else made_up(rng, len(word))


def _swappable(sample: Demonstration, elements: set[Element]) -> set[str]:
    """What is typed, listed or quoted in the task, unless it also names a control or belongs to the dialect."""
    typed = _words(each.text for step in sample.steps for each in step.decision.actions if isinstance(each, Type))
    listed = _words(text for each in elements if each.role in _CONTENT_ROLES for text in (each.label, each.value))
    chosen = _words(each.value for each in elements) & _words([sample.task.instruction])
    controls = _words(each.label for each in elements if each.role not in _CONTENT_ROLES | _CHOICE_ROLES)
    commands = _words(each.label for each in elements if each.role in _CHOICE_ROLES)
    kinds = _words(word for each in elements for word in (each.role, *each.states))
    quoted = _words(_QUOTED.findall(sample.task.instruction))
    counters = {word for word in listed | chosen if word.isdigit() and len(word) < 3} - typed
    return (typed | chosen | quoted | (listed - commands)) - controls - kinds - counters - _SYNTAX


def _words(texts: Iterable[str]) -> set[str]:
    return {word.lower() for word in _WORD.findall(" ".join(texts))}
