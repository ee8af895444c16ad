"""What a checkpoint records about how it must be prompted."""

import os
from pathlib import Path

from pydantic import Field, ValidationError

from handeye.core.base import Frozen, explain
from handeye.core.errors import SetupError
from handeye.core.reading import read_text

FORMAT = 1
CARD_FILE = "handeye.json"
STARTER = Path(__file__).with_name("starter")


class Card(Frozen):
    format: int = FORMAT
    dialect: str
    context_tokens: int = Field(ge=2048)
    max_images: int = Field(gt=0)
    max_pixels: int | None = Field(None, ge=4096)


def located(name: str) -> str:
    """A model's name as transformers takes it."""
    if name == "starter":
        return str(STARTER)
    folder = os.path.expanduser(name)  # noqa: PTH111 - pathlib's can raise
    return folder if os.path.isdir(folder) else name  # noqa: PTH112


def recorded_settings(name: str) -> dict[str, str | int]:
    """Empty for a model that is no folder, or was not trained here."""
    if not os.path.isfile(file := Path(located(name)) / CARD_FILE):  # noqa: PTH113 - a name may be no valid path
        return {}
    try:
        card = Card.model_validate_json(read_text(file))
    except ValidationError as error:
        raise SetupError(f"{file} is damaged, or from a newer handeye: {explain(error)}") from None
    if card.format > FORMAT:
        raise SetupError(f"{file} was written by a newer handeye. Upgrade to open it.")
    return card.model_dump(exclude={"format"}, exclude_none=True)
