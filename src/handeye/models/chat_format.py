"""The JSON of OpenAI-style chat completions, in all the shapes that servers give it."""

import base64
import json
import re
from functools import lru_cache
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, JsonValue

from handeye.core.errors import ModelRefused
from handeye.core.frames import Frame
from handeye.core.messages import FunctionCall, Message, Reply, Request, Usage
from handeye.models.providers import Provider
from handeye.models.text import well_formed

CACHED_IMAGES = 128
# How a `finish_reason` begins. Gateways pass on the words of the model's own API.
_REFUSED = re.compile(
    r"content_filter|refusal|guardrail|sensitive|(image_)?(safety|recitation|prohibited)|blocklist|spii"
)
_TRUNCATED = re.compile(r"length|max_tokens|model_length|model_context_window_exceeded|repetition")
_BROKEN = re.compile(r"abort|error|network_error|insufficient_system_resource")


def request_body(model: str, request: Request, provider: Provider) -> bytes:
    sampling = request.sampling.model_dump(exclude_none=True, exclude=set(provider.unsupported))
    sampling[provider.max_tokens_field] = sampling.pop("max_tokens")
    body: dict[str, Any] = {"model": model, "messages": [_message(each, provider) for each in request.messages]}
    if functions := [function for message in request.messages for function in message.functions]:
        body["tools"] = [{"type": "function", "function": function.model_dump()} for function in functions]
    return json.dumps({**body, **sampling, **provider.extra_fields}).encode()


def _message(message: Message, provider: Provider) -> dict[str, Any]:
    fields: dict[str, Any] = {"role": message.role, "content": _content(message)}
    if message.calls:
        fields["tool_calls"] = [{**_call(call), **provider.call_fields} for call in message.calls]
    if message.call_id:
        fields["tool_call_id"] = message.call_id
    return fields


def _call(call: FunctionCall) -> dict[str, Any]:
    arguments = well_formed(json.dumps(call.arguments, ensure_ascii=False))
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _content(message: Message) -> str | list[dict[str, Any]]:
    if not message.frames:
        return well_formed(message.text)  # some servers take a list of parts only from the user
    return [
        {"type": "text", "text": well_formed(part)}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": data_url(part)}}
        for part in message.parts
        if part != ""
    ]


@lru_cache(CACHED_IMAGES)
def data_url(frame: Frame) -> str:
    return f"data:image/{frame.format};base64,{base64.b64encode(frame.read()).decode()}"


class _Function(BaseModel):
    name: str
    arguments: JsonValue = None

    def block(self) -> str:
        """Arguments that came as text stay as the model wrote them, so that the dialect reports broken ones."""
        arguments = self.arguments or {}
        written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        return f'<tool_call>{{"name": {json.dumps(self.name)}, "arguments": {written}}}</tool_call>'


class _ToolCall(BaseModel):
    function: _Function


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    tool_calls: list[_ToolCall] | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    refusal: str | None = None

    def text(self) -> str:
        said = "".join(part.text for part in self.content) if isinstance(self.content, list) else self.content
        return "\n".join(filter(None, [said, *(call.function.block() for call in self.tool_calls or ())]))


class _Logprob(BaseModel):
    logprob: float


class _Logprobs(BaseModel):
    content: list[_Logprob] | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None
    # vLLM and SGLang name and place the ids differently.
    token_ids: list[int] | None = Field(None, validation_alias=AliasChoices("token_ids", "response_token_ids"))
    prompt_token_ids: list[int] | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None

    def counted(self) -> Usage:
        prompt = self.prompt_tokens or 0
        # Thinking is paid for, but some servers count it only in the total.
        output = max(self.completion_tokens or 0, (self.total_tokens or 0) - prompt)
        return Usage(input_tokens=prompt, output_tokens=output)


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    model: str | None = None
    system_fingerprint: str | None = None
    prompt_token_ids: list[int] | None = None


def read_reply(body: bytes, model: str, server: str) -> Reply:
    """Raises `ValueError` unless the body is a whole completion."""
    completion = _Completion.model_validate(json.loads(body.decode(errors="replace")))
    choice = completion.choices[0]
    message = choice.message or _Message()
    ending = (choice.finish_reason or "").lower()
    if message.refusal or _REFUSED.match(ending):
        raise ModelRefused(well_formed(f"{model} declined to answer: {message.refusal or choice.finish_reason}"))
    if _BROKEN.match(ending):
        raise ValueError(f"the server broke off with finish_reason={ending}")
    served_by = ", ".join(filter(None, [completion.model or model, completion.system_fingerprint, server]))
    return Reply(
        text=well_formed(message.text()),
        reasoning=well_formed(message.reasoning or message.reasoning_content or ""),
        truncated=bool(_TRUNCATED.match(ending)),
        usage=completion.usage.counted() if completion.usage else None,
        served_by=well_formed(served_by),
        prompt_ids=tuple(completion.prompt_token_ids or choice.prompt_token_ids or ()),
        sampled_ids=tuple(choice.token_ids or ()),
        logprobs=tuple(token.logprob for token in (choice.logprobs or _Logprobs()).content or ()),
    )
