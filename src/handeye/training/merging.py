"""Several models of one shape into one, a tensor at a time."""

import contextlib
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from handeye.assembly.settings import user_path
from handeye.core.errors import SetupError
from handeye.models.cards import CARD_FILE, located, recorded_settings
from handeye.training.exporting import SIDE_FILES, copy_files, folder_of, model_folder
from handeye.training.rounding import rounded

_WEIGHTS = "model*.safetensors"
_INDEX = "model.safetensors.index.json"


def combined(tensors: Sequence[torch.Tensor], shares: Sequence[float]) -> torch.Tensor:
    if not tensors[0].is_floating_point():
        return tensors[0]
    total = torch.zeros_like(tensors[0], dtype=torch.float32)
    for tensor, share in zip(tensors, shares, strict=True):
        total.add_(tensor, alpha=share)
    return rounded(total, tensors[0].dtype)


def shares_of(weights: Sequence[float], *, over_base: bool) -> list[float]:
    """An average; or task vectors, base + sum of weight * (model - base), where the last share is the base's."""
    return [*weights, 1 - sum(weights)] if over_base else [weight / sum(weights) for weight in weights]


def merge(
    models: Sequence[str | Path], out: str | Path, weights: Sequence[float] = (), base: str | Path | None = None
) -> Path:
    """With a `base`, each weight scales a model's difference from it. Weights default to 1."""
    weights, path = weights or [1] * len(models), user_path(out).resolve()
    if not models or len(weights) != len(models):
        raise SetupError(f"Give a weight for each of the {len(models)} models, or none.")
    if not all(map(math.isfinite, weights)) or (not base and (min(weights) < 0 or not sum(weights))):
        raise SetupError("The weights of an average must be numbers that are not negative, and not all 0.")
    names = [located(str(model)) for model in (*models, *filter(None, [base]))]
    if len({recorded_settings(name).get("dialect") for name in names[: len(models)]} - {None}) > 1:
        raise SetupError("These models were trained in different dialects.")
    shares = shares_of(weights, over_base=bool(base))
    with model_folder(path) as draft, contextlib.ExitStack() as opened:
        shelves = [_tensors_of(name, opened) for name in names]
        for name, shelf in zip(names, shelves, strict=True):
            # A published model may hold more than its exports, such as Qwen3.5's layers for speculative decoding.
            if odd := _shapes(shelves[0]) - _shapes(shelf):
                raise SetupError(f"{name} and {names[0]} differ in shape, for instance at {min(odd)[0]}.")
        for file in {file for file, _ in shelves[0].values()}:
            keys = [key for key, (holder, _) in shelves[0].items() if holder == file]
            merged = {key: combined([shelf[key][1].get_tensor(key) for shelf in shelves], shares) for key in keys}
            save_file(merged, draft / file, {"format": "pt"})
        copy_files(names[0], draft, "config.json", "generation_config.json", _INDEX, CARD_FILE, *SIDE_FILES)
    return path


def _tensors_of(model: str, opened: contextlib.ExitStack) -> dict[str, tuple[str, Any]]:
    """For each tensor, its file's name and that file."""
    try:
        files = sorted(folder_of(model, _WEIGHTS).glob(_WEIGHTS))
        readers = {file.name: opened.enter_context(safe_open(file, "pt")) for file in files}
    except (OSError, ValueError, SafetensorError) as error:
        cause = error if Path(model).is_dir() else f"there is no such folder, and the hub says: {error}"
        raise SetupError(f"Cannot read the weights of {model}: {cause}") from None
    if not readers:
        raise SetupError(f"{model} has no weights in safetensors files.")
    return {key: (name, reader) for name, reader in readers.items() for key in reader.offset_keys()}


def _shapes(shelf: dict[str, tuple[str, Any]]) -> set[tuple[str, tuple[int, ...]]]:
    return {(key, tuple(reader.get_slice(key).get_shape())) for key, (_, reader) in shelf.items()}
