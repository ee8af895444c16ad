"""The device of a run that only uses tools."""

from pathlib import Path

from handeye.core.actions import Action
from handeye.core.errors import ActionFailed
from handeye.core.observation import Observation
from handeye.core.protocols import Effect
from handeye.core.situation import DeviceInfo


class NoScreen:
    def __init__(self, name: str = "none") -> None:
        self.info = DeviceInfo(name=name, kind="none", actions=())

    async def begin(self, workspace: Path) -> None:
        pass

    async def observe(self) -> Observation:
        return Observation(device=self.info.name)

    async def locate(self, action: Action) -> None:
        return None

    async def perform(self, action: Action) -> Effect:
        raise ActionFailed(f"There is no screen to {action.name} on.")

    async def close(self) -> None:
        pass
