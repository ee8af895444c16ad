"""Clock."""

from handeye.sandbox.apps.clock.data import Alarm, Countdown, app
from handeye.sandbox.apps.clock.tasks import fresh_label, graph, setting, timing

__all__ = ["Alarm", "Countdown", "app", "fresh_label", "graph", "setting", "timing"]
