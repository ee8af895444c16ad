"""Every setting of a run. Each has one name: as a flag, a keyword, a key in the file and a HANDEYE_ variable."""

import difflib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    ValidationError,
    field_serializer,
    model_validator,
)

from handeye.agent.gate.consent import Approve
from handeye.agent.gate.grants import GrantText
from handeye.agent.limits import Limits
from handeye.agent.secrets import Secret
from handeye.core.base import explain, listed
from handeye.core.errors import SetupError
from handeye.core.hosts import Host
from handeye.core.reading import read_toml, respelled
from handeye.models.cards import recorded_settings

DEFAULT_MODEL = "mPLUG/GUI-Owl-1.5-2B-Instruct"
_PATH_KEYS: tuple[str, ...] = (
    "runs_dir",
    "relay_dir",
    "system_prompt",
    "profile",
    "browser_path",
    "file",
    "mcp",
    "tools",
    "apps",
)
_PATH_KEYS += ("app_notes", "recall", "answer_schema")

T = TypeVar("T")


def user_path(path: str | Path) -> Path:
    if re.search(r"[\0\b\t\n\f\r]", str(path)):  # as "D:\temp\new" has, in TOML and Python
        raise SetupError(f"The path {str(path)!r} holds a control character. Write it with / in place of \\.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's fails on a name such as ~draft.txt


def _size(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (match := re.fullmatch(r"(\d+)\s*[xX×*]\s*(\d+)", value.strip())):
        raise ValueError("write it as WIDTHxHEIGHT, such as 1280x720")
    return match.groups()


Several = Annotated[tuple[T, ...], BeforeValidator(listed)]
UserPath = Annotated[Path, AfterValidator(user_path)]
Side = Annotated[int, Field(ge=100, le=8000)]


class Settings(Limits):
    model: str = DEFAULT_MODEL
    base_url: str | None = None
    dialect: str | None = None
    system_prompt: UserPath | None = None
    temperature: Annotated[float, Field(ge=0)] | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    top_k: int | None = None
    reply_tokens: Annotated[int, Field(gt=0)] | None = None
    context_tokens: Annotated[int, Field(ge=2048)] = 32_768
    max_images: Annotated[int, Field(gt=0)] = 5
    max_pixels: Annotated[int, Field(ge=4096)] | None = None
    constrain: bool = False
    aids: bool = True
    relay_dir: UserPath | None = None
    grounder: str | None = None
    grounder_base_url: str | None = None
    grounder_dialect: str | None = None
    zoom: bool = False

    roles: bool = False
    manager: str | None = None
    manager_base_url: str | None = None
    reflector: str | None = None
    reflector_base_url: str | None = None
    notetaker: str | None = None
    notetaker_base_url: str | None = None
    local_screens: bool = False
    app_notes: Several[UserPath] = ()
    recall: Several[UserPath] = ()

    check: Several[Annotated[str, Field(pattern=r"\S")]] = ()
    checker: str | None = None
    checker_base_url: str | None = None
    judge: str | None = None
    judge_base_url: str | None = None
    answer_schema: dict[str, JsonValue] | UserPath | None = None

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
    mcp: Several[UserPath] = ()
    file_tools: bool | None = None
    search: str | None = None
    apps: Several[UserPath] = ()
    seed: int = 0

    approve: Approve = "ask"
    grant: Several[GrantText] = ()
    read_only: bool = False
    allow_host: Several[Host] = ()
    private_host: Several[Host] = ()
    secret: Several[Secret] = ()

    runs_dir: UserPath = Path("runs")

    @model_validator(mode="after")
    def _go_together(self) -> Self:
        if self.shell and self.confined_shell:
            raise ValueError("choose either shell or confined_shell")
        for name in ("manager", "reflector", "notetaker", "app_notes", "recall"):
            if getattr(self, name) and not self.roles:
                raise ValueError(f"{name} needs roles")
        if self.grounder and not self.aids:
            raise ValueError("a grounder is an aid, and aids are off")
        if self.reply_tokens and self.reply_tokens >= self.context_tokens:
            raise ValueError(f"reply_tokens must be less than context_tokens, which is {self.context_tokens}")
        return self

    @field_serializer(
        "base_url",
        "grounder_base_url",
        "attach",
        "search",
        "manager_base_url",
        "reflector_base_url",
        "notetaker_base_url",
        "checker_base_url",
        "judge_base_url",
        when_used="json-unless-none",
    )
    def _without_credentials(self, url: str) -> str:
        return re.sub(r"(?<=//)[^/]*@|\?.*", "", url)

    @property
    def given(self) -> dict[str, Any]:
        """All but the defaults: what makes these settings again."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    @classmethod
    def resolve(
        cls, given: Mapping[str, Any], config: str | Path | None = None, from_file: dict[str, Any] | None = None
    ) -> Self:
        """What is given beats the environment, which beats the file, read here or before. None means not given."""
        if from_file is None:
            from_file = read_config(user_path(config)) if config else {}
        for name in [*from_file, *given]:
            if name not in cls.model_fields:
                similar = difflib.get_close_matches(name, cls.model_fields, n=1)
                where = f" in {config}" if name in from_file else ""
                raise SetupError(f"Unknown setting {name!r}{where}." + "".join(f" Did you mean {s}?" for s in similar))
        environment: dict[str, Any] = {}
        for name, field in cls.model_fields.items():
            if text := os.environ.get(f"HANDEYE_{name.upper()}", "").strip():
                items = [item.strip() for item in text.split(";") if item.strip()]
                environment[name] = items if isinstance(field.default, tuple) and name != "check" else text
        chosen = {name: value for name, value in given.items() if value is not None}
        values = from_file | environment | chosen
        try:
            return cls.model_validate(recorded_settings(str(values.get("model", DEFAULT_MODEL))) | values)
        except ValidationError as error:
            sources = dict.fromkeys(from_file, str(config)) | {name: f"HANDEYE_{name.upper()}" for name in environment}
            wrong = {str(problem["loc"][0]) for problem in error.errors() if problem["loc"]} - chosen.keys()
            where = " and ".join(sorted({sources[name] for name in wrong}))
            raise SetupError(f"Wrong setting{where and f' in {where}'}: {explain(error)}") from None


def forget_variables(*kept: str) -> None:
    """From now on this process and its children take no other settings from HANDEYE_ variables."""
    for name in Settings.model_fields.keys() - set(kept):
        os.environ.pop(f"HANDEYE_{name.upper()}", None)


def read_config(path: Path) -> dict[str, Any]:
    return paths_from(path.parent, respelled(read_toml(path), path))


def paths_from(folder: Path, values: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, with their relative paths taken from `folder`."""

    def beside_file(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(beside_file, value))
        return folder / user_path(value) if isinstance(value, str) else value

    return {key: beside_file(value) if key in _PATH_KEYS else value for key, value in values.items()}
