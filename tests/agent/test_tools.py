import asyncio
import contextvars
import json
import threading
from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from handeye import SetupError, tool
from handeye.core.errors import ActionFailed
from handeye.tools.functions import load_tools
from playing import said


class Guest(BaseModel):
    name: str
    born: date


@tool
def book(guest: Guest, nights: Annotated[int, Field(gt=0, description="How long.")] = 1, bed: Literal["a", "b"] = "a"):
    """Book a room."""
    return {"year": guest.born.year, "nights": nights, "guest": guest}


GUEST = {"name": "Åsa", "born": "1990-02-03"}


def test_the_model_reads_the_docstring_and_the_types():
    schema = book.spec.parameters
    assert (book.spec.name, book.spec.description, book.spec.read_only) == ("book", "Book a room.", False)
    assert schema["required"] == ["guest"]
    assert schema["properties"]["nights"]["description"] == "How long."
    assert schema["properties"]["bed"]["enum"] == ["a", "b"]


async def test_arguments_arrive_typed_and_the_result_is_json():
    assert json.loads(await said(book, guest=GUEST, nights="2")) == {"year": 1990, "nights": 2, "guest": GUEST}
    assert book(Guest(**GUEST))["nights"] == 1


@pytest.mark.parametrize(
    ("arguments", "named"),
    [({}, "guest"), ({"guest": GUEST, "nights": 0}, "nights"), ({"guest": GUEST, "pool": 1}, "pool: unknown name")],
)
async def test_m4_wrong_arguments_are_named(arguments, named):
    with pytest.raises(ActionFailed, match=f"^Wrong arguments: {named}"):
        await said(book, **arguments)


@pytest.mark.filterwarnings("error")
async def test_any_parameter_name_works():
    def post(json: dict, copy: bool, model_config: str, _hidden: int, untyped=None):
        return [json, copy, model_config, _hidden, untyped]

    arguments = {"json": {}, "copy": True, "model_config": "x", "_hidden": 1}
    assert await said(tool(post), **arguments) == '[{},true,"x",1,null]'


async def test_async_functions_methods_and_context_variables():
    who = contextvars.ContextVar("who")
    who.set("Ada")

    class Desk:
        async def greet(self, word: str):
            await asyncio.sleep(0)
            return word

        def ask(self):
            return who.get()

    assert (await said(tool(Desk().greet), word="hi"), await said(tool(Desk().ask))) == ("hi", "Ada")


@pytest.mark.parametrize("error", [KeyError("room"), SystemExit(3), StopIteration(), TimeoutError("its own")])
async def test_an_error_is_an_observation(error):
    def fail():
        raise error

    with pytest.raises(ActionFailed, match=type(error).__name__):
        await said(tool(fail))


async def test_a_result_that_cannot_be_written_is_an_observation():
    def rows():
        yield 1
        raise KeyError("row 2")

    with pytest.raises(ActionFailed, match="row 2"):
        await said(tool(rows))


async def test_time_outs():
    release = threading.Event()

    def blocks():
        release.wait()

    async def sleeps():
        await asyncio.sleep(600)

    for function in (blocks, sleeps):
        with pytest.raises(ActionFailed, match=r"No result after 0\.05 s"):
            await said(tool(timeout=0.05)(function))
    release.set()


def test_functions_that_cannot_be_tools_are_refused():
    def click(): ...
    def many(*names): ...
    def opaque(lock: threading.Event): ...
    def unknown(thing: "Missing"): ...  # noqa: F821

    for function in (click, many, opaque, unknown, lambda: 1):
        with pytest.raises(SetupError, match=function.__name__):
            tool(function)


async def test_tools_from_a_file(tmp_path):
    path = tmp_path / "tools.py"
    path.write_text(
        "from __future__ import annotations\nfrom datetime import date\nimport handeye\n"
        "@handeye.tool(read_only=True)\ndef year(day: date) -> int:\n    return day.year\nalias = year\n"
    )
    (loaded,) = load_tools(path)
    assert (loaded.spec.read_only, await said(loaded, day="2020-01-01")) == (True, "2020")


@pytest.mark.parametrize(
    ("code", "cause"), [("x = 1", "no function"), ("def (", "SyntaxError"), ("exit(0)", "SystemExit")]
)
def test_a_file_without_usable_tools_is_refused(tmp_path, code, cause):
    (tmp_path / "tools.py").write_text(code)
    with pytest.raises(SetupError, match=cause):
        load_tools(tmp_path / "tools.py")


async def test_an_async_tool_begins_at_once_so_that_a_stop_leaves_no_coroutine_unawaited(tmp_path):
    begun = []

    async def linger():
        begun.append(True)
        await asyncio.Future()

    running = asyncio.create_task(tool(linger).run({}, tmp_path))
    await asyncio.sleep(0)
    running.cancel()
    await asyncio.wait([running])
    assert begun
