"""The task files. Whatever could not be scored is refused when they are read."""

import json
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from handeye.core.errors import SetupError
from handeye.core.reading import read_json
from handeye.suites.records import checked
from handeye.suites.webarena.helpers import CALL, parse_call

SCRIPTS = ("document.", "[...document.")
EXPRESSION = "lambda:"
_SITE = re.compile(r"__([A-Z]+(?:_[A-Z]+)*)__")


def _known_call(text: str) -> str:
    if text.startswith(CALL):
        parse_call(text)
    return text


def _known_locator(text: str) -> str:
    if text.strip() and not text.startswith((*SCRIPTS, EXPRESSION, CALL)):
        raise ValueError(f"{text!r} is no known kind of locator")
    return _known_call(text)


Address = Annotated[str, AfterValidator(_known_call)]  # also `last`, for the page that is open
Rule = Literal["exact_match", "must_include", "must_exclude", "required_values", "fuzzy_match", "one_of"]
Expected = Annotated[dict[Rule, str | list[str]], Field(min_length=1)]


class PageCheck(BaseModel):
    url: Address
    locator: Annotated[str, AfterValidator(_known_locator)]
    prep_actions: list[str] = []
    required_contents: Expected


class PictureQuestion(BaseModel):
    question: str
    answer: str


class PictureCheck(BaseModel):
    eval_image_url: Address
    eval_image_class: str
    eval_vqa: list[PictureQuestion] = []
    eval_fuzzy_image_match: str = ""
    ssim_threshold: float = 0.8


class Checks(BaseModel):
    eval_types: list[Literal["string_match", "url_match", "program_html", "page_image_query"]] = Field(min_length=1)
    reference_answers: Expected | None = None
    string_note: str = ""  # why a task cannot be done
    reference_url: str | None = None
    url_note: str | None = None
    program_html: list[PageCheck] | None = None
    page_image_query: list[PictureCheck] | None = None

    @model_validator(mode="after")
    def _has_references(self) -> Self:
        fields = {"string_match": "reference_answers", "url_match": "reference_url"}
        for kind in (kind for kind in self.eval_types if not getattr(self, fields.get(kind, kind))):
            raise ValueError(f"{kind} has nothing to compare with")
        return self

    @property
    def needs_judge(self) -> bool:
        rules = [
            *(self.reference_answers or ()),
            *(r for page in self.program_html or () for r in page.required_contents),
        ]
        return "fuzzy_match" in rules or any(check.eval_vqa for check in self.page_image_query or ())


class WebTask(BaseModel):
    task_id: int
    sites: list[str]
    intent: str
    start_url: str
    storage_state: str | None = None
    require_reset: bool = False
    image: str | list[str] | None = None
    viewport_size: dict[str, int] = {}
    overall_difficulty: str = ""
    eval: Checks

    @property
    def signed_in(self) -> list[str]:
        """The file of cookies is named after its sites, as gitlab.reddit_state.json is."""
        return PurePosixPath(self.storage_state).name.rpartition("_")[0].split(".") if self.storage_state else []

    @property
    def all_sites(self) -> list[str]:
        named = [name.lower() for name in _SITE.findall(self.model_dump_json())]
        return list(dict.fromkeys([*self.sites, *self.signed_in, *named]))

    @property
    def images(self) -> list[str]:
        return [self.image] if isinstance(self.image, str) else self.image or []

    def at(self, addresses: Mapping[str, str]) -> "WebTask":
        """With addresses in place of names such as __SHOPPING__."""
        text = _SITE.sub(lambda name: json.dumps(addresses[name[1].lower()])[1:-1], self.model_dump_json())
        return WebTask.model_validate_json(text)


def read_tasks(path: Path) -> list[WebTask]:
    if not isinstance(records := read_json(path), list):
        raise SetupError(f"{path} holds no list of tasks.")
    return [checked(WebTask, record, f"Task {number} of {path}") for number, record in enumerate(records)]


def file_in(folder: Path, name: str) -> Path:
    """A task file names only its suite's own files."""
    if not ((path := (folder / name).resolve()).is_relative_to(folder.resolve()) and path.is_file()):
        raise SetupError(f"A task names the picture {name}, which is not in {folder}.")
    return path
