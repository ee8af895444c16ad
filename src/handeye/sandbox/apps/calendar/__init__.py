"""Calendar."""

from handeye.sandbox.apps.calendar.data import Event, app
from handeye.sandbox.apps.calendar.tasks import (
    adding,
    deleting,
    editing,
    fresh_title,
    graph,
    look_alikes,
    moving,
    reading,
    some_day,
    some_time,
)

__all__ = [
    "Event",
    "adding",
    "app",
    "deleting",
    "editing",
    "fresh_title",
    "graph",
    "look_alikes",
    "moving",
    "reading",
    "some_day",
    "some_time",
]
