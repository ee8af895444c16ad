"""CPU time and peak memory of each command and interface, on a usual input and on far larger ones.

The screen, the model's replies and the samples are made up, so that the figures are handeye's own work.
Each case runs in a process of its own, and counts its start.
"""

import argparse
import asyncio
import fnmatch
import io
import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from PIL import Image, ImageDraw

from handeye.core.actions import Action, Click, Type
from handeye.core.frames import Frame
from handeye.core.geometry import Box, Size
from handeye.core.observation import Element, Observation, Target
from handeye.core.protocols import Effect
from handeye.core.situation import DeviceInfo

USUAL, LARGE = Size(1280, 720), Size(3840, 2160)
CELL = Size(128, 90)  # of each element, so 80 fit a usual screen and 720 a large one
SHORT = 10  # steps or rows
FEW = 1000  # samples
POINTERS_OF_AN_IMAGE = 20
TASK = "Enter the code of each order."
HERE = [sys.executable, __file__, "--as"]


@cache
def screen(size: Size) -> tuple[bytes, tuple[Element, ...]]:
    """A grid of texts and buttons with some pictures. The first three cells are left for `Orders`."""
    canvas = ImageDraw.Draw(image := Image.new("RGB", size, "white"))
    corners = [(x, y) for y in range(0, size.height, CELL.height) for x in range(0, size.width, CELL.width)]
    elements = []
    for number, (x, y) in enumerate(corners):
        role = "image" if number % 40 == 39 else "button" if number % 3 else "text"
        elements.append(Element(role=role, label=f"Item {number}", box=Box(x, y, x + 120, y + 80)))
        canvas.text((x + 8, y + 30), f"Item {number * 7919 % 10007}", "black", font_size=18)
    image.save(jpeg := io.BytesIO(), "JPEG")
    return jpeg.getvalue(), tuple(elements)


def numbered(jpeg: bytes, number: int) -> Frame:
    """Another file of the same picture."""
    return Frame.from_bytes(jpeg + str(number).encode())


class Orders:
    """Stands in for the device `none`. Each action brings up another order, whose code depends on the seed."""

    def __init__(self, name: str, detail: str, settings) -> None:
        self.info = DeviceInfo(name=name, kind="desktop", actions=("click", "type"), disposable=True)
        self.size, self.seed, self.order = Size(*settings.viewport or USUAL), settings.seed, 0

    async def observe(self) -> Observation:
        jpeg, elements = screen(self.size)
        own = ("text", f"Code: {code(self.seed, self.order)}"), ("textbox", "Code"), ("canvas", "")
        first = [
            Element(role=role, label=label, box=old.box) for (role, label), old in zip(own, elements, strict=False)
        ]
        return Observation(device=self.info.name, frame=numbered(jpeg, self.order), elements=(*first, *elements[3:]))

    async def locate(self, action: Action) -> Target:
        is_field = isinstance(action, Type | Click) and action.element == 1
        return Target(role="textbox", label="Code") if is_field else Target(role="canvas")

    async def perform(self, action: Action) -> Effect:
        self.order += 1
        return Effect()

    async def begin(self, workspace: Path) -> None: ...

    async def close(self) -> None: ...


def code(seed: int, order: int) -> str:
    return f"K{seed}-{order:05}"


def actions(steps: int, size: Size) -> list[dict]:
    """Every tenth is a click on a canvas, which a replay must find by its picture."""
    click = {"name": "click", "arguments": {"point": [round(300_000 / size.width), round(40_000 / size.height)]}}
    typed = ({"name": "type", "arguments": {"element": 1, "text": code(0, step)}} for step in range(steps - 1))
    finish = {"name": "finish", "arguments": {"status": "success"}}
    return [*(click if step % 10 == 1 else each for step, each in enumerate(typed)), finish]


def scripted(path: Path, calls: list[dict]) -> str:
    path.write_text(json.dumps([f"Action: Go on.\n<tool_call>{json.dumps(call)}</tool_call>" for call in calls]))
    return f"scripted:{path}"


def as_command(*words: str) -> None:
    from handeye.cli import main

    sys.argv[1:] = words
    main()


def as_library(options: str) -> None:
    import handeye

    assert handeye.run(TASK, **json.loads(options)).outcome == "done"


async def as_console(options: str) -> None:
    """A task is started and followed to its end, and then its report is opened."""
    import httpx2

    from handeye.console.app import serving

    async with serving(json.loads(options)) as (_, address):
        origin, _, token = address.partition("/?token=")
        headers = {"Authorization": f"Bearer {token}"}
        async with httpx2.AsyncClient(base_url=origin, headers=headers, timeout=None, trust_env=False) as client:
            task = (await client.post("/api/tasks", json={"task": TASK})).raise_for_status().json()["id"]
            await client.get(f"/api/tasks/{task}/events")
            ended = (await client.get(f"/api/tasks/{task}")).json()
            assert ended["outcome"] == "done", ended
            for page in ("/api/runs", f"/runs/{Path(ended['path']).name}/"):
                (await client.get(page)).raise_for_status()


async def as_mcp(options: str) -> None:
    """A client takes each step. It is in the server's process, so its own work counts too."""
    from mcp import Client

    from handeye.mcp_server.server import server_for
    from handeye.mcp_server.session import Session

    given = json.loads(options)
    async with Session(given) as session, Client(server_for(session)) as client:
        await client.call_tool("observe", {})
        for action in actions(given["max_steps"], Size(*given["viewport"])):
            assert not (result := await client.call_tool("act", {"actions": [action]})).is_error, result


def as_writer(folder: str, count: str) -> None:
    """Half are pointers into small images, and half are questions."""
    from handeye.core.messages import Message
    from handeye.data.samples import Chat, Pointer
    from handeye.data.sets import Writer

    Image.new("RGB", (320, 256)).save(jpeg := io.BytesIO(), "JPEG")
    with Writer(folder) as writer:
        for number in range(int(count) // 2):
            if number % POINTERS_OF_AN_IMAGE == 0:
                frame = numbered(jpeg.getvalue(), number)
            writer.add(Pointer(id=f"p{number}", frame=frame, query=f"Item {number}", box=Box(0, 0, 99, 20)))
            question = Message(role="user", parts=(f"Where is item {number}?",))
            writer.add(Chat(id=f"q{number}", messages=(question,), reply="At the top left."))


def as_reader(folder: str) -> None:
    from handeye.data.sets import DataSet

    assert DataSet(folder)[-1].id


def as_pass(folder: str) -> None:
    from handeye.data.sets import DataSet

    assert all(sample.id for sample in DataSet(folder))


class Cases:
    def __init__(self, folder: Path, only: list[str]) -> None:
        self.folder, self.only = folder, only

    def measure(self, name: str, given: str, *words: object, needed: bool = False) -> None:
        """`words` name one of the `as_` functions, and its arguments. What is `needed` always runs."""
        if not (needed or any(fnmatch.fnmatch(name, pattern) for pattern in self.only)):
            return
        variables = os.environ | {"XDG_DATA_HOME": str(self.folder / "home")}
        with (log := self.folder / "log").open("wb") as output:
            child = subprocess.Popen([*HERE, *map(str, words)], stdout=output, stderr=output, env=variables)
            _, status, used = os.wait4(child.pid, 0)
        if status:
            raise SystemExit(f"{name} failed on {given}:\n{log.read_text()[-2000:]}")
        print(f"| {name} | {given} | {used.ru_utime + used.ru_stime:.1f} | {used.ru_maxrss / 1024:,.0f} |", flush=True)

    def of_a_run(self, steps: int, size: Size) -> Path:
        given, runs = f"{steps:,} steps at {size.width}x{size.height}", Path(tempfile.mkdtemp(dir=self.folder))
        model, others = scripted(runs / "script.json", actions(steps, size)), ["--runs-dir", self.folder / "runs"]
        flags = ["--device", "none", "--viewport", "{}x{}".format(*size), "--max-steps", steps, "--model", model]
        self.measure("run", given, "command", "run", TASK, *flags, "--runs-dir", runs, needed=True)
        [run] = runs.glob("2*")
        options = {"device": "none", "viewport": size, "max_steps": steps, "model": model, "runs_dir": str(others[1])}
        self.measure("handeye.run", given, "library", json.dumps(options))
        self.measure("console", given, "console", json.dumps(options))
        self.measure("mcp", given, "mcp", json.dumps(options))
        self.measure("report", given, "command", "report", run)
        (config := runs / "other-codes.toml").write_text("seed = 1")
        self.measure("replay", given, "command", "replay", run, "--config", config, *others)
        return run

    def of_rows(self, run: Path, rows: int) -> None:
        (table := self.folder / f"{rows}.csv").write_text("Code\n" + "".join(f"R-{row}\n" for row in range(rows)))
        words = "replay", run, "--rows", table, "--runs-dir", self.folder / "runs"
        self.measure("replay --rows", f"{rows:,} rows of {SHORT} steps", "command", *words)

    def of_an_image(self, size: Size) -> None:
        (image := self.folder / "screen.jpg").write_bytes(screen(size)[0])
        model = scripted(self.folder / "points.json", [{"name": "click", "arguments": {"point": [500, 500]}}] * 2)
        words = "ground", image, "Item 1", "--model", model, "--zoom", "--out", self.folder / "marked.png"
        self.measure("ground --zoom", "{}x{}".format(*size), "command", *words)

    def of_a_set(self, samples: int) -> None:
        given, folder = f"{samples:,} samples", Path(tempfile.mkdtemp(dir=self.folder))
        self.measure("data: write", given, "writer", data := folder / "set", samples, needed=True)
        self.measure("data: open", given, "reader", data)
        self.measure("data: read all", given, "pass", data)
        self.measure("data inspect", given, "command", "data", "inspect", data)
        self.measure("data mix", given, "command", "data", "mix", data, "--out", folder / "mix")
        self.measure("data export", given, "command", "data", "export", data, "--to", "trl", "--out", folder / "trl")


def be(role: str, *arguments: str) -> None:
    if role not in ("writer", "reader", "pass") and arguments[0] not in ("data", "report", "ground", "doctor"):
        from handeye.assembly import devices

        devices.no_screen = Orders
    if work := globals()[f"as_{role}"](*arguments):
        asyncio.run(work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, nargs="*", default=[SHORT, 100, 1000], help="of runs on a usual screen")
    parser.add_argument("--large-steps", type=int, nargs="*", default=[SHORT, 100], help="of runs on a 4K screen")
    parser.add_argument("--rows", type=int, nargs="*", default=[SHORT, 100, 1000])
    parser.add_argument("--samples", type=int, nargs="*", default=[FEW, 100_000, 1_000_000])
    parser.add_argument("--only", nargs="+", default=["*"], help="patterns for the cases' names, such as 'data*'")
    sizes = parser.parse_args()
    print("| Case | Input | CPU seconds | Peak MB |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        cases = Cases(Path(scratch), sizes.only)
        cases.measure("doctor", "with a browser", "command", "doctor", "--headless")
        for size in (USUAL, LARGE):
            cases.of_an_image(size)
        runs = {steps: cases.of_a_run(steps, USUAL) for steps in sorted({*sizes.steps, *[SHORT] * bool(sizes.rows)})}
        for steps in sizes.large_steps:
            cases.of_a_run(steps, LARGE)
        for rows in sizes.rows:
            cases.of_rows(runs[SHORT], rows)
        for samples in sizes.samples:
            cases.of_a_set(samples)


if __name__ == "__main__":
    be(*sys.argv[2:]) if sys.argv[1:2] == ["--as"] else main()
