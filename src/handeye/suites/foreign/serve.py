"""Calls the functions of one module: a JSON line in, a JSON line out, until the input ends."""

import importlib
import json
import os
import sys
import traceback

NETWORKING = {"requests", "urllib", "urllib3", "http", "grpc", "playwright"}


def main() -> None:
    # The suites print, and start programs that read. Neither may touch our two streams.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    side = importlib.import_module(sys.argv[1])
    for line in requests:
        function, arguments = json.loads(line)
        try:
            reply = json.dumps({"result": getattr(side, function)(**arguments)})
        except Exception as error:
            reply = json.dumps({"error": f"{type(error).__name__}: {error}", "is_outside": is_outside(error)})
        print(reply, file=replies, flush=True)
    os._exit(0)  # their threads would keep it alive


def is_outside(error: Exception) -> bool:
    """Whether it came from a connection, and so says nothing about the suite's code or the agent's work."""
    modules = (str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_tb(error.__traceback__))
    return isinstance(error, ConnectionError) or any(name.partition(".")[0] in NETWORKING for name in modules)


if __name__ == "__main__":
    main()
