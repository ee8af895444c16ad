import random
from importlib.metadata import entry_points

import pytest

from dialects.dialect_samples import BROWSER, NO_SCREEN, PHONE, WEATHER, act, after, frame, situation, text_of
from handeye.core.messages import ContextBudget
from handeye.core.trajectory import ActionResult


@pytest.mark.parametrize("limit", [1, 2, 5])
@pytest.mark.parametrize("dialect", entry_points(group="handeye.dialects"), ids=lambda entry: entry.name)
def test_tools_images_share_the_budget_and_the_screen_comes_last(dialect, limit):
    chance, dialect = random.Random(limit), dialect.load()()
    for device in (BROWSER, PHONE, NO_SCREEN):
        now = situation(device, tools=(WEATHER,))
        for _ in range(10):
            images = tuple(frame(shade, (200, 400)) for shade in range(chance.choice([0, 0, 1, 2, 6])))
            now = after(now, ActionResult(action=act("weather", city="Oslo"), status="ok", output="x", images=images))
            request = dialect.render(now, ContextBudget(images=limit))
            screens = int(device is not NO_SCREEN)
            shown = min(len(images), limit - screens)
            assert sum(len(message.frames) for message in request.messages) <= limit
            wide = [each.size.width > each.size.height for each in request.messages[-1].frames]
            assert (wide.count(False), wide[len(wide) - shown - screens :]) == (
                shown,
                [False] * shown + [True] * screens,
            )
            assert shown == len(images) or "cannot be shown" in text_of(request)
