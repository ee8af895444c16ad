"""A Qwen3-VL with random weights, and a tokenizer for the texts that it is to learn."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers

from handeye.training.exporting import model_folder
from handeye.training.recipes import Shape
from handeye.training.starter.vocabulary import END, MARKS, learn_tokenizer

HEAD = 48
_CHAT_TEMPLATE = (
    "{% for message in messages %}{% if message.role == 'assistant' %}<|im_start|>{% endif %}"
    "{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}{% endfor %}"
    "{% if message.role == 'assistant' %}<|im_end|>{% endif %}{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>{% endif %}"
)
_PICTURES = {
    "processor_class": "Qwen3VLProcessor",
    "image_processor_type": "Qwen2VLImageProcessor",
    "size": {"shortest_edge": 4096, "longest_edge": 262_144},
    "patch_size": 16,
    "merge_size": 2,
    "temporal_patch_size": 1,
    "image_mean": [0.5] * 3,
    "image_std": [0.5] * 3,
}


def make_blank(texts: Iterable[str], shape: Shape, seed: int, path: Path) -> None:
    library: Any = transformers
    library.logging.disable_progress_bar()
    tokenizer = library.TokenizersBackend(tokenizer_object=learn_tokenizer(texts, shape.vocabulary), eos_token=END)
    tokenizer.chat_template = _CHAT_TEMPLATE
    end, _, vision_start, vision_end, image, video = tokenizer.convert_tokens_to_ids(list(MARKS))
    width = shape.heads * HEAD
    config = library.Qwen3VLConfig(
        text_config={
            "vocab_size": len(tokenizer),
            "hidden_size": width,
            "intermediate_size": 2 * width,
            "num_hidden_layers": shape.layers,
            "num_attention_heads": shape.heads,
            "num_key_value_heads": shape.heads,
            "head_dim": HEAD,
            "max_position_embeddings": 8192,
            "initializer_range": width**-0.5 / 2,
            "rope_parameters": {"rope_type": "default", "rope_theta": 100_000, "mrope_section": [8, 8, 8]},
        },
        vision_config={
            "depth": 1,
            "hidden_size": 32,
            "intermediate_size": 64,
            "num_heads": 1,
            "out_hidden_size": width,
            "temporal_patch_size": 1,
            "num_position_embeddings": 64,
            "deepstack_visual_indexes": [],
        },
        tie_word_embeddings=True,
        vision_start_token_id=vision_start,
        vision_end_token_id=vision_end,
        image_token_id=image,
        video_token_id=video,
    )
    torch.manual_seed(seed)
    model = library.Qwen3VLForConditionalGeneration(config)
    model.generation_config.eos_token_id = end
    with model_folder(path, replace=True) as draft:
        model.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        (draft / "preprocessor_config.json").write_text(json.dumps(_PICTURES), encoding="utf-8")
        video_type = {"video_processor_type": "Qwen3VLVideoProcessor"}
        (draft / "video_preprocessor_config.json").write_text(json.dumps(video_type), encoding="utf-8")
