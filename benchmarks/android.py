"""A tap and the picture that follows it, through the real adb and adbd: transport only.

The phone is the tests' stand-in, and answers at once with pictures that were encoded beforehand. So this leaves out
all that a real phone spends on input, drawing and encoding, and the cable or the Wi-Fi.
"""

import argparse
import asyncio
import contextlib
import io
import itertools
import statistics
import struct
import sys
import time
from pathlib import Path
from unittest import mock

from PIL import Image

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from android_rig import scrcpy
from android_rig.phone import Phone
from android_rig.transport import SERIAL, Transport
from figures import median_and_p90, print_setting, print_table
from handeye.core.actions import Open
from handeye.devices.android import adb
from handeye.devices.android.hands import Hands
from handeye.devices.android.scrcpy import Scrcpy
from handeye.devices.android.screen import Screen
from handeye.sandbox.device import Sandbox

SIZE = (1080, 2400)
PLACES = ((100, 200), (900, 2000))  # far apart, as taps close together are spaced out
WARM_UP = 4


class InstantPhone(Phone):
    """Each tap flips between two screens."""

    def __init__(self, transport, pictures):
        super().__init__(transport, mock.Mock(changed=asyncio.Event()))
        self.pictures, self.taps = pictures, 0
        self.captures = {"raw": [struct.pack("<4I", *SIZE, 1, 1) + each.tobytes() for each in pictures], "png": []}
        for picture in pictures:
            picture.save(png := io.BytesIO(), "PNG")
            self.captures["png"].append(png.getvalue())

    def picture(self, number):
        return self.pictures[self.taps % 2]

    async def _input(self, call, arguments):
        self.taps += 1
        self.displays[0].changed.set()

    async def _screencap(self, call, arguments):
        call.print(self.captures["png" if "-p" in arguments else "raw"][self.taps % 2])


async def two_screens():
    async with Sandbox() as sandbox:
        first = await sandbox.observe()
        await sandbox.perform(Open(target="contacts"))
        return [each.frame.image().resize(SIZE).convert("RGBA") for each in (first, await sandbox.observe())]


def encoded_beforehand(pictures, count):
    encoder = scrcpy.Encoder(SIZE)
    packets = [encoder.encode(pictures[index % 2].convert("RGB")) for index in range(count + 1)]
    encoder.encode = mock.Mock(side_effect=packets)
    return mock.patch.object(scrcpy, "Encoder", return_value=encoder)


@contextlib.asynccontextmanager
async def a_process_per_command():
    async def step(at):
        await adb.program("-s", SERIAL, "shell", "input", "tap", *map(str, at))
        png = await adb.program("-s", SERIAL, "exec-out", "screencap", "-p")
        return Image.open(io.BytesIO(png.output)).convert("RGB")

    yield step


@contextlib.asynccontextmanager
async def with_handeye(video):
    connection = await adb.Adb.connect(SERIAL)
    screen, hands = Screen(connection, await Scrcpy.find() if video else None, 0), Hands(connection, 0, 34)
    await screen.open_main()
    assert bool(screen.mirror) == video
    last = await screen.picture()

    async def step(at):
        nonlocal last
        await hands.tap(at)
        while (picture := await screen.picture()) is last:
            await asyncio.sleep(0.001)
        return (last := picture)

    with contextlib.closing(connection), contextlib.closing(screen):
        yield step


async def measure(phone, way, steps):
    phone.taps, seconds = 0, []
    async with way as step:
        for at in itertools.islice(itertools.cycle(PLACES), WARM_UP + steps):
            began = time.perf_counter()
            picture = await step(at)
            seconds.append(time.perf_counter() - began)
            distances = [abs(_brightness(picture) - _brightness(each)) for each in phone.pictures]
            assert distances.index(min(distances)) == phone.taps % 2, "a stale picture"
    return seconds[WARM_UP:]


def _brightness(picture):
    return picture.convert("L").resize((1, 1), Image.Resampling.BOX).getpixel((0, 0))


async def main(steps):
    pictures = await two_screens()
    ways = {
        "An adb process per command, PNG": a_process_per_command(),
        "handeye, with scrcpy's video": with_handeye(video=True),
        "handeye, with screencap": with_handeye(video=False),
    }
    async with Transport.start() as transport:
        transport.phone = phone = InstantPhone(transport, pictures)
        transport.install_scrcpy("4.1")
        with transport.in_use(), encoded_beforehand(pictures, WARM_UP + steps):
            times = {name: await measure(phone, way, steps) for name, way in ways.items()}
    baseline = statistics.median(next(iter(times.values())))
    rows = [(name, median_and_p90(each), f"{baseline / statistics.median(each):.1f}x") for name, each in times.items()]
    title = f"Android, transport only: a tap and a decoded {SIZE[0]}x{SIZE[1]} picture, {steps} times"
    print_table(title, ("Way", "Median ms (p90)", "Speed"), rows)
    print_setting()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100)
    asyncio.run(main(parser.parse_args().steps))
