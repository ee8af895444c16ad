import pytest

from handeye.sandbox import catalog
from handeye.sandbox.device import Sandbox
from handeye.sandbox.world import Variant, World
from sandboxes import STAGE_APPS, own_apps

catalog.load()  # tests are parametrised by app and template


@pytest.fixture
def stage_apps():
    with own_apps(STAGE_APPS):
        yield


@pytest.fixture
def screen(stage_apps, renderer):
    """Makes a drawn screen of a new world, which is in English and names its icons."""
    variant = next(each for seed in range(99) if (each := Variant.of(seed, language="en")).labelled_icons)
    return lambda name, start=None: Sandbox(name, World(variant), start=start, renderer=renderer)
