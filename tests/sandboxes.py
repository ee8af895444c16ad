"""Loading apps for one test alone, since every loaded app shows on every launcher."""

import contextlib
from pathlib import Path
from unittest import mock

from handeye.sandbox import catalog
from handeye.sandbox.app import APPS
from handeye.sandbox.records import KINDS
from handeye.sandbox.tasks.templates import TEMPLATES
from handeye.sandbox.world import SEEDERS

STAGE_APPS = Path(__file__).with_name("stage_apps.py")


@contextlib.contextmanager
def own_apps(*files):
    """Whatever is loaded inside is forgotten afterwards."""
    catalog.load()
    with (
        mock.patch.dict(APPS),
        mock.patch.dict(KINDS),
        mock.patch.dict(TEMPLATES),
        mock.patch.dict(SEEDERS, {kind: list(seeders) for kind, seeders in SEEDERS.items()}),
        mock.patch.object(catalog, "_additions", set()),
    ):
        try:
            catalog.load(files)
            yield
        finally:
            catalog._load_file.cache_clear()
