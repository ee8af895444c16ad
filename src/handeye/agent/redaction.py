"""Finds known values in text, in the forms that pages, addresses and programs give them."""

import html
import json
import re

MIN_FRAGMENT = 4
_CUT = "…"


class Redactor:
    def __init__(self) -> None:
        self._values: dict[str, str] = {}  # each to what stands for it
        self._stand_ins: list[str] = []  # by the pattern's groups
        self._pattern = re.compile("")

    def __bool__(self) -> bool:
        return bool(self._values)

    def add(self, value: str, stand_in: str) -> None:
        self._values[value] = stand_in
        # Stand-ins match as themselves, so that a value inside one is left alone and redacting twice is harmless.
        forms = {re.escape(each): each for each in self._values.values()}
        for known in sorted(self._values, key=len, reverse=True):
            forms |= dict.fromkeys(_forms(known), self._values[known])
        self._stand_ins = list(forms.values())
        self._pattern = re.compile("|".join(f"{form}()" for form in forms))

    def redact(self, text: str) -> str:
        text = self._pattern.sub(lambda match: self._stand_ins[(match.lastindex or 1) - 1], text)
        return self._redact_cuts(text) if _CUT in text else text

    def _redact_cuts(self, text: str) -> str:
        """Long text is cut with an ellipsis, which may fall inside a value."""
        for value, stand_in in self._values.items():
            for length in range(len(value) - 1, MIN_FRAGMENT - 1, -1):
                text = text.replace(value[:length] + _CUT, stand_in + _CUT)
                text = text.replace(_CUT + value[-length:], _CUT + stand_in)
        return text


def _forms(value: str) -> list[str]:
    if value.isdigit():  # fields regroup card numbers and codes; a longer number is another number
        return [r"(?:(?<!\d)|(?<=%\d\d))" + "[ -]?".join(value) + r"(?!\d)"]
    spellings = [value, value.upper(), value.lower(), " ".join(value.split())]
    # A link's address reaches a target's hints as its words.
    words = re.findall(r"[^\W\d_]{3,}", re.sub("(?<=[a-z])(?=[A-Z])", " ", value).lower())
    spellings += [" ".join(words)] if len(words) > 1 else []
    return ["".join(map(_character, spelling)) for spelling in dict.fromkeys(spellings) if spelling]


def _character(character: str) -> str:
    """Encoders disagree about which characters need escaping, so any but a plain letter or digit may be."""
    if character.isascii() and character.isalnum():
        return character
    percent = "".join(f"%(?:25)*{byte:02x}" for byte in character.encode(errors="replace"))
    numbered = rf"{percent}|&#0*{ord(character)};|&#x0*{ord(character):x};|\\u{ord(character):04x}"
    named = {character, "\\" + character, html.escape(character), json.dumps(character)[1:-1]}
    named |= {"+"} if character == " " else set()
    return f"(?:(?i:{numbered})|{'|'.join(map(re.escape, sorted(named, key=len, reverse=True)))})"
