"""Calls between the coordinator and a worker, in both directions and many at once, over a library's channel."""

import asyncio
import io
import itertools
import pickle
import traceback
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Protocol, Self

from handeye.core import errors
from handeye.core.files import is_disk_full
from handeye.core.frames import Frame

CANCEL_SECONDS = 30  # for the other side to clean up
_DIED = "A worker process died."

Methods = Mapping[str, Callable[..., Awaitable[Any]]]


class Lost(errors.HandeyeError):
    """The process at the other end is gone."""


class Channel(Protocol):
    """Raises `Lost`."""

    shares_disk: bool

    async def send(self, data: bytes) -> None: ...

    async def receive(self) -> bytes: ...


class Peer:
    """Calls the other end's methods, and answers with its own. A cancelled call is cancelled there too."""

    def __init__(self, channel: Channel, methods: Methods) -> None:
        self._channel = channel
        self._methods = methods
        self._numbers = itertools.count()
        self._asked: dict[int, asyncio.Future[tuple[Any, Exception | None]]] = {}
        self._answering: dict[int, asyncio.Task[None]] = {}
        self._outbox: list[bytes] = []
        self._has_mail = asyncio.Event()
        self.lost = asyncio.Event()
        self.why = ""  # as far as the channel knows

    async def __aenter__(self) -> Self:
        self._pumps = [asyncio.create_task(self._until_lost(pump)) for pump in (self._send_all, self._receive_all)]
        return self

    async def __aexit__(self, *_: object) -> None:
        self._lose()
        tasks = [*self._pumps, *self._answering.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def call(self, method: str, *arguments: Any, patience: float = CANCEL_SECONDS) -> Any:
        """If cancelled, it waits so long for the other end to stop, or a machine would be leased anew while in use."""
        if self.lost.is_set():
            raise Lost(_DIED)
        self._post("call", number := next(self._numbers), (method, arguments))
        self._asked[number] = outcome = asyncio.get_running_loop().create_future()
        try:
            value, error = await asyncio.shield(outcome)
        except asyncio.CancelledError:
            self._post("cancel", number, None)
            await asyncio.wait([outcome], timeout=patience)
            raise
        finally:
            del self._asked[number]
        if error:
            raise error
        return value

    def _lose(self) -> None:
        self.lost.set()
        for outcome in self._asked.values():
            if not outcome.done():
                outcome.set_result((None, Lost(_DIED)))

    def _post(self, kind: str, number: int, content: Any) -> None:
        pickler = pickle.Pickler(buffer := io.BytesIO())
        if not self._channel.shares_disk:
            pickler.dispatch_table = {Frame: lambda frame: (Frame.from_bytes, (frame.read(),))}
        pickler.dump((kind, number, content))
        self._outbox.append(buffer.getvalue())
        self._has_mail.set()

    async def _until_lost(self, pump: Callable[[], Awaitable[None]]) -> None:
        try:
            await pump()
        except Lost as error:
            self.why = self.why or str(error)
        finally:
            self._lose()

    async def _send_all(self) -> None:
        """What has gathered meanwhile goes as one message."""
        while await self._has_mail.wait():
            self._has_mail.clear()
            mail, self._outbox = self._outbox, []
            await self._channel.send(pickle.dumps(mail))

    async def _receive_all(self) -> None:
        while True:
            for kind, number, content in map(pickle.loads, pickle.loads(await self._channel.receive())):
                if kind == "call":
                    self._answering[number] = asyncio.create_task(self._answer(number, *content))
                elif kind == "cancel" and number in self._answering:
                    asyncio.get_running_loop().call_soon(self._answering[number].cancel)  # once it has started
                elif kind == "answer" and number in self._asked and not self._asked[number].done():
                    self._asked[number].set_result(content)

    async def _answer(self, number: int, method: str, arguments: tuple[Any, ...]) -> None:
        try:
            self._post("answer", number, (await self._methods[method](*arguments), None))
        except (Exception, asyncio.CancelledError) as error:
            self._post("answer", number, (None, _portable(error)))
        finally:
            del self._answering[number]


def _portable(error: BaseException) -> Exception:
    """Of a class that the other side has too. Whatever a full disk led to arrives as that."""
    if error.__context__ and is_disk_full(error.__context__):
        return _portable(error.__context__)
    if isinstance(error, OSError) and is_disk_full(error):
        return OSError(error.errno, error.strerror, error.filename)
    for kind in type(error).__mro__:
        if kind.__module__ == errors.__name__:
            return kind(str(error))  # type: ignore[no-any-return]
    return RuntimeError(f"In another process:\n{''.join(traceback.format_exception(error))}")
