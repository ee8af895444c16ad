from dataclasses import replace
from datetime import date, time

import pytest

from handeye.core.errors import ActionFailed
from handeye.sandbox.apps.calendar import data
from handeye.sandbox.apps.calendar.data import Event
from handeye.sandbox.apps.contacts import Contact
from handeye.sandbox.world import Variant, World

MEETING = Event(id=1, title="Review", day=date(2027, 3, 1), start=time(10), end=time(11, 30))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("14:30", time(14, 30)),
        (" 9 ", time(9)),
        ("0915", time(9, 15)),
        ("9：05", time(9, 5)),
        ("2.30 PM", time(14, 30)),
        ("12am", time(0)),
        ("12pm", time(12)),
        *((bad, None) for bad in ["", "24:00", "9:60", "13pm", "noon", "9:5"]),
    ],
)
def test_times_are_read_as_people_write_them(written, meant):
    assert data.parse_time(written) == meant


def test_events_clash_only_when_they_overlap():
    inside = replace(MEETING, id=2, start=time(10, 30), end=time(11))
    next_up = replace(MEETING, id=3, start=time(11, 30), end=time(12))
    next_day = replace(MEETING, id=4, day=date(2027, 3, 2))
    assert data.clashes([MEETING, inside, next_up, next_day], MEETING) == [inside]


@pytest.mark.parametrize("seed", range(5))
def test_a_new_calendar_has_no_clash(seed):
    events = list(World(Variant.of(seed))[Event])
    assert not any(data.clashes(events, event) for event in events)


def test_an_invitee_is_a_contact_or_an_address():
    world = World(Variant.of(0, language="en"))
    person = next(iter(world[Contact]))
    assert data.invitee(world, person.name.upper()) == data.invitee(world, person.email) == person.name
    assert data.invitee(world, "new@post.test") == "new@post.test"
    assert data.invitee(world, "Nobody") is None


def test_the_tool_moves_an_event_whole_or_not_at_all():
    world = World(Variant.of(0))
    event = world.add(MEETING)
    with pytest.raises(ActionFailed, match="same day"):
        data.move_event(world, event.id, event.day, time(23))
    assert world[Event][event.id] == event
    assert data.move_event(world, event.id, event.day, time(15))["end"] == time(16, 30)
