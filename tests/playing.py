"""Replies in the handeye dialect, models that say them, and watching processes."""

import asyncio
import contextlib
import json
import time

import psutil

from handeye.core.messages import Reply


def call(name, **arguments):
    return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"


def says(*calls):
    return "\n".join(["Action: Go on.", *calls])


FINISH = says(call("finish", status="success"))


async def said(tool, workspace=None, /, **arguments):
    return (await tool.run(arguments, workspace)).output


def statuses(step):
    return [result.status for result in step.results]


def text_of(request):
    return "\n".join(message.text for message in request.messages)


class Answering:
    """A model that is a function, plain or async, from a request to a text. It keeps no requests."""

    name = "answering"

    def __init__(self, answer):
        self._answer = answer

    async def complete(self, request):
        text = self._answer(request)
        return Reply(text=await text if asyncio.iscoroutine(text) else text)

    async def close(self):
        pass


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(process) if isinstance(process, int) else process
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
