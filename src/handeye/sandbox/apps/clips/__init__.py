"""Clips, a network of short videos."""

from handeye.sandbox.apps.clips.data import Creator, app
from handeye.sandbox.apps.clips.tasks import counting, following, namesake

__all__ = ["Creator", "app", "counting", "following", "namesake"]
