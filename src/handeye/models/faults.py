"""What a server's error means: try again, send less, or give up."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from handeye.core.errors import ContextOverflow, ModelError, ModelRefused, ModelUnavailable
from handeye.core.wording import shortened
from handeye.models.providers import Provider
from handeye.models.text import well_formed

# How often each kind of passing fault is tried again. Pauses double from half a second up to 30.
RETRIES_IF_BUSY = 9  # about two minutes, which outlasts a per-minute limit
RETRIES_IF_BROKEN = 5
RETRIES_IF_ABSENT = 2
RETRIES_IF_SILENT = 1

_BUSY = (429, 503, 529)
_TOO_MANY_IMAGES = re.compile(
    r"at most \d+ image|too (many images|much media)|maximum (number )?of (\d+ )?images|image count \d+ exceeds"
)
_TOO_MANY_TOKENS = re.compile(
    r"maximum (context|model) length|model's context length|context_length_exceeded|exceed_context_size"
    r"|exceeds? (the )?(available )?context|range of input length|prompt is too long|input token count.*exceeds"
    r"|max_(completion_)?tokens'? is too large: \d+\. this model's"
)
_FILTERED = re.compile(r"content_filter|content_policy|data_?inspection_?failed|invalid_prompt")


class PassingFault(ModelUnavailable):
    """A fault that may be gone on the next try."""

    def __init__(self, message: str, retries: int, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retries = retries
        self.retry_after = retry_after


def fault_of(status: int, headers: Mapping[str, str], body: str, provider: Provider, key: str) -> ModelError:
    said = f"{provider.base_url} answered {status}: {_one_line(without_key(_message_in(body), key))}"
    words = body.lower()
    if status in (401, 403):
        return ModelUnavailable(f"{said} Check the key in {' or '.join(provider.key_variables) or 'your set-up'}.")
    if status == 402 or ("insufficient_quota" in words and not provider.quota_renews):
        return ModelUnavailable(f"{said} The account's quota or credit is used up.")
    if status == 429 and "request too large" in words:  # larger than a whole minute's allowance, so no wait helps
        return ContextOverflow(f"{said} Raise the account's limit of tokens a minute.")
    if status in _BUSY:
        return PassingFault(said, RETRIES_IF_BUSY, _retry_after(headers, words))
    if _TOO_MANY_IMAGES.search(words):
        return ContextOverflow(f"{said} Raise the server's image limit (vLLM: --limit-mm-per-prompt).")
    if _TOO_MANY_TOKENS.search(words):
        return ContextOverflow(
            f"{said} Raise the server's context size (vLLM: --max-model-len; SGLang: --context-length; "
            "llama.cpp: --ctx-size; Ollama: OLLAMA_CONTEXT_LENGTH)."
        )
    if status == 413:
        return ContextOverflow(f"{said} Raise the limit on request size of the server, or of a proxy before it.")
    if _FILTERED.search(words):
        return ModelRefused(said)
    if status in (404, 405):
        return ModelUnavailable(f"{said} Check the model's name, and the base URL, which usually ends in /v1.")
    if 300 <= status < 400:
        return ModelUnavailable(f"{said} Redirects are not followed; it points to {headers.get('location')}.")
    if status == 200:
        return PassingFault(f"{said} That is not a whole chat completion.", RETRIES_IF_BROKEN)
    if status >= 500 or status in (408, 409):
        return PassingFault(said, RETRIES_IF_BROKEN, _retry_after(headers, words))
    return ModelUnavailable(said)


def without_key(text: str, key: str) -> str:
    return text.replace(key, "[key]") if key else text


def _message_in(body: str) -> str:
    with suppress(ValueError):
        match json.loads(body):
            case (
                {"error": {"message": str(message)}}
                | [{"error": {"message": str(message)}}, *_]
                | {"error": str(message)}
                | {"message": str(message)}
                | {"detail": str(message)}
            ):
                return message
    return body


def _one_line(text: str) -> str:
    return (shortened(" ".join(well_formed(text).split()), 400).rstrip(".") or "(no text)") + "."


def _retry_after(headers: Mapping[str, str], words: str) -> float:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    in_body = re.search(r"retry in (\d+(\.\d+)?)s", words)
    return float(in_body[1]) if in_body else 0
