"""A world is a value: it repeats, forks and is stored exactly."""

import asyncio
import json
import os
import sys

import pytest

import monkey
from handeye.core.actions import Click, Scroll, Type
from handeye.core.errors import SetupError
from handeye.core.geometry import Size
from handeye.sandbox.app import APPS
from handeye.sandbox.device import Sandbox
from handeye.sandbox.records import KINDS, File
from handeye.sandbox.renderer import Renderer
from handeye.sandbox.world import FORMAT, SEEDERS, Variant, World
from screens import after, number, point


async def test_the_same_seed_and_actions_give_the_same_bytes_anywhere(renderer):
    environment = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"}
    arguments = sys.executable, monkey.__file__, "phone", "3"
    other = await asyncio.create_subprocess_exec(*arguments, stdout=asyncio.subprocess.PIPE, env=environment)
    uncached = Renderer(cache=False)
    try:
        await monkey.frames("desktop", 4, renderer=uncached)  # what a page drew before must leave no trace
        expected = await monkey.frames("phone", 3, renderer=uncached)
    finally:
        await uncached.close()
        printed, _ = await other.communicate()
    assert len(set(expected)) > 4
    assert json.loads(printed) == expected
    assert await monkey.frames("phone", 3, renderer=renderer) == expected
    drawn = renderer.drawn
    assert await monkey.frames("phone", 3, renderer=renderer) == expected
    assert renderer.drawn == drawn, "the second walk came from the cache"


@pytest.mark.parametrize("kind", ["phone", "desktop"])
async def test_a_fork_goes_on_as_its_parent_does_and_leaves_it_alone(renderer, kind):
    parent = Sandbox(kind, seed=5, renderer=renderer)
    await monkey.wander(parent, 1, 8, "contacts")
    twin, stored = parent.fork(), parent.world.to_json()
    theirs = await monkey.wander(twin, 2, 10, "contacts")
    assert parent.world.to_json() == stored != twin.world.to_json()
    assert await monkey.wander(parent, 2, 10, "contacts") == theirs
    assert parent.world.to_json() == twin.world.to_json()


@pytest.mark.parametrize("app", sorted(APPS))
async def test_a_stored_world_goes_on_as_the_live_one_does(app):
    kind = APPS[app].devices[0]
    live = Sandbox(kind, seed=6, draw=False)
    await monkey.wander(live, 1, 15, app)
    restored = Sandbox(kind, World.from_json(live.world.to_json()), draw=False)
    assert restored.world.interfaces == live.world.interfaces
    assert await monkey.wander(restored, 2, 8, app) == await monkey.wander(live, 2, 8, app)


def test_every_kind_of_record_is_stored_exactly():
    world = World(Variant.of(2))
    world.add(File(path="raw.bin", data=bytes(range(256))))
    for kind in SEEDERS:
        assert kind in KINDS.values(), "two records have one name"
        for row in list(world[kind])[:1]:
            world.update(row)
    restored = World.from_json(world.to_json())
    assert restored.changed_kinds() == world.changed_kinds()
    for kind in world.changed_kinds():
        assert list(restored[kind]) == list(world[kind])


def test_data_does_not_depend_on_the_order_in_which_it_is_first_needed():
    one, other = World(Variant.of(8)), World(Variant.of(8))
    assert {kind: one.rows(kind) for kind in SEEDERS} == {kind: other.rows(kind) for kind in reversed(SEEDERS)}


@pytest.mark.parametrize(
    ("text", "why"),
    [("[]", "not a stored world"), ("{", "not a stored world"), (f'{{"format":{FORMAT + 1}}}', "newer")],
)
def test_what_is_no_world_is_refused(text, why):
    with pytest.raises(SetupError, match=why):
        World.from_json(text)


async def test_the_cache_tells_apart_all_that_is_drawn(screen, renderer, monkeypatch):
    phone = screen("phone", "stage")
    seen = [first := await phone.observe()]
    seen.append(await after(phone, Scroll(point=point(first, "Row 2"), direction="down")))  # the same HTML
    seen.append(await after(phone, Click(element=number(seen[-1], "Name"))))
    seen.append(await after(phone, Type(text="ab")))
    for selection in [(1, 1), (0, 2)]:
        phone.system.front.stack[-1].selection = selection
        phone.world.revision += 1
        seen.append(await phone.observe())
    monkeypatch.setattr(APPS["stage"], "css", ".app-stage .button { color: red }")
    seen.append(await phone.observe())
    assert len({each.frame for each in seen}) == len(seen)
    drawings = [await renderer.draw('<div data-i="0">a</div>', {}, Size(side, 99), picture=True) for side in (99, 200)]
    assert drawings[0].jpeg != drawings[1].jpeg
