"""Workers on this machine.

They are started as programs, since `multiprocessing.Process` would run the user's script again in each.
"""

import asyncio
import contextlib
import json
import os
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener
from typing import Any

import psutil

from handeye.devices.environment import APART
from handeye.fleet.calls import CANCEL_SECONDS, Lost

WORKER_BYTES = 2**30  # with a browser of its own
_START = f"import json, sys; sys.path[:] = json.loads(sys.argv[1]); from {__name__} import main; main(sys.argv[2])"


def room_for_workers() -> int:
    cores = os.cpu_count() or 1
    if sys.platform == "linux":
        cores = len(os.sched_getaffinity(0))
    return min(cores, psutil.virtual_memory().available // WORKER_BYTES)


class _Pipe:
    """A `multiprocessing` connection, whose calls block, for an event loop."""

    shares_disk = True

    def __init__(self, connect: Callable[[], Any], then: Callable[[], object] = lambda: None) -> None:
        self._loop = asyncio.get_running_loop()
        self._inbox: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._connection: Any = None
        self._settled = threading.Event()
        self.sender = ThreadPoolExecutor(1)
        threading.Thread(target=self._read, args=[connect, then], daemon=True).start()

    async def send(self, data: bytes) -> None:
        await self._loop.run_in_executor(self.sender, self._write, data)

    async def receive(self) -> bytes:
        if (data := await self._inbox.get()) is None:
            raise Lost
        return data

    def end(self) -> None:
        self._settled.set()
        with contextlib.suppress(RuntimeError):  # the loop is closed
            self._loop.call_soon_threadsafe(self._inbox.put_nowait, None)

    def _write(self, data: bytes) -> None:
        self._settled.wait()
        try:
            self._connection.send_bytes(data)
        except (OSError, AttributeError):
            raise Lost from None

    def _read(self, connect: Callable[[], Any], then: Callable[[], object]) -> None:
        with contextlib.suppress(EOFError, OSError, RuntimeError, AuthenticationError):
            self._connection = connect()
            self._settled.set()
            while True:
                self._loop.call_soon_threadsafe(self._inbox.put_nowait, self._connection.recv_bytes())
        self.end()
        then()


@contextlib.asynccontextmanager
async def launch(resource: str = "") -> AsyncIterator[_Pipe]:
    key = secrets.token_bytes(32)
    with Listener(authkey=key) as listener:
        command = sys.executable, "-P", "-c", _START, json.dumps(list(map(str, sys.path))), str(listener.address)
        # In a session of its own, as Ctrl-C is the coordinator's to act on.
        process = await asyncio.create_subprocess_exec(
            *command, stdin=subprocess.PIPE, stdout=2, start_new_session=True, creationflags=APART
        )
        accepted = threading.Event()

        def accept() -> Any:
            try:
                return listener.accept()
            finally:
                accepted.set()

        pipe = _Pipe(accept)
        exited = asyncio.create_task(process.communicate(key))
        exited.add_done_callback(lambda _: pipe.end())
        try:
            yield pipe
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await exited
            pipe.sender.shutdown(wait=False)
            if not accepted.is_set():
                with contextlib.suppress(OSError):
                    Client(listener.address).close()  # wakes the thread that waits for it


def main(address: str) -> None:
    from handeye.fleet.worker import serve

    key = sys.stdin.buffer.read()

    def do_not_linger() -> None:
        time.sleep(CANCEL_SECONDS)
        os._exit(1)

    async def work() -> None:
        await serve(_Pipe(lambda: Client(address, authkey=key), do_not_linger))

    asyncio.run(work())
