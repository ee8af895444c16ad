"""Ollama drops the start of a prompt that is too long for it, the task among it, and answers as if all were well."""

import httpx2
from pydantic import BaseModel

from handeye.core.errors import ContextOverflow
from handeye.core.messages import Request

FINGERPRINT = "fp_ollama"
LOADED_ROUTE = "../api/ps"
UNCHECKED = (
    "The Ollama at %s did not tell its context size, so it may cut long prompts unnoticed. Have any proxy before it "
    "pass on /api/ps, and start it with OLLAMA_CONTEXT_LENGTH=32768."
)
# It cannot be asked to count, so these err high.
BYTES_A_TOKEN = 3
PIXELS_A_TOKEN = 28**2


class _Model(BaseModel):
    name: str
    context_length: int = 0


class _Loaded(BaseModel):
    models: list[_Model]


def context_of(name: str, loaded: httpx2.Response) -> int:
    """0 if the model is not loaded there."""
    names = name.lower(), f"{name.lower()}:latest"
    models = _Loaded.model_validate_json(loaded.content).models
    return next((model.context_length for model in models if model.name.lower() in names), 0)


def check_room(request: Request, reply_tokens: int, context: int) -> None:
    text = "".join(f"{message.text}{message.functions}{message.calls}" for message in request.messages)
    pixels = sum(frame.size.width * frame.size.height for message in request.messages for frame in message.frames)
    needed = len(text.encode(errors="replace")) // BYTES_A_TOKEN + pixels // PIXELS_A_TOKEN + reply_tokens
    if 0 < context < needed:
        raise ContextOverflow(
            f"Ollama has room for {context:,} tokens, and would cut this request of about {needed:,} without saying "
            "so. Start it with OLLAMA_CONTEXT_LENGTH=32768."
        )
