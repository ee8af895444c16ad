"""Every setting of a run. Each has one name: as a flag, a keyword, a key in the file and a HANDEYE_ variable."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from handeye.agent.gate.consent import Approve
from handeye.agent.gate.grants import GrantText
from handeye.agent.limits import Limits
from handeye.agent.secrets import Secret
from handeye.core.base import explain
from handeye.core.errors import SetupError
from handeye.core.hosts import Host

DEFAULT_MODEL = "mPLUG/GUI-Owl-1.5-2B-Instruct"
_PATH_KEYS = ("runs_dir", "relay_dir", "system_prompt", "profile", "file", "tools")

T = TypeVar("T")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _size(value: Any) -> Any:
    if isinstance(value, str) and not (value := re.findall(r"^\s*(\d+)\s*[xX×*]\s*(\d+)\s*$", value)[:1]):
        raise ValueError("write it as WIDTHxHEIGHT, such as 1280x720")
    return value[0] if isinstance(value, list) and len(value) == 1 else value


Several = Annotated[tuple[T, ...], BeforeValidator(_listed)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
Side = Annotated[int, Field(ge=100, le=8000)]


class Settings(Limits):
    model: str = DEFAULT_MODEL
    base_url: str | None = None
    dialect: str | None = None
    system_prompt: UserPath | None = None
    temperature: Annotated[float, Field(ge=0)] | None = None
    reply_tokens: Annotated[int, Field(gt=0)] | None = None
    context_tokens: Annotated[int, Field(ge=2048)] = 32_768
    max_images: Annotated[int, Field(gt=0)] = 5
    constrain: bool = False
    relay_dir: UserPath | None = None

    device: Several[str] = ("browser",)
    start: str | None = None
    viewport: Annotated[tuple[Side, Side], BeforeValidator(_size)] | None = None
    headless: bool = False
    profile: UserPath | None = None
    attach: str | None = None
    browser_path: UserPath | None = None
    shell: bool = False
    confined_shell: bool = False
    file: Several[UserPath] = ()
    tools: Several[UserPath] = ()

    approve: Approve = "ask"
    grant: Several[GrantText] = ()
    read_only: bool = False
    allow_host: Several[Host] = ()
    secret: Several[Secret] = ()

    runs_dir: UserPath = Path("runs")

    @classmethod
    def resolve(cls, given: Mapping[str, Any], config: str | Path | None = None) -> Self:
        """What is given beats the environment, which beats the file. None means not given."""
        from_file = _read_config(Path(config).expanduser()) if config else {}
        for name in [*from_file, *given]:
            if name not in cls.model_fields:
                similar = difflib.get_close_matches(name, cls.model_fields, n=1)
                where = f" in {config}" if name in from_file else ""
                raise SetupError(f"Unknown setting {name!r}{where}." + "".join(f" Did you mean {s}?" for s in similar))
        environment: dict[str, Any] = {}
        for name, field in cls.model_fields.items():
            if text := os.environ.get(f"HANDEYE_{name.upper()}"):
                environment[name] = text.split(";") if isinstance(field.default, tuple) else text
        chosen = {name: value for name, value in given.items() if value is not None}
        try:
            return cls.model_validate(from_file | environment | chosen)
        except ValidationError as error:
            raise SetupError(f"Wrong setting: {explain(error)}") from None


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def _read_config(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SetupError(f"{path} is not valid TOML: {error}") from None
    values = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(values) < len(table):
        raise SetupError(f"{path} gives one setting twice, in different spellings.")

    def beside_file(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(beside_file, value))
        return path.parent / Path(value).expanduser() if isinstance(value, str) else value

    return {key: beside_file(value) if key in _PATH_KEYS else value for key, value in values.items()}
