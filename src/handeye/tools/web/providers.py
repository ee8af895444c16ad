"""Search providers. Each is a function from a query to its hits."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import httpx2
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from handeye.core.errors import ActionFailed, SetupError
from handeye.core.hosts import endpoint, is_this_machine
from handeye.tools.functions import in_thread

SERPER_URL = "https://google.serper.dev/search"
SERPER_KEY_VARIABLE = "SERPER_API_KEY"
MAX_HITS = 10
SECONDS = 20


class Hit(BaseModel):
    url: str = Field("", validation_alias=AliasChoices("url", "href", "link"))
    title: str | None = None
    snippet: str | None = Field(None, validation_alias=AliasChoices("content", "body", "snippet"))


class _Answer(BaseModel):
    hits: list[Hit] = Field(validation_alias=AliasChoices("results", "organic"))
    unresponsive_engines: list[list[Any]] = []


Provider = Callable[[str], Awaitable[list[Hit]]]


def open_provider(name: str) -> Provider:
    if name == "ddgs":
        return ddgs
    if name == "serper":
        if not (key := os.environ.get(SERPER_KEY_VARIABLE, "").strip()):
            raise SetupError(f"Searching with Serper needs a key in {SERPER_KEY_VARIABLE}.")
        return partial(serper, SERPER_URL, key)
    if not (name.startswith("http") and endpoint(name)):
        raise SetupError("search must be ddgs, serper, or the address of a SearXNG, such as http://localhost:8888")
    return partial(searxng, name)


async def searxng(address: str, query: str) -> list[Hit]:
    url = httpx2.URL(address)
    url = url.copy_with(path=url.path.rstrip("/").removesuffix("/search") + "/search")
    refused = 'SearXNG gives JSON only if "json" is among search.formats in its settings.yml.'
    answer = await _ask(httpx2.Request("GET", url.copy_merge_params({"q": query, "format": "json"})), refused)
    if not answer.hits and answer.unresponsive_engines:
        faults = "; ".join(": ".join(map(str, engine)) for engine in answer.unresponsive_engines)
        raise ActionFailed(f"Nothing was found, but these search engines failed: {faults}")
    return answer.hits


async def serper(address: str, key: str, query: str) -> list[Hit]:
    request = httpx2.Request("POST", address, headers={"X-API-KEY": key}, json={"q": query, "num": MAX_HITS})
    return (await _ask(request, f"Serper did not accept {SERPER_KEY_VARIABLE}.")).hits


async def ddgs(query: str) -> list[Hit]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        found = await in_thread(partial(DDGS().text, query, max_results=MAX_HITS))
    except DDGSException as error:
        if str(error).startswith("No results"):  # as it also says when every engine has answered 403 or 429
            raise ActionFailed("Nothing matches, or the search engines refuse this machine for now.") from None
        raise ActionFailed(f"The search failed: {error}") from None
    return list(map(Hit.model_validate, found))


async def _ask(request: httpx2.Request, if_refused: str) -> _Answer:
    client = httpx2.AsyncClient(timeout=None, trust_env=not is_this_machine(str(request.url)))
    try:
        async with client, asyncio.timeout(SECONDS):
            response = await client.send(request)
    except (httpx2.HTTPError, TimeoutError) as error:
        raise ActionFailed(f"The search service did not answer: {str(error) or type(error).__name__}") from None
    if not response.is_success:
        advice = if_refused if response.status_code in (401, 403) else ""
        raise ActionFailed(f"The search service answered {response.status_code} {response.reason_phrase}. {advice}")
    try:
        return _Answer.model_validate_json(response.content)
    except ValidationError:
        raise ActionFailed("The search service did not answer with a list of results.") from None
