"""Reading observations in tests."""

from handeye.core.actions import Click
from handeye.core.geometry import to_point


def number(observation, label):
    """The number of the one element with this label."""
    found = [index for index, element in enumerate(observation.elements) if element.label == label]
    controls = [index for index in found if observation.elements[index].is_interactive]
    assert len(controls or found) == 1, f"{label!r} among {labels(observation)}"
    return (controls or found)[0]


def element(observation, label):
    return observation.elements[number(observation, label)]


def point(observation, label):
    return to_point(element(observation, label).box.centre, observation.frame.size)


def labels(observation):
    return [element.label for element in observation.elements]


async def after(device, *actions):
    """The observation that follows these actions."""
    for action in actions:
        await device.perform(action)
    return await device.observe()


async def click(device, label, **options):
    """Look, click the element with this label, and look again."""
    return await after(device, Click(element=number(await device.observe(), label), **options))
