"""Settling on drawn screens, by a clock that only sleeping moves."""

import asyncio
import types

import numpy as np
import pytest

from handeye.devices import settling
from handeye.devices.settling import Settler


class Film:
    """A screen that `draw(picture, t)` paints, with t counted from the input. Its reading is the top left pixel."""

    def __init__(self, monkeypatch):
        self.now, self.input_at, self.readings = 0.0, 1e6, 0
        monkeypatch.setattr(settling, "time", types.SimpleNamespace(monotonic=lambda: self.now))
        faster = types.SimpleNamespace(sleep=self.sleep, ensure_future=asyncio.ensure_future)
        monkeypatch.setattr(settling, "asyncio", faster)

    async def sleep(self, seconds):
        self.now += seconds
        await asyncio.sleep(0)

    async def grab(self):
        picture = np.zeros((200, 300, 3), np.uint8)
        self.draw(picture, self.now - self.input_at)
        return picture

    async def read(self):
        self.readings += 1
        return (await self.grab())[0, 0, 0]

    async def step(self, draw, **options):
        self.draw, self.settler = draw, Settler(self.grab, self.read, **options)
        await self.settler.look()
        return await self.again()

    async def again(self):
        await self.settler.before_input()
        self.input_at = self.now
        return await self.settler.after_input(), self.now - self.input_at


@pytest.fixture
def film(monkeypatch):
    return Film(monkeypatch)


def result(picture, shown):
    picture[:20, :20] = 255 * shown


def spinner(picture, t):
    picture[100:120, 200:220] = int(t * 30) % 200


@pytest.mark.parametrize("delay", [0, 0.05, 0.1, 0.15])
async def test_d6_a_late_repaint_is_caught_though_something_else_was_drawn_first(film, delay):
    def draw(picture, t):
        picture[50:70, 50:90] = 99 * (t >= 0)
        result(picture, t >= delay)

    still, seconds = await film.step(draw)
    assert (still.picture[0, 0, 0], still.reading, still.settled) == (255, 255, True)
    assert seconds < 0.3


async def test_d6_slow_drawing_is_followed_to_its_end(film):
    def draw(picture, t):
        picture[50:60, : 5 * int(min(max(t, 0), 6) * 10)] = 99
        result(picture, t >= 6)

    still, seconds = await film.step(draw)
    assert (still.reading, still.settled) == (255, True)
    assert seconds < 6.5


async def test_d6_what_was_moving_before_is_not_waited_for(film):
    def draw(picture, t):
        spinner(picture, t)
        picture[180:190, int(film.now * 200) % 280 :][:, :20] = 99
        result(picture, t >= 0.15)

    still, seconds = await film.step(draw)
    assert (still.reading, still.settled) == (255, True)
    assert seconds < 0.3


async def test_d6_an_endless_spinner_is_reported_and_costs_the_deadline_once(film):
    started = []

    def draw(picture, t):
        if t >= 0 or started:
            started.append(t)
            spinner(picture, film.now)

    still, seconds = await film.step(draw, seconds=2)
    assert not still.settled
    assert 2 <= seconds < 2.1
    await film.sleep(0.05)
    still, seconds = await film.again()
    assert still.settled
    assert seconds < 0.3


async def test_d6_an_app_that_works_without_drawing_is_waited_for(film):
    await film.step(lambda picture, t: result(picture, 2 <= t < 10))
    still = await film.settler.after_input(busy=lambda: film.now - film.input_at < 2)
    assert (still.reading, still.settled) == (255, True)


async def test_carets_and_video_noise_are_no_change(film):
    def draw(picture, t):
        picture[:] = int(t * 100) % 3
        picture[40:60, 77:79] = 255 * (t >= 0 and int(t * 20) % 2)

    still, seconds = await film.step(draw, noise=2)
    assert still.settled
    assert seconds < 0.25


async def test_a_look_reads_again_only_after_a_change(film):
    await film.step(lambda picture, t: result(picture, t >= 5))
    readings = film.readings
    assert ((await film.settler.look()).reading, film.readings) == (0, readings)
    await film.sleep(5)
    assert (await film.settler.look()).reading == 255
