"""Opening installed apps and web addresses on one display."""

import re
import shlex

from handeye.core.errors import ActionFailed
from handeye.core.wording import quoted
from handeye.devices.android.adb import Adb
from handeye.devices.android.hands import check
from handeye.devices.android.locks import Locks
from handeye.devices.android.scrcpy import Scrcpy
from handeye.devices.android.state import State

START_SECONDS = 60
_LAUNCHER = "-a android.intent.action.MAIN -c android.intent.category.LAUNCHER"
_COMPONENT = re.compile(r"(?m)^ *([\w.]+)/([\w.$]+)$")
_OWN_TASK = "-f 0x18000000"  # without it, Android moves over the task that the owner has of this app


class Apps:
    """Only scrcpy can tell the names that people see. Without it, a name is looked for among the packages."""

    def __init__(self, adb: Adb, scrcpy: Scrcpy | None, locks: Locks, display: int) -> None:
        self._adb, self._scrcpy, self._locks, self._display = adb, scrcpy, locks, display
        self._activities: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._opened: set[str] = set()

    async def open(self, target: str, state: State) -> str:
        """Returns the package that should come to the front, if that is known."""
        target = target.strip()
        if not target.isprintable():
            raise ActionFailed(f"{quoted(target)} is neither an app nor a web address.")
        if scheme := re.match("https?://", target, re.IGNORECASE):
            address = scheme[0].lower() + target[scheme.end() :]  # Android matches it by letter case
            intent = f"-a android.intent.action.VIEW -c android.intent.category.BROWSABLE -d {shlex.quote(address)}"
            found = _COMPONENT.search((await self._adb.read(f"cmd package resolve-activity --brief {intent}")).text)
            package = found[1] if found and found[1] != "android" else ""  # which would ask the user to choose
        else:
            package = await self._package(target)
            intent = f"{_LAUNCHER} -n {shlex.quote(f'{package}/{self._activities[package]}')}"
        # An app is one process with one set of data, whichever display shows it.
        if package and (package in state.elsewhere or not self._locks.take(f"app {package}")):
            raise ActionFailed(f"{quoted(target)} is in use on another display of this phone, so it was not opened.")
        if self._display and package not in self._opened:
            intent += f" {_OWN_TASK}"
        check(await self._adb.act(f"am start -W --display {self._display} {intent}", START_SECONDS))
        self._opened |= {package} - {""}
        return package

    async def is_called(self, package: str, name: str) -> bool:
        """Exactly, and no other app is: any app can give itself any name."""
        if name != package and not self._names:
            await self._list()
        return name == package or self._exactly(name) == [package]

    async def _package(self, name: str) -> str:
        if not (found := self._exactly(name)):  # it may have been installed since
            await self._list()
            found = self._exactly(name) or self._roughly(name)
        if len(found) == 1:
            return found[0]
        known = ", ".join(
            f"{self._names.get(each, '')} ({each})".lstrip() for each in sorted(found or self._activities)
        )
        problem = "Several apps fit" if found else "No app is called"
        raise ActionFailed(f"{problem} {quoted(name)}. Open one by its package: {known}.")

    def _exactly(self, name: str) -> list[str]:
        if name in self._activities:
            return [name]
        return [package for package in self._activities if self._names.get(package, "").casefold() == name.casefold()]

    def _roughly(self, name: str) -> list[str]:
        wanted = re.sub(r"[\W_]", "", name.casefold())

        def words(package: str) -> list[str]:
            return [
                *package.casefold().replace("_", "").split(".")[1:],
                *self._names.get(package, "").casefold().split(),
            ]

        return [package for package in self._activities if wanted in words(package)]

    async def _list(self) -> None:
        listing = (await self._adb.read(f"cmd package query-activities --brief {_LAUNCHER}")).text
        self._activities = dict(reversed(_COMPONENT.findall(listing)))  # of an app's several, the first
        if self._scrcpy and self._activities.keys() - self._names.keys():
            self._names = dict.fromkeys(self._activities, "") | await self._scrcpy.app_names(self._adb)
