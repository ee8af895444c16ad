"""A small linked web, and an engine to search it."""

from handeye.sandbox.apps.search.data import WebPage, app, linked, pages
from handeye.sandbox.apps.search.tasks import reading, researching

__all__ = ["WebPage", "app", "linked", "pages", "reading", "researching"]
