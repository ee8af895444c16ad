"""All that is needed to write an app and its tasks. docs/sandbox-apps.md walks through one."""

from handeye.sandbox import dates, people
from handeye.sandbox.app import App
from handeye.sandbox.records import File, Notification, Payment, Record, record
from handeye.sandbox.tasks.effects import Added, Changed, Removed, containing
from handeye.sandbox.tasks.route import at
from handeye.sandbox.tasks.subtask import Fact, Leg, Scene, Subtask, joined
from handeye.sandbox.tasks.templates import Graph
from handeye.sandbox.ui import kit
from handeye.sandbox.ui.node import Node
from handeye.sandbox.ui.ui import UI, Invalid
from handeye.sandbox.world import World

__all__ = [
    "UI",
    "Added",
    "App",
    "Changed",
    "Fact",
    "File",
    "Graph",
    "Invalid",
    "Leg",
    "Node",
    "Notification",
    "Payment",
    "Record",
    "Removed",
    "Scene",
    "Subtask",
    "World",
    "at",
    "containing",
    "dates",
    "joined",
    "kit",
    "people",
    "record",
]
