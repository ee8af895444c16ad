"""A model behind any OpenAI-compatible server.

This speaks HTTP itself because the `openai` client takes keys, headers and addresses from the environment.
"""

import asyncio
import itertools
import logging
import os
import random
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar
from urllib.parse import urlsplit

import httpx2

from handeye.core import hosts
from handeye.core.errors import ContextOverflow, ModelError, ModelUnavailable, SetupError
from handeye.core.messages import Reply, Request, Usage
from handeye.models import faults, ollama
from handeye.models.chat_format import read_reply, request_body
from handeye.models.faults import OutOfTokens, PassingFault, SettingRefused
from handeye.models.providers import Provider

CONNECT_SECONDS = 5
CONNECTIONS = 20  # for each client, since a client looks through all its connections at every request
LONGEST_PAUSE = 30
LONGEST_RETRY_AFTER = 120
THINKING_TOKENS = 16_000

log = logging.getLogger(__name__)

T = TypeVar("T")


class Endpoint:
    def __init__(
        self,
        name: str,
        provider: Provider,
        key: str = "",
        *,
        longest_reply: int | None = None,
        timeout: float = 600,
        first_pause: float = 0.5,
    ) -> None:
        """`longest_reply` is the user's limit in tokens, which holds for thinking too."""
        _check_url(provider.base_url)
        self._headers = _headers(provider, key)
        self.name = name
        self.provider = provider
        self._key = key
        self._longest_reply = longest_reply
        self._timeout = timeout
        self._first_pause = first_pause
        self._clients: Counter[httpx2.AsyncClient] = Counter()  # with their requests under way
        self._has_answered = self._is_ollama = self._has_warned_of_cuts = False
        self._refused: set[str] = set()  # sampling settings, beyond those that the provider is known not to take
        self._mentioned: set[str] = set()

    async def complete(self, request: Request) -> Reply:
        await self._check_room(request)
        reply = await self._chat(request)
        if self.provider.thinks_unseen and reply.truncated and len(reply.text) < request.sampling.max_tokens:
            reply = await self._with_room_to_think(request, reply)
        self._is_ollama = ollama.FINGERPRINT in reply.served_by
        # Only now is the model sure to be loaded, and so to have a size.
        await self._check_room(request, reply.usage.output_tokens if reply.usage else 0)
        return reply

    async def call(self, route: str, body: bytes, read: Callable[[httpx2.Response], T]) -> T:
        """A GET, if `body` is empty. Tries again after a passing fault, or if `read` raises `ValueError`."""
        tries = itertools.count(1)
        while True:
            try:
                return await self._ask(route, body, read)
            except PassingFault as fault:
                await self._back_off(fault, next(tries))

    async def close(self) -> None:
        clients, self._clients = self._clients, Counter()
        for client in clients:
            await client.aclose()

    async def _with_room_to_think(self, request: Request, cut: Reply) -> Reply:
        """If no more room is to be had, the reply that was cut stands."""
        had = request.sampling.max_tokens
        limit = min(had + THINKING_TOKENS, self._longest_reply or had + THINKING_TOKENS)
        if limit <= had:
            return cut
        roomier = request.sampling.model_copy(update={"max_tokens": limit})
        try:
            reply = await self._chat(request.model_copy(update={"sampling": roomier}))
        except (ModelUnavailable, ContextOverflow):
            return cut
        if not reply.usage:
            return reply
        spent = Usage(input_tokens=reply.usage.input_tokens, output_tokens=had)  # not every cut is counted for us
        return reply.model_copy(update={"usage": reply.usage + spent})

    async def _chat(self, request: Request) -> Reply:
        """Asks again without any setting that the model refuses, and says so in `served_by`."""
        given = set(request.sampling.model_dump(exclude_none=True))
        provider = replace(self.provider, unsupported=(*self.provider.unsupported, *self._refused))
        for setting in given.intersection(provider.unsupported) - self._mentioned:
            self._mentioned.add(setting)
            log.warning("%s at %s takes no %s, so it is not sent.", self.name, provider.base_url, setting)
        without = "".join(f", without {setting}" for setting in sorted(given & self._refused))
        try:
            reply = await self.call(
                "chat/completions",
                request_body(self.name, request, provider),
                lambda response: read_reply(response.content, self.name, response.headers.get("server", "")),
            )
        except OutOfTokens:
            spent = Usage(output_tokens=request.sampling.max_tokens)
            reply = Reply(text="", truncated=True, usage=spent, served_by=self.name)
        except SettingRefused as refusal:
            if refusal.setting not in given.difference(provider.unsupported):
                raise
            self._refused.add(refusal.setting)
            return await self._chat(request)
        return reply.model_copy(update={"served_by": reply.served_by + without})

    async def _check_room(self, request: Request, reply_tokens: int = 0) -> None:
        if not self._is_ollama:
            return
        try:  # just once, as a proxy may pass on only the chat API
            context = await self._ask(ollama.LOADED_ROUTE, b"", partial(ollama.context_of, self.name))
        except ModelError:
            if not self._has_warned_of_cuts:
                log.warning(ollama.UNCHECKED, self.provider.base_url)
            self._has_warned_of_cuts = True
        else:
            ollama.check_room(request, reply_tokens, context)

    async def _ask(self, route: str, body: bytes, read: Callable[[httpx2.Response], T]) -> T:
        response = await self._send(route, body)
        if response.status_code == 200:
            with suppress(ValueError):
                return read(response)
        raise faults.fault_of(response.status_code, response.headers, response.text, self.provider, self._key)

    async def _send(self, route: str, body: bytes) -> httpx2.Response:
        url = self.provider.base_url
        clients = self._clients
        client = next((each for each, busy in clients.items() if busy < CONNECTIONS), None) or self._new_client()
        clients[client] += 1
        try:
            async with asyncio.timeout(self._timeout):
                response = await client.request("POST" if body else "GET", f"{url.rstrip('/')}/{route}", content=body)
        except TimeoutError:
            raise PassingFault(f"{url} gave no reply in {self._timeout:g} s.", faults.RETRIES_IF_SILENT) from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            # A server that has answered before may be restarting; one that never has is probably not there.
            retries = faults.RETRIES_IF_ABSENT if isinstance(error, httpx2.ConnectError) else 0
            message = f"Cannot connect to {url}: {str(error) or 'timed out'}. Is the server running?"
            # Among many calls, the delay may be this process's own.
            is_crowded = isinstance(error, httpx2.ConnectTimeout) and len(clients) > 1
            retries = faults.RETRIES_IF_BROKEN if self._has_answered or is_crowded else retries
            raise PassingFault(message, retries) from None
        except httpx2.RequestError as error:
            cause = faults.without_key(str(error), self._key).rstrip(".") or type(error).__name__
            raise PassingFault(f"The connection to {url} broke: {cause}.", faults.RETRIES_IF_BROKEN) from None
        finally:
            clients[client] -= 1
        self._has_answered = True
        return response

    async def _back_off(self, fault: PassingFault, tries: int) -> None:
        if fault.retry_after > LONGEST_RETRY_AFTER:
            raise ModelUnavailable(f"{fault} It asks for a wait of {fault.retry_after:.0f} s.") from None
        if tries > fault.retries:
            raise ModelUnavailable(f"{fault} (Try {tries} was the last.)") from None
        # The jitter keeps parallel runs from all coming back at once.
        pause = max(min(self._first_pause * 2 ** (tries - 1), LONGEST_PAUSE), fault.retry_after)
        pause *= random.uniform(1, 1.25)
        log.info("%s Trying again in %.1f s.", fault, pause)
        await asyncio.sleep(pause)

    def _new_client(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            headers=self._headers,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=CONNECTIONS),
            follow_redirects=False,
            trust_env=not hosts.is_this_machine(self.provider.base_url),
        )


def _headers(provider: Provider, key: str) -> dict[str, str]:
    own = {header: os.environ.get(variable, "").strip() for header, variable in provider.header_variables.items()}
    headers = {"Content-Type": "application/json", "Authorization": key and f"Bearer {key}", **own}
    for header, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            source = provider.header_variables.get(header, "The API key")
            raise SetupError(f"{source} holds stray characters. Copy it again.")
    return {header: value for header, value in headers.items() if value}


def _check_url(url: str) -> None:
    # The first message leaves the URL out, as such parts tend to hold keys.
    if any(mark in url for mark in "@?#"):
        raise SetupError("A base URL cannot hold a user name, a password or a query. Put the key in HANDEYE_API_KEY.")
    if not hosts.endpoint(url) or not urlsplit(url).scheme.startswith("http") or not url.isprintable() or " " in url:
        raise SetupError(f"The base URL {url!r} is not a web address such as http://localhost:8000/v1.")
    if url.rstrip("/").endswith("/chat/completions"):
        raise SetupError(f"Leave /chat/completions off the base URL {url}.")
