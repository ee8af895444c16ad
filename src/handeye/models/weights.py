"""Loading a transformers image-text-to-text model."""

import sys
from typing import Any

import torch
import transformers
from huggingface_hub.utils.tqdm import enable_progress_bars

from handeye.core.errors import SetupError
from handeye.core.wording import shortened
from handeye.models.prompting import Prompter


def load_prompter(name: str) -> Prompter:
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            raise ValueError(f"a {config.model_type} model takes no images")
        return Prompter(name, config)
    except Exception as error:  # the libraries raise many kinds, and each means the same to a user
        raise _unloadable(name, error) from None


def load_weights(name: str, dtype: torch.dtype, device_map: str | None = None) -> Any:
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    if sys.stderr.isatty():
        enable_progress_bars()  # a download of gigabytes should show
    loader: Any = transformers.AutoModelForImageTextToText
    # On a GPU, transformers would otherwise fetch kernels from the hub and run them, whatever the trust.
    no_remote_code = {"trust_remote_code": False, "use_kernels": False}
    try:
        model, report = loader.from_pretrained(
            name, dtype=dtype, device_map=device_map, output_loading_info=True, **no_remote_code
        )
        if report["missing_keys"]:
            raise ValueError(f"its files lack weights such as {min(report['missing_keys'])}")
    except Exception as error:
        raise _unloadable(name, error) from None
    return model


def fastest_dtype() -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.backends.mps.is_available() or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def _unloadable(name: str, error: Exception) -> SetupError:
    return SetupError(
        f"Cannot load the model {name}: {shortened(' '.join(str(error).split()), 500)}\n"
        "Give --model the hub id or the folder of an image-text-to-text model (a private one needs HF_TOKEN), "
        "a hosted model as PROVIDER:NAME, or the name that a server uses together with --base-url."
    )
