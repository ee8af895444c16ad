"""Settings."""

from handeye.sandbox.apps.settings.data import InstalledApp, Setting, WifiNetwork, app
from handeye.sandbox.apps.settings.tasks import changing, graph, joining, locked_network

__all__ = ["InstalledApp", "Setting", "WifiNetwork", "app", "changing", "graph", "joining", "locked_network"]
