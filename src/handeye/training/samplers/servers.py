"""The routes of vLLM and SGLang that take and give token ids, and that replace the weights."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import httpx2

from handeye.models.endpoint import Endpoint
from handeye.models.providers import ROLE_KEY_VARIABLES, Provider

T = TypeVar("T")

KEY_VARIABLE = ROLE_KEY_VARIABLES["sampler"]
# Whatever the server or the checkpoint would have. So the log-probabilities are also the same before and after filters.
_UNFILTERED = {
    "n": 1,
    "temperature": 1.0,
    "top_p": 1.0,
    "top_k": -1,
    "min_p": 0.0,
    "frequency_penalty": 0.0,
    "presence_penalty": 0.0,
    "repetition_penalty": 1.0,
    "logit_bias": None,
    "stop": None,
    "stop_token_ids": None,
}


@dataclass(frozen=True)
class Question:
    ids: Sequence[int]  # with one placeholder for each image, which the server expands
    images: Sequence[str]  # data URLs
    max_tokens: int
    ignore_end: bool = False


@dataclass(frozen=True)
class Answer:
    prompt_ids: tuple[int, ...]  # as the model read them
    sampled: list[tuple[int, float]]  # ids with their log-probabilities
    ending: str
    labels: set[str]  # of the weights that sampled it


class Server(ABC):
    needs: ClassVar[str]

    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/").removesuffix("/v1")
        self.busy = 0  # requests under way
        self._endpoint = Endpoint("", Provider(self.url, (KEY_VARIABLE,)), os.environ.get(KEY_VARIABLE, "").strip())

    @abstractmethod
    async def sample(self, question: Question) -> Answer: ...

    @abstractmethod
    async def load(self, folder: Path, label: str) -> None:
        """Also drops what was cached under the old weights."""

    async def close(self) -> None:
        await self._endpoint.close()

    async def _order(self, route: str, **fields: Any) -> None:
        await self._endpoint.call(route, json.dumps(fields).encode(), lambda _: None)

    async def _ask(self, route: str, read: Callable[[Any], Answer], **fields: Any) -> Answer:
        def whole(response: httpx2.Response) -> Answer:
            try:
                answer = read(response.json())
            except (LookupError, TypeError) as error:
                raise ValueError(error) from None
            if answer.ending not in ("stop", "length") or not answer.sampled:
                raise ValueError("it broke off")
            return answer

        return await self._endpoint.call(route, json.dumps(fields).encode(), whole)


class Vllm(Server):
    needs = "vLLM 0.36 or later, started with VLLM_SERVER_DEV_MODE=1 and --enable-scale-out"

    async def sample(self, question: Question) -> Answer:
        def read(body: Any) -> Answer:
            choice = body["choices"][0]
            sampled = [(each["token_id"], each["logprob"]) for each in choice["logprobs"]["content"]]
            labels = {span["version"] for span in choice["weight_versions"]}
            return Answer(tuple(body["prompt_token_ids"]), sampled, choice["finish_reason"], labels)

        own = {"max_tokens": question.max_tokens, "min_tokens": 0, "logprobs": 0, "watermarking": False}
        return await self._ask(
            "inference/v1/generate",
            read,
            token_ids=question.ids,
            content_parts=[{"type": "image_url", "url": url} for url in question.images] or None,
            sampling_params=_UNFILTERED | own | {"ignore_eos": question.ignore_end},
            return_token_ids=True,
        )

    async def load(self, folder: Path, label: str) -> None:
        await self._order("pause?mode=abort&clear_cache=true")
        await self._order("collective_rpc", method="reload_weights", kwargs={"weights_path": str(folder)})
        await self._order("update_weight_version", new_version=label)
        await self._order("resume")


class Sglang(Server):
    needs = "SGLang 1.0 or later"

    async def sample(self, question: Question) -> Answer:
        def read(body: Any) -> Answer:
            facts = body["meta_info"]
            sampled = [(token, logprob) for logprob, token, *_ in facts["output_token_logprobs"]]
            labels = {facts["weight_version"], *(span["version"] for span in facts.get("weight_versions", ()))}
            return Answer(tuple(body["prompt_token_ids"]), sampled, facts["finish_reason"]["type"], labels)

        own = {"max_new_tokens": question.max_tokens, "min_new_tokens": 0, "watermark": {"enabled": False}}
        return await self._ask(
            "generate",
            read,
            input_ids=question.ids,
            image_data=question.images or None,
            sampling_params=_UNFILTERED | own | {"ignore_eos": question.ignore_end, "sampling_seed": None},
            return_logprob=True,
            return_prompt_token_ids=True,
        )

    async def load(self, folder: Path, label: str) -> None:
        fields = {"weight_version": label, "flush_cache": True, "abort_all_requests": True}
        await self._order("update_weights_from_disk", model_path=str(folder), **fields)


SERVERS: dict[str, type[Server]] = {"vllm": Vllm, "sglang": Sglang}
