"""handeye as a person runs it: the gate on, a browser that is not disposable, the record on disk."""

import contextlib
import tempfile
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from pathlib import Path

from handeye import Browser, Task
from handeye.agent.episode import Conditions, Episode
from handeye.core.actions import Action, Click
from handeye.core.observation import Observation
from handeye.core.trajectory import Decision
from pages import VIEWPORT
from peers import BENCHMARKS


def element_id(observation: Observation, label: str) -> int:
    return [element.label for element in observation.elements].index(label)


@dataclass
class Session:
    episode: Episode

    def click_on(self, button: str) -> Click:
        return Click(element=element_id(self.episode.observation, button))

    async def step(self, action: Action) -> None:
        await self.episode.step(Decision(actions=(action,)))

    def observation(self) -> tuple[bytes, str]:
        seen = self.episode.observation
        return seen.frame.read(), "\n".join(element.label for element in seen.elements)


@contextlib.contextmanager
def runs_folder() -> Iterator[Path]:
    """In the project, since the system's temporary folder may be in memory, where flushing is free."""
    runs = BENCHMARKS.parent / "runs"
    runs.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=runs) as folder:
        yield Path(folder)


@contextlib.asynccontextmanager
async def session_on(browser: Browser) -> AsyncIterator[Session]:
    with runs_folder() as runs:
        async with browser:
            episode = Episode(Task(instruction="Try the page."), [browser], Conditions(runs_dir=runs))
            await episode.begin()
            yield Session(episode)
            episode.end("done")


def session(url: str, chromium: str) -> contextlib.AbstractAsyncContextManager[Session]:
    return session_on(Browser(url, viewport=VIEWPORT, headless=True, executable=chromium))
