"""A benchmark machine that is seen and worked only through its own HTTP server."""

import asyncio
import io
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
from PIL import Image

from handeye.core.actions import Action, Aim, TypeSecret
from handeye.core.errors import ActionFailed, DeviceError, SetupError
from handeye.core.frames import Frame
from handeye.core.geometry import Size, to_pixel
from handeye.core.hosts import endpoint
from handeye.core.observation import Observation
from handeye.core.protocols import Effect
from handeye.core.situation import DeviceInfo
from handeye.core.suites import Place
from handeye.core.wording import shortened
from handeye.devices.settling import Picture, Settler, differing_cells

ANSWER_SECONDS = 300
REACTION_SECONDS = 0.6  # apps in an emulator are slow to begin drawing
REST_LIMIT_SECONDS = 60
IDLE_SECONDS = 1  # for a connection. Servers close theirs after about as long as a model takes, losing the next request
CAPTURES = 3  # tries at one screenshot


class Server:
    def __init__(self, place: Place) -> None:
        if not (found := endpoint(place.address)):
            raise SetupError(f"The machine {place.machine} needs the address of its server, such as http://HOST:PORT.")
        self.host, self.port = found
        self._name = place.machine
        limits = httpx2.Limits(keepalive_expiry=IDLE_SECONDS)
        self._client = httpx2.AsyncClient(
            base_url=place.address, timeout=ANSWER_SECONDS, limits=limits, trust_env=False
        )

    async def fetch(
        self, method: str, path: str, fault: type[DeviceError] = DeviceError, **content: Any
    ) -> httpx2.Response:
        """`fault` is raised if the server answers with an error."""
        try:
            response = await self._client.request(method, path, **content)
        except httpx2.HTTPError as error:
            raise DeviceError(f"{self._name} did not answer {path}: {str(error) or type(error).__name__}") from None
        if not response.is_success:
            said = shortened(response.text, 300)
            raise fault(f"{self._name} answered {path} with status {response.status_code}: {said}")
        return response

    async def ask(self, method: str, path: str, **content: Any) -> Any:
        try:
            return (await self.fetch(method, path, **content)).json()
        except ValueError:
            raise DeviceError(f"{self._name} did not answer {path} with JSON. Is it the suite's server?") from None

    async def aclose(self) -> None:
        await self._client.aclose()


class RemoteScreen(ABC):
    """A `Device` that shows only pixels."""

    info: DeviceInfo

    def __init__(self, server: Server) -> None:
        self.server = server
        self._settler = Settler(self._grab, lambda: asyncio.sleep(0), reaction=REACTION_SECONDS)
        self._encoded = b""
        self._picture: Picture = np.zeros((0, 0, 3), np.uint8)

    @abstractmethod
    async def _capture(self) -> bytes: ...

    @abstractmethod
    async def _do(self, action: Action) -> str:
        """Returns what the model should be told."""

    async def begin(self, workspace: Path) -> None:  # noqa: B027 - the environment has set it up
        pass

    async def observe(self) -> Observation:
        still = await self._settler.look()
        frame = Frame.from_image(Image.fromarray(still.picture))
        return Observation(device=self.info.name, frame=frame, settled=still.settled)

    async def locate(self, action: Action) -> None:
        return None

    async def perform(self, action: Action) -> Effect:
        if isinstance(action, TypeSecret):
            raise ActionFailed("Secrets are not typed on a benchmark's machine.")
        return Effect(await self.settled(lambda: self._do(action)))

    async def settled(self, change: Callable[[], Awaitable[str]]) -> str:
        """Make a change, and wait for the screen."""
        await self._settler.before_input()
        said = await change()
        await self._settler.after_input()
        return said

    async def close(self) -> None:
        await self.server.aclose()

    async def size(self) -> Size:
        height, width, _ = (await self._grab()).shape
        return Size(width, height)

    async def rest(self, seconds: float) -> None:
        """Until the screen has been still that long. Apps that are starting pause for longer than settling waits."""
        before = await self._grab()
        began = changed = time.monotonic()
        while (now := time.monotonic()) < min(changed + seconds, began + REST_LIMIT_SECONDS):
            await asyncio.sleep(seconds / 10)
            after = await self._grab()
            if before.shape != after.shape or np.any(differing_cells(before, after, 0)):
                changed = now
            before = after

    def _pixel(self, aim: Aim) -> tuple[int, int]:
        """Without a target, the middle of the screen."""
        if aim.element is not None:
            raise ActionFailed("This screen lists no elements. Aim by point.")
        height, width, _ = self._picture.shape
        return to_pixel(aim.point or (500, 500), Size(width, height))

    async def _grab(self) -> Picture:
        """Looking changes nothing, so one bad screenshot need not spoil an episode."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + ANSWER_SECONDS
        for _ in range(CAPTURES - 1):
            try:
                return await self._grab_once()
            except DeviceError:
                if loop.time() >= deadline:  # it hangs
                    raise
            await asyncio.sleep(REACTION_SECONDS)
        return await self._grab_once()

    async def _grab_once(self) -> Picture:
        if (encoded := await self._capture()) != self._encoded or not encoded:
            self._picture, self._encoded = await asyncio.to_thread(_decode, encoded), encoded
        return self._picture


def _decode(encoded: bytes) -> Picture:
    try:
        return np.asarray(Image.open(io.BytesIO(encoded), formats=("PNG", "JPEG")).convert("RGB"))
    except (OSError, SyntaxError):
        raise DeviceError("The machine's screenshot is not a whole image.") from None
