"""Secrets: the model sees and types placeholders, and the values appear nowhere but in their own site's fields."""

import html
import json
import os
import re
from collections.abc import Iterable
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

import pyotp
from PIL import ImageDraw
from pydantic import BaseModel, Field, model_validator

from handeye.core.actions import Type, TypeSecret
from handeye.core.base import Frozen
from handeye.core.errors import SetupError
from handeye.core.frames import Frame
from handeye.core.observation import Observation
from handeye.core.situation import SecretInfo

MIN_LENGTH = 3  # anything shorter would be found all over every screen
_MIN_FRAGMENT = 4
_VOCABULARY = {
    "role",
    "name",
    "status",
    "kind",
    "device",
    "by",
    "risk",
    "states",
    "more",
    "keys",
    "direction",
    "button",
}

T = TypeVar("T")


class Secret(Frozen):
    """Written as `NAME@SITE`, or `NAME:totp@SITE` for the key of one-time codes. SITE is a host or an app."""

    name: str = Field(pattern=r"^[A-Za-z]\w*$")
    site: str = Field(min_length=1)
    totp: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        # The text is not repeated in the error, in case someone gave the secret itself.
        if not (match := re.fullmatch(r"(\w+)(:totp)?@(.+)", value.strip())):
            raise ValueError("write NAME@SITE, and put the value in HANDEYE_SECRET_<NAME> or the keyring")
        return {"name": match[1], "totp": bool(match[2]), "site": match[3]}

    @property
    def placeholder(self) -> str:
        return "{{" + self.name + "}}"

    def value(self) -> str:
        variable = f"HANDEYE_SECRET_{self.name.upper()}"
        value = os.environ.get(variable) or _from_keyring(self.name)
        if not value:
            raise SetupError(
                f"The secret {self.name} has no value. Set {variable}, or run: keyring set handeye {self.name}"
            )
        if len(value := value.rstrip("\r\n")) < MIN_LENGTH:
            raise SetupError(f"The secret {self.name} is too short to be hidden: it needs {MIN_LENGTH} characters.")
        return value


class Vault:
    """`hidden` values, such as API keys, are never typed, only kept out of sight."""

    def __init__(self, secrets: Iterable[Secret] = (), hidden: Iterable[str] = ()) -> None:
        self._secrets: dict[str, tuple[Secret, str]] = {}
        self._forms: dict[str, str] = {}  # a pattern for a way in which a value may show -> what stands for it
        self._pattern: re.Pattern[str] | None = None
        for secret in secrets:
            if secret.placeholder in self._secrets:
                raise SetupError(f"There are two secrets named {secret.name}.")
            self._secrets[secret.placeholder] = secret, secret.value()
            self._hide(self._secrets[secret.placeholder][1], secret.placeholder)
            self._current(secret.placeholder)
        for value in hidden:
            self._hide(value, "{{hidden}}")

    @property
    def offer(self) -> tuple[SecretInfo, ...]:
        return tuple(
            SecretInfo(placeholder=placeholder, site=secret.site, one_time=secret.totp)
            for placeholder, (secret, _) in self._secrets.items()
        )

    def fill(self, action: Type) -> Type:
        """The action as a device must get it. Call it at the last moment: one-time codes expire."""
        used = [placeholder for placeholder in self._secrets if placeholder in action.text]
        if not used:
            return action
        text = re.sub("|".join(map(re.escape, used)), lambda match: self._current(match[0]), action.text)
        sites = tuple(dict.fromkeys(self._secrets[placeholder][0].site for placeholder in used))
        return TypeSecret(**(dict(action) | {"text": text}), sites=sites)

    def scrub(self, value: T) -> T:
        """A copy of any text or record, with placeholders where it held secrets."""
        if self._pattern is None:
            return value
        scrubbed: Any = value
        if isinstance(value, str):
            stand_ins = list(self._forms.values())
            scrubbed = self._pattern.sub(lambda match: stand_ins[(match.lastindex or 1) - 1], value)
        elif isinstance(value, BaseModel) and not isinstance(value, Frame):
            changes = {name: self.scrub(field) for name, field in value if name not in _VOCABULARY}
            scrubbed = value.model_copy(update=changes)
        elif type(value) in (tuple, list):
            scrubbed = type(value)(map(self.scrub, value))  # type: ignore[call-arg, call-overload]
        elif isinstance(value, dict):
            scrubbed = {key: self.scrub(item) for key, item in value.items()}
        return scrubbed  # type: ignore[no-any-return]

    def conceal(self, observation: Observation) -> Observation:
        """Scrub an observation, and paint over the elements that showed a secret."""
        scrubbed = self.scrub(observation)
        if scrubbed is observation or not observation.frame:
            return scrubbed
        boxes = [seen.box for seen, clean in zip(observation.elements, scrubbed.elements, strict=True) if seen != clean]
        if not boxes:
            return scrubbed
        image = observation.frame.image()
        for box in boxes:
            ImageDraw.Draw(image).rectangle(box, fill="gray")
        return scrubbed.model_copy(update={"frame": Frame.from_image(image)})

    def _current(self, placeholder: str) -> str:
        secret, value = self._secrets[placeholder]
        if not secret.totp:
            return value
        try:
            key = pyotp.parse_uri(value) if value.startswith("otpauth:") else pyotp.TOTP(value.replace(" ", ""))
            code = key.now() if isinstance(key, pyotp.TOTP) else ""
        except ValueError:
            code = ""
        if not code:
            raise SetupError(f"The secret {secret.name} is neither a base32 key nor an otpauth://totp address.")
        self._hide(code, placeholder)
        return code

    def _hide(self, value: str, placeholder: str) -> None:
        encoded = (quote(value, safe=""), quote_plus(value), html.escape(value), json.dumps(value)[1:-1])
        forms = [_loosely(form) for form in {value, " ".join(value.split()), *encoded}]
        # Long text is cut with an ellipsis, which may fall inside a secret.
        cuts = range(len(value) - 1, _MIN_FRAGMENT - 1, -1)[-100:]
        forms += [f"{re.escape(value[:cut])}(?=…)|(?<=…){re.escape(value[-cut:])}" for cut in cuts]
        if value.isdigit():  # fields regroup card numbers and codes
            forms = [r"(?<!\d)" + "[ -]?".join(value) + r"(?!\d)"]
        self._forms = dict(sorted((self._forms | dict.fromkeys(forms, placeholder)).items(), key=_longest_first))
        self._pattern = re.compile("|".join(f"({form})" for form in self._forms))


def _loosely(form: str) -> str:
    """Encoders disagree about which characters need a percent escape, so any may have one."""
    return "".join(
        re.escape(character) if character.isalnum() else f"(?:{re.escape(character)}|(?i:{_percent(character)}))"
        for character in form
    )


def _percent(character: str) -> str:
    return "".join(f"%{byte:02x}" for byte in character.encode(errors="replace"))


def _longest_first(item: tuple[str, str]) -> int:
    return -len(item[0])


def _from_keyring(name: str) -> str | None:
    import keyring  # slow to import, and most runs have no use for it

    try:
        return keyring.get_password("handeye", name)
    except keyring.errors.KeyringError:
        return None
