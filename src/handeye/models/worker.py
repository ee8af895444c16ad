"""The process behind `LocalModel`.

It reads `(number, request)`, or `(number, None)` to stop that request, and writes one reply or error for each request.
"""

import os
import pickle
import signal
import sys
import threading
import traceback
from queue import SimpleQueue
from typing import BinaryIO

from handeye.core.errors import HandeyeError
from handeye.core.messages import Reply, Request

LENGTH_BYTES = 8


def packed(value: object) -> bytes:
    data = pickle.dumps(value)
    return len(data).to_bytes(LENGTH_BYTES) + data


def _listen(orders: BinaryIO, requests: SimpleQueue[tuple[Request, threading.Event]]) -> None:
    current, stop = None, threading.Event()
    try:
        while length := int.from_bytes(orders.read(LENGTH_BYTES)):
            number, request = pickle.loads(orders.read(length))
            if request is not None:
                current, stop = number, threading.Event()
                requests.put((request, stop))
            elif number == current:
                stop.set()
    finally:
        os._exit(0)  # the parent is gone, however it went


def main(name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to act on
    # The pipes move off the standard streams, where libraries could print into them or read from them.
    orders, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: SimpleQueue[tuple[Request, threading.Event]] = SimpleQueue()
    threading.Thread(target=_listen, args=[orders, requests], daemon=True).start()
    engine = None
    while True:
        request, stop = requests.get()
        outcome: Reply | Exception
        try:
            from handeye.models.engine import Engine

            engine = engine or Engine(name)
            outcome = engine.generate(request, stop)
        except HandeyeError as error:
            outcome = error
        except Exception:
            outcome = RuntimeError(f"{name} failed in its own process:\n{traceback.format_exc()}")
        results.write(packed(outcome))
        results.flush()


if __name__ == "__main__":
    main(sys.argv[1])
