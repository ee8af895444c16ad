"""Running a model as it was run for its published score, and saying what still differs."""

import contextlib
from collections.abc import Collection

from handeye.assembly.settings import Settings
from handeye.assembly.suites import open_suite
from handeye.core.errors import SetupError
from handeye.core.suites import Published
from handeye.core.trajectory import Task
from handeye.dialects.choose import dialect_name, preferred_viewport
from handeye.evaluation.folder import differing
from handeye.evaluation.manifest import contents, scored

_HARMLESS = ("model", "seed", "input_price", "output_price", "system_prompt", "judge")  # unless one was published
_ALWAYS = (
    "Only the system prompt is upstream's. Other turns have upstream's layout in handeye's words. Frames go as JPEG.",
    "An unusable reply costs one step. Upstream's clients variously skip it, ask again or end the episode.",
)


async def look_up(suite: str, given: Settings) -> Published:
    async with contextlib.AsyncExitStack() as cleanup:
        published = open_suite(suite, given, owner=cleanup).published(given.model)
    if published is None:
        raise SetupError(f"handeye knows no published settings of {given.model} on {suite}. Leave out --protocol.")
    return published


def applied(published: Published, given: Settings) -> Settings:
    """What the user gave wins, and is then named among the differences."""
    settings = Settings.resolve({"aids": False} | published.settings | given.given)
    if settings.system_prompt is None:
        raise SetupError(
            "The published score was made with upstream's prompt, which handeye does not ship. Give --system-prompt "
            f"your copy of it, as a text file or as FILE.py:NAME. The settings come from: {published.source}"
        )
    return settings


def with_differences(
    published: Published, settings: Settings, planned: Collection[Task], all_tasks: int, objects: Collection[str]
) -> Published:
    dialect = dialect_name(settings.model)
    usual = {"aids": False, "dialect": dialect, "viewport": preferred_viewport(dialect)}
    theirs = Settings.model_validate(usual | published.settings)
    found = [
        f"{name} is {ours}, and was {other}."
        for name, other, ours in differing(scored(theirs), scored(settings))
        if name in published.settings or name not in _HARMLESS
    ]
    added = {*contents(settings), *objects} - {*contents(theirs), *_HARMLESS}
    found += [f"{name} was added." for name in sorted(added)]
    if (tasks := len({task.id for task in planned})) < all_tasks:
        found.append(f"Only {tasks:,} of the {all_tasks:,} tasks are played.")
    return published.model_copy(update={"differences": (*found, *published.differences, *_ALWAYS)})
