"""Secrets: the model sees and types placeholders, and the values appear nowhere but in their own site's fields."""

import contextlib
import os
import re
import warnings
from collections.abc import Iterable
from typing import Any, TypeVar

import pyotp
from PIL import ImageDraw
from pydantic import BaseModel, Field, field_validator, model_validator

from handeye.agent.redaction import Redactor
from handeye.core.actions import Type, TypeSecret
from handeye.core.base import Frozen
from handeye.core.errors import SetupError
from handeye.core.frames import Frame
from handeye.core.geometry import Box
from handeye.core.hosts import HostRule
from handeye.core.observation import Observation
from handeye.core.situation import SecretInfo

MIN_LENGTH = 3  # anything shorter would be found all over every screen
REMEMBERED_FRAMES = 1000
# Fields that hold our own words, which a short secret must not rewrite.
_VOCABULARY = frozenset("role name status kind device by risk states more keys direction button".split())  # noqa: SIM905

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

    @field_validator("site")
    @classmethod
    def _host_or_app(cls, site: str) -> str:
        if re.search(r"[.:/*@]", site):
            try:
                HostRule.parse(site)
            except ValueError:
                raise ValueError("SITE must be an app, or a host such as shop.example or localhost:3000") from None
        return site

    @property
    def placeholder(self) -> str:
        return "{{" + self.name + "}}"

    def value(self) -> str:
        variable = f"HANDEYE_SECRET_{self.name.upper()}"
        value = os.environ.get(variable) or _from_keyring(self.name, variable)
        if not value:
            raise SetupError(
                f"The secret {self.name} has no value. Set {variable}, or run: keyring set handeye {self.name}"
            )
        if len(value := value.lstrip("\ufeff").rstrip("\r\n")) < MIN_LENGTH:
            raise SetupError(f"The secret {self.name} is too short to be hidden: it needs {MIN_LENGTH} characters.")
        return value


class Vault:
    """`hidden` values, such as API keys, are never typed, only kept out of sight."""

    def __init__(self, secrets: Iterable[Secret] = (), hidden: Iterable[str] = ()) -> None:
        self._secrets: dict[str, tuple[Secret, str]] = {}
        self._typed: dict[str, str] = {}  # what a person typed, by its placeholder
        self._redactor = Redactor()
        self._painted: dict[str, list[Box]] = {}  # by the hash of the frame
        for secret in secrets:
            if secret.placeholder in self._secrets:
                raise SetupError(f"There are two secrets named {secret.name}.")
            value = secret.value()
            self._secrets[secret.placeholder] = secret, value
            self._redactor.add(value, secret.placeholder)
            if secret.totp:
                self._redactor.add(_totp(secret, value).secret, secret.placeholder)
        for value in hidden:
            self._redactor.add(value, "{{hidden}}")

    @property
    def offer(self) -> tuple[SecretInfo, ...]:
        return tuple(
            SecretInfo(placeholder=placeholder, site=secret.site, one_time=secret.totp)
            for placeholder, (secret, _) in self._secrets.items()
        )

    def stand_in(self, text: str, *, everywhere: bool) -> str:
        """A placeholder for what a person types, filled in until `forget_typed`. `everywhere` also hides its echoes."""
        name = "{{typed_password}}"
        self._typed = {name: text}
        if everywhere and len(text) >= MIN_LENGTH:
            self._redactor.add(text, name)
        return name

    def forget_typed(self) -> None:
        self._typed = {}

    def fill(self, action: Type) -> Type:
        """The action as a device must get it. Call it at the last moment: one-time codes expire."""
        if action.text in self._typed:
            return TypeSecret(**(dict(action) | {"text": self._typed[action.text]}), sites=())
        used = [placeholder for placeholder in self._secrets if placeholder in action.text]
        if not used:
            return action
        text = re.sub("|".join(map(re.escape, used)), lambda match: self._current(match[0]), action.text)
        sites = tuple(dict.fromkeys(self._secrets[placeholder][0].site for placeholder in used))
        return TypeSecret(**(dict(action) | {"text": text}), sites=sites)

    def scrub(self, value: T) -> T:
        """Any text or record, with placeholders where it held secrets."""
        return self._scrub(value) if self._redactor else value

    def conceal(self, observation: Observation) -> Observation:
        """Scrub an observation, and paint over the elements that showed a secret."""
        scrubbed = self.scrub(observation)
        if not (self._redactor and (frame := observation.frame)):
            return scrubbed
        boxes = [seen.box for seen, clean in zip(observation.elements, scrubbed.elements, strict=True) if seen != clean]
        # While a dialog is open, a device repeats its last frame without the elements.
        if not (boxes := boxes or self._painted.get(frame.hash, [])):
            return scrubbed
        self._painted[frame.hash] = boxes
        if len(self._painted) > REMEMBERED_FRAMES:
            del self._painted[next(iter(self._painted))]
        image = frame.image()
        for box in boxes:
            ImageDraw.Draw(image).rectangle(box, fill="gray")
        return scrubbed.model_copy(update={"frame": Frame.from_image(image)})

    def _scrub(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._redactor.redact(value)
        if isinstance(value, BaseModel) and not isinstance(value, Frame):
            fields = {name: field for name, field in vars(value).items() if field and name not in _VOCABULARY}
            clean = {name: self._scrub(field) for name, field in fields.items()}
            return value if clean == fields else value.model_copy(update=clean)
        if type(value) in (tuple, list):
            return type(value)(map(self._scrub, value))
        if isinstance(value, dict):
            return {self._scrub(key): self._scrub(item) for key, item in value.items()}
        return value

    def _current(self, placeholder: str) -> str:
        secret, value = self._secrets[placeholder]
        if not secret.totp:
            return value
        code = _totp(secret, value).now()
        self._redactor.add(code, placeholder)
        return code


def _totp(secret: Secret, value: str) -> pyotp.TOTP:
    # pyotp warns of short keys, but the site chose the key, not the user.
    with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
        key = pyotp.parse_uri(value) if value.startswith("otpauth:") else pyotp.TOTP(value.replace(" ", ""))
        if isinstance(key, pyotp.TOTP) and key.byte_secret():
            return key
    raise SetupError(f"The secret {secret.name} is neither a base32 key nor an otpauth://totp address.")


def _from_keyring(name: str, variable: str) -> str | None:
    import keyring  # slow to import, and most runs have no use for it

    try:
        return keyring.get_password("handeye", name)
    except keyring.errors.NoKeyringError:
        raise SetupError(f"The secret {name} has no value, and this system has no keyring. Set {variable}.") from None
    except Exception as error:  # it lets through the errors of Windows, of D-Bus and of loading a backend
        raise SetupError(f"The keyring did not give the secret {name} ({error}). Set {variable} instead.") from None
