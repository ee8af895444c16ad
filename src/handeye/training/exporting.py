"""Checkpoints that plain transformers and vLLM load."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from safetensors import SafetensorError

from handeye.core.files import whole_folder
from handeye.models.cards import CARD_FILE, Card
from handeye.training.rounding import rounded

# The tokenizer, the processors and the chat template. They are copied, so that nothing is lost in a round trip.
SIDE_FILES = ("*token*.json", "*process*.json", "chat_template.*", "vocab.json", "merges.txt", "tokenizer.model")
LORA_SCALE = 2  # alpha over rank


def folder_of(model: str, *patterns: str) -> Path:
    is_path = Path(model).is_dir() or Path(model).is_absolute()
    return Path(model if is_path else snapshot_download(model, allow_patterns=list(patterns)))


def folded(state: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """A model's weights under their plain names, with any LoRA added in."""
    plain = {}
    for name, weight in state.items():
        if ".lora_" in name:
            continue
        layer = name.removesuffix(".base_layer.weight")
        if layer != name:
            up, down = (state[f"{layer}.lora_{side}.default.weight"].float() for side in "BA")
            weight = rounded(weight.float() + LORA_SCALE * up @ down, weight.dtype)
        plain[name.removeprefix("base_model.model.").replace(".base_layer.", ".")] = weight
    return plain


def copy_files(model: str, folder: Path, *patterns: str) -> None:
    source = folder_of(model, *patterns)
    for file in {file for pattern in patterns for file in source.glob(pattern)}:
        shutil.copyfile(file, folder / file.name)


@contextlib.contextmanager
def model_folder(path: Path, *, replace: bool = False) -> Iterator[Path]:
    """A `whole_folder`. safetensors gives a fault of the disk only in words, which become the usual error."""
    try:
        with whole_folder(path, replace=replace) as draft:
            yield draft
    except SafetensorError as error:
        if code := re.search(r"os error (\d+)", str(error)):
            raise OSError(int(code[1]), os.strerror(int(code[1])), str(path)) from None
        raise


def export(
    model: Any, weights: Mapping[str, torch.Tensor], source: str, card: Card, path: Path, arithmetic: torch.dtype
) -> None:
    """`model` gives the shape, and `source` the tokenizer and the number format."""
    config = type(model.config).from_pretrained(source)
    dtype = config.dtype or config.get_text_config().dtype or torch.float32  # Qwen3-VL names only its decoder's
    # Tied weights must stay one tensor, or become one again after they were gathered from shards.
    weights = {name: weights[model.all_tied_weights_keys.get(name, name)] for name in weights}
    # Training in that format has already seen each weight as its nearest number.
    convert = torch.Tensor.to if arithmetic == dtype else rounded
    cast = {each.data_ptr(): convert(each, dtype) if each.is_floating_point() else each for each in weights.values()}
    with model_folder(path, replace=True) as draft:
        model.save_pretrained(draft, state_dict={name: cast[weight.data_ptr()] for name, weight in weights.items()})
        copy_files(source, draft, "config.json", *SIDE_FILES)
        (draft / CARD_FILE).write_text(card.model_dump_json(indent=1), encoding="utf-8")
