"""A sandbox world that outlives the assistant, as a real phone does."""

import contextlib
import itertools
from collections.abc import AsyncIterator
from pathlib import Path

from filelock import FileLock, Timeout

from handeye.assembly.settings import Settings
from handeye.core.errors import SetupError
from handeye.core.files import write_whole
from handeye.core.hosts import host_of
from handeye.core.locks import acquire
from handeye.sandbox import catalog
from handeye.sandbox.app import APPS
from handeye.sandbox.device import SYSTEMS, Sandbox
from handeye.sandbox.renderer import Renderer
from handeye.sandbox.world import Variant, World

FILE = "sandbox.json"


class KeptWorld:
    """It is made from the seed, unless `home` holds one."""

    def __init__(self, home: Path, settings: Settings, draw: bool) -> None:
        for spec in settings.device:
            if spec.partition(":")[0] == "sandbox" and _kind(spec) not in SYSTEMS:
                raise SetupError(f"Unknown sandbox {_kind(spec)!r}. Choose from: {', '.join(SYSTEMS)}.")
        catalog.load(settings.apps)
        self._path = home / FILE
        self._lock = FileLock(self._path.with_suffix(".lock"), thread_local=False)
        try:
            acquire(self._lock)
        except Timeout:
            raise SetupError(f"Another assistant is using the sandbox in {home}. Stop that first.") from None
        is_kept = self._path.exists()
        self.world = World.from_json(self._path.read_text("utf-8")) if is_kept else World(Variant.of(settings.seed))
        self.world.interfaces = {name: each for name, each in self.world.interfaces.items() if name in SYSTEMS}
        self._renderer = Renderer(browser_path=settings.browser_path) if draw else None
        self._with_shell = settings.shell or settings.confined_shell

    def save(self) -> None:
        write_whole(self._path, self.world.to_json())

    @contextlib.asynccontextmanager
    async def display(self, spec: str) -> AsyncIterator[Sandbox]:
        """One more display of that device, with no app open."""
        names = (f"{_kind(spec)}{number}" for number in itertools.count(2))
        name = next(name for name in names if name not in self.world.interfaces)
        try:
            renderer = self._renderer
            yield Sandbox(name, self.world, renderer=renderer, draw=bool(renderer), with_shell=self._with_shell)
        finally:
            self.world.interfaces.pop(name, None)

    async def close(self) -> None:
        self._lock.release()
        if self._renderer:
            await self._renderer.close()


def apps_of(spec: str) -> list[str]:
    return sorted(app.name for app in APPS.values() if _kind(spec) in app.devices)


def app_at(place: str) -> str:
    place = host_of(place) or place.strip().casefold()
    known = (app.name for app in APPS.values() if place in (app.host, *(title.casefold() for title in app.title)))
    return next(known, place)


def _kind(spec: str) -> str:
    return spec.partition(":")[2] or "phone"
