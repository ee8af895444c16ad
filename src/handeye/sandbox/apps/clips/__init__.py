"""Clips, a network of short videos."""

from handeye.sandbox.apps.clips.data import Creator, app
from handeye.sandbox.apps.clips.tasks import counting, enrol_everyone, following, namesake

__all__ = ["Creator", "app", "counting", "enrol_everyone", "following", "namesake"]
