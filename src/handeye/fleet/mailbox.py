"""A worker's channel over calls of a Ray actor. Each call costs milliseconds, so it carries all that it can."""

import asyncio
import itertools
import pickle
import time
import zlib
from collections import defaultdict, deque
from typing import Any

from handeye.fleet.calls import Lost

HOLD_SECONDS = 0.1  # for mail, while its worker has other work
GLANCE_SECONDS = 0.001
INLINE_BYTES = 90_000  # Ray sends more through its object store, at several times the cost
TURNS = 8  # of the event loop, in which an answer leads to the next call

Parcel = tuple[int, list[bytes]]  # numbered, since Ray may reorder calls


class Mailbox:
    """The actor, which is also its worker's channel. A driver cannot be called, so it asks for its mail."""

    shares_disk = False

    def __init__(self) -> None:
        self._parcels: dict[int, asyncio.Future[list[bytes]]] = defaultdict(asyncio.Future)
        self._numbers = itertools.count()
        self._inbox: deque[bytes] = deque()
        self._outbox: list[bytes] = []
        self._has_mail = asyncio.Event()

    async def serve(self) -> None:
        from handeye.fleet.worker import serve

        await serve(self)

    async def put(self, parcel: Parcel) -> None:
        self._parcels[parcel[0]].set_result(parcel[1])

    async def exchange(self, parcel: Parcel) -> bytes:
        await self.put(parcel)
        await self._has_mail.wait()
        await _until_idle(HOLD_SECONDS)
        self._has_mail.clear()
        mail, self._outbox = pickle.dumps(self._outbox), []
        # Text shrinks to a tenth or so. What is larger than that is mostly pictures.
        return zlib.compress(mail, level=int(INLINE_BYTES < len(mail) < 10 * INLINE_BYTES))

    async def send(self, data: bytes) -> None:
        self._outbox.append(data)
        self._has_mail.set()

    async def receive(self) -> bytes:
        while not self._inbox:
            self._inbox += await self._parcels[number := next(self._numbers)]
            del self._parcels[number]
        return self._inbox.popleft()


class Link:
    """The driver's end."""

    shares_disk = False

    def __init__(self, actor: Any, failure: type[Exception]) -> None:
        self._actor = actor
        self._failure = failure
        self._numbers = itertools.count()
        self._inbox: deque[bytes] = deque()
        self._outbox: list[bytes] = []
        self._is_asking = False

    async def send(self, data: bytes) -> None:
        self._outbox.append(data)
        if self._is_asking:  # or else it goes with the next request for mail
            await self._call(self._actor.put)

    async def receive(self) -> bytes:
        if not self._inbox:
            for _ in range(TURNS):
                await asyncio.sleep(0)
            self._is_asking = True
            self._inbox += pickle.loads(zlib.decompress(await self._call(self._actor.exchange)))
            self._is_asking = False
        return self._inbox.popleft()

    async def _call(self, method: Any) -> Any:
        parcel, self._outbox = (next(self._numbers), self._outbox), []
        try:
            return await method.remote(parcel)
        except self._failure as error:
            raise Lost(str(error)) from None


async def _until_idle(most_seconds: float) -> None:
    deadline = time.monotonic() + most_seconds
    while time.monotonic() < deadline:
        spent = time.thread_time()
        await asyncio.sleep(GLANCE_SECONDS)
        if time.thread_time() - spent < GLANCE_SECONDS / 3:
            return
