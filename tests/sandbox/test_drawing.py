import asyncio
import base64
import contextlib
import io
from dataclasses import replace

import psutil
import pytest
from PIL import Image

from handeye.core.errors import SetupError
from handeye.core.geometry import Size
from handeye.devices.browser.install import find_browser
from handeye.sandbox import renderer as drawing
from handeye.sandbox.device import Sandbox
from handeye.sandbox.renderer import Renderer
from handeye.sandbox.world import Variant, World
from playing import until

SIZE = Size(120, 90)


def children():
    return set(psutil.Process().children(recursive=True))


def pages(processes):
    return [each for each in processes if "--type=renderer" in " ".join(each.cmdline())]


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


async def shade(renderer, level, more=""):
    """Draws a grey picture file, and gives the grey that came out."""
    Image.new("L", SIZE, level).save(png := io.BytesIO(), "PNG")
    html = f'<div data-i="0"><img src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">{more}</div>'
    picture = Image.open(io.BytesIO((await renderer.draw(html, {}, SIZE, picture=True)).jpeg))
    assert picture.size == SIZE
    return picture.convert("L").getpixel((60, 45))


async def test_screens_that_are_drawn_at_once_each_get_their_own_picture(renderer):
    levels = range(0, 250, 10)
    assert await asyncio.gather(*(shade(renderer, level) for level in levels)) == pytest.approx(list(levels), abs=2)


@pytest.mark.parametrize("shell", [True, False], ids=["headless shell", "ordinary"])
async def test_either_browser_draws_without_a_network_and_goes_on_after_a_crash(shell, site, monkeypatch):
    monkeypatch.setattr(drawing, "SWEEP_EVERY", 1)
    before, renderer = children(), Renderer(browser_path=find_browser(headless=shell))
    try:
        assert await shade(renderer, 40, f'<img src="{site.url()}">') == pytest.approx(40, abs=2)
        for page in pages(started := children() - before):
            page.kill()
        assert await shade(renderer, 200) == pytest.approx(200, abs=2)
        started |= children() - before
    finally:
        await renderer.close()
    assert not site.hits
    until(lambda: all(map(is_gone, started)))


async def test_a_browser_is_replaced_when_it_is_killed_or_has_drawn_its_share(monkeypatch):
    monkeypatch.setattr(drawing, "BROWSER_USES", 2)
    before, renderer = children(), Renderer()
    try:
        await shade(renderer, 10)
        for process in children() - before:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        assert await shade(renderer, 100) == pytest.approx(100, abs=2)
        await shade(renderer, 20)
        [page] = pages(children() - before)
        assert await shade(renderer, 200) == pytest.approx(200, abs=2)
        until(lambda: is_gone(page))
    finally:
        await renderer.close()


async def test_no_drawing_that_still_waits_starts_a_browser_after_the_end(monkeypatch):
    monkeypatch.setattr(drawing, "CACHED_SCREENS", 1)
    renderer = Renderer()
    asked = [asyncio.create_task(shade(renderer, level)) for level in range(4)]
    await asyncio.sleep(0)
    await renderer.close()
    await asyncio.wait(asked)
    await renderer.close()
    assert all(each.cancelled() for each in asked)


async def test_a_browser_that_cannot_start_is_named(tmp_path):
    with pytest.raises(SetupError, match=r"did not start.*chromium-headless-shell"):
        await shade(Renderer(browser_path=tmp_path / "chromium-headless-shell"), 0)


@pytest.mark.parametrize("size", [(360, 800), (393, 852), (412, 915)])
async def test_the_shops_longest_department_stays_on_one_line(renderer, size):
    variant = replace(Variant.of(0, language="en"), text_size=16, phone_size=size)
    html = Sandbox("phone", World(variant), start="shop", draw=False).system.tree().html
    only_the_label = html.replace("data-i", "data-j").replace(">Headphones<", ' data-i="0">Headphones<')
    _, top, _, bottom, *_ = (await renderer.draw(only_the_label, {}, Size(*size), picture=False)).numbers
    assert bottom - top < 2 * variant.text_size
