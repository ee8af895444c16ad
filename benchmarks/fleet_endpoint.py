"""Steps a second against a model server that takes a fixed time for each reply, on the sandbox's phone.

The ideal is the lesser of parallel / delay and the limit, which is the same job's speed when replies take no time.
Each is timed over whole episodes, since later steps meet the frame cache more often and have longer histories.
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import multiprocessing
import random
import re
import socket
import tempfile
import time
from collections.abc import Iterator
from multiprocessing.sharedctypes import Synchronized

from figures import print_setting, print_table
from handeye import Task
from handeye.fleet import Fleet

LIMIT_PARALLEL = 40


def serve(listener: socket.socket, delay: float, replies: Synchronized) -> None:
    """As cheap as a server can be, since it shares the cores. It clicks at random, so that screens change."""

    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                await reader.readexactly(int(re.search(rb"content-length: (\d+)", head.lower())[1]))
                await asyncio.sleep(delay)
                click = {"name": "click", "arguments": {"point": [random.randrange(1000), random.randrange(1000)]}}
                text = f"Action: Look around.\n<tool_call>{json.dumps(click)}</tool_call>"
                body = json.dumps({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}).encode()
                writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body))
                replies.value += 1

    async def listen() -> None:
        await (await asyncio.start_server(talk, sock=listener, backlog=4096, limit=2**22)).serve_forever()

    asyncio.run(listen())


@contextlib.contextmanager
def endpoint(delay: float) -> Iterator[tuple[str, Synchronized]]:
    replies = multiprocessing.Value("q")
    with socket.create_server(("127.0.0.1", 0), backlog=4096) as listener:
        server = multiprocessing.Process(target=serve, args=(listener, delay, replies), daemon=True)
        server.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1", replies
        finally:
            server.kill()


async def speed(suite: str, url: str, replies: Synchronized, parallel: int, steps: int, seconds: float) -> float:
    """Once every episode is under way."""

    async def after(lap: int, least_seconds: float) -> tuple[int, float]:
        """A whole number of laps of so many replies."""
        end, started = replies.value + lap, time.perf_counter()
        while replies.value < end or time.perf_counter() < started + least_seconds:
            end += lap * (replies.value >= end)
            if job.done():
                job.result()
            await asyncio.sleep(0.02)
        return replies.value, time.perf_counter()

    def check(rollout) -> None:
        if rollout.faults or rollout.verdict.status == "env_error":
            raise SystemExit(f"An episode was spoiled: {rollout.faults or rollout.verdict.reason}")

    with tempfile.TemporaryDirectory() as folder:
        settings = {"model": "any", "base_url": url, "max_steps": steps, "runs_dir": folder}
        async with Fleet(suite, settings, parallel=parallel) as fleet:
            names = enumerate(itertools.cycle(fleet.suite.task_ids()))
            tasks = (Task(instruction="", id=name, seed=seed) for seed, name in names)
            job = asyncio.create_task(fleet.roll_out_all(tasks, check))
            try:
                first, started = await after(parallel, seconds / 2)
                last, ended = await after(steps * parallel, seconds)
            finally:
                job.cancel()
                await asyncio.wait([job])
    return (last - first) / (ended - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parallel", type=int, nargs="+", default=[10, 100, 1000])
    parser.add_argument("--delay", type=float, default=2)
    parser.add_argument("--steps", type=int, default=6, help="Of an episode.")
    parser.add_argument("--seconds", type=float, default=40, help="The least time for each measurement.")
    parser.add_argument("--suite", default="sandbox:phone", help="Or sandbox:phone,undrawn.")
    given = parser.parse_args()

    def measure(parallel: int, delay: float) -> float:
        with endpoint(delay) as (url, replies):
            return asyncio.run(speed(given.suite, url, replies, parallel, given.steps, given.seconds))

    print_setting()
    limit, rows = measure(min(LIMIT_PARALLEL, max(given.parallel)), 0), []
    for parallel in given.parallel:
        ideal, found = min(parallel / given.delay, limit), measure(parallel, given.delay)
        rows.append([f"{parallel:,}", f"{ideal:.1f}", f"{found:.1f}", f"{found / ideal:.0%}"])
    print_table(
        f"{given.suite}, {given.delay:g} s a reply, {given.steps} steps. With no delay: {limit:.1f} steps a second.",
        ["Parallel", "Ideal", "Steps a second", "Share"],
        rows,
    )


if __name__ == "__main__":
    main()
