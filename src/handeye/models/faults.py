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
    r"|many-images? requests"
)
_IMAGE_TOO_LARGE = re.compile(
    r"image exceeds \d+ mb|image dimensions exceed|patches after processing|max bytes per data-uri|image_\w*too_large"
)
_TOO_MANY_TOKENS = re.compile(
    r"maximum (context|model) length|model's context length|context_length_exceeded|exceed_context_size"
    r"|exceeds? (the )?(available )?context|range of input length|prompt is too long|input token count.*exceeds"
    r"|max_(completion_)?tokens'? is too large: \d+\.( this model's|this model supports)"
    r"|cannot be greater than max_model_len|exceeds the kv memory budget"
)
_FILTERED = re.compile(
    r"content_filter|(content|cyber|bio|misalignment)_policy|data_?inspection_?failed|invalid_prompt"
    r"|input was flagged|output blocked by content filter"
)
_USED_UP = re.compile(r"spend_limit_|usage_limit_exceeded|credit_balance_exhausted|billing_not_active|perdayperproject")
_NOT_TAKEN = re.compile(
    r"unsupported (parameter|value)|not supported|deprecated|cannot both be|unknown (name|parameter)"
    r"|unrecognized request argument"
)
# Of two that a model does not take together, the earlier one here is given up.
_DISPENSABLE = ("seed", "frequency_penalty", "top_k", "top_p", "temperature")


class PassingFault(ModelUnavailable):
    """A fault that may be gone on the next try."""

    def __init__(self, message: str, retries: int, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retries = retries
        self.retry_after = retry_after


class SettingRefused(ModelUnavailable):
    """The model does not take a sampling setting. Which ones it takes differs among one provider's models."""

    def __init__(self, message: str, setting: str) -> None:
        super().__init__(message)
        self.setting = setting


class OutOfTokens(ModelError):
    """`max_tokens` ran out, and the server calls that an error."""


def fault_of(status: int, headers: Mapping[str, str], body: str, provider: Provider, key: str) -> ModelError:
    status, message = _status_in(body) if status == 200 else status, _message_in(body)
    said = f"{provider.base_url} answered {status}: {_one_line(without_key(message, key))}"
    words = body.lower()
    if status == 401 or (status == 403 and not _FILTERED.search(words)):
        return ModelUnavailable(f"{said} Check the key in {' or '.join(provider.key_variables) or 'your set-up'}.")
    if status == 402 or _USED_UP.search(words) or ("insufficient_quota" in words and not provider.quota_renews):
        return ModelUnavailable(f"{said} The account's quota or credit is used up.")
    if status == 429 and "request too large" in words:  # larger than a whole minute's allowance, so no wait helps
        return ContextOverflow(f"{said} Raise the account's limit of tokens a minute.")
    if status in _BUSY:
        return _passing(said, RETRIES_IF_BUSY, headers, words)
    if _TOO_MANY_IMAGES.search(words):
        return ContextOverflow(f"{said} Raise the server's image limit (vLLM: --limit-mm-per-prompt).")
    if _IMAGE_TOO_LARGE.search(words):
        return ContextOverflow(f"{said} Lower the setting max_pixels.")
    if _TOO_MANY_TOKENS.search(words):
        return ContextOverflow(
            f"{said} Raise the server's context size (vLLM: --max-model-len; SGLang: --context-length; "
            "llama.cpp: --ctx-size; Ollama: OLLAMA_CONTEXT_LENGTH)."
        )
    if status == 413 or "payload size exceeds" in words:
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
        return _passing(said, RETRIES_IF_BROKEN, headers, words)
    return _bad_request(said, message.lower(), provider)


def without_key(text: str, key: str) -> str:
    return text.replace(key, "[key]") if key else text


def _passing(said: str, retries: int, headers: Mapping[str, str], words: str) -> PassingFault:
    return PassingFault(said, 0 if headers.get("x-should-retry") == "false" else retries, _retry_after(headers, words))


def _bad_request(said: str, message: str, provider: Provider) -> ModelError:
    if "output limit was reached" in message:
        return OutOfTokens(said)
    if "use 'max_completion_tokens'" in message:
        return ModelUnavailable(f"{said} Put openai: before the model's name.")
    if variables := [variable for header, variable in provider.header_variables.items() if header in message]:
        return ModelUnavailable(f"{said} It is taken from {variables[0]}.")
    if "penalty is not enabled" in message:
        return SettingRefused(said, "frequency_penalty")
    named = [setting for setting in _DISPENSABLE if setting in re.findall(r"[\w-]+", message)]
    return SettingRefused(said, named[0]) if named and _NOT_TAKEN.search(message) else ModelUnavailable(said)


def _status_in(body: str) -> int:
    """A gateway that has already answered 200 gives the status of a later fault in the body."""
    with suppress(ValueError):
        match json.loads(body):
            case {"error": {"code": int(status)}} | {"choices": [{"error": {"code": int(status)}}]}:
                return status if 400 <= status < 600 else 200
    return 200


def _message_in(body: str) -> str:
    with suppress(ValueError):
        match json.loads(body):
            case {"error": {"metadata": {"raw": str(passed_on)}}}:
                return _message_in(passed_on)
            case (
                {"error": {"message": str(message)}}
                | {"choices": [{"error": {"message": str(message)}}]}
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
    in_body = re.search(r'(?:retry in |"retrydelay": ?")(\d+(\.\d+)?)s', words)
    return float(in_body[1]) if in_body else 0
