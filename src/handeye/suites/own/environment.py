"""One episode of a user's task: its hooks, its devices and its checks."""

import contextlib
import random
import tempfile
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from handeye.core.actions import ControlAction
from handeye.core.errors import DeviceError, VerifierError
from handeye.core.hosts import endpoint
from handeye.core.protocols import Device, Lease
from handeye.core.suites import Place, Provisions
from handeye.core.trajectory import Task, Trajectory, Verdict
from handeye.core.wording import quoted
from handeye.judge.votes import judge
from handeye.suites import sites
from handeye.suites.answers import ANSWER_ALONE, as_text, verdict_on
from handeye.suites.own.format import TaskEntry
from handeye.suites.own.hooks import Exit, Hooks, Provider
from handeye.suites.own.solution import Solution
from handeye.suites.own.values import draw, fill, fill_address
from handeye.suites.own.verdicts import together, verdict_from


async def check_address(place: Place) -> None:
    if endpoint(place.address):
        await sites.request("GET", place.address)


class OwnEnvironment:
    def __init__(
        self, task: Task, entry: TaskEntry, split: str, place: Place, hooks: Hooks, provisions: Provisions
    ) -> None:
        self._task, self._entry, self._place, self._hooks, self._provisions = task, entry, place, hooks, provisions
        stream = f"{split}/{task.id}/{task.seed or 0}"
        self._random = random.Random(stream)
        self._values: dict[str, Any] = {
            **place.values,
            **draw(entry.parameters, split, stream),
            **{"task": task.id, "seed": task.seed or 0, "split": split, "instance": place.machine},
            **{"address": place.address.rstrip("/"), "account": place.account, "device": place.device},
        }
        self._devices: list[Device] = []
        self._cleanup = contextlib.AsyncExitStack()
        self._empty = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))

    async def reset(self) -> Lease:
        entry = self._entry
        if entry.judge:
            self._provisions.open_judge()  # to miss it now, and not once the agent has acted
        await self._change(entry.reset + entry.setup)
        files = tuple(self._hooks.folder / fill(name, self._values) for name in entry.files)
        instruction = fill(entry.instruction, self._values) + (f"\n\n{ANSWER_ALONE}" if entry.answer else "")
        self._task = self._task.model_copy(update={"instruction": instruction, "attachments": files})
        if not all(fill(answer, self._values).strip() for answer in entry.answer):
            raise DeviceError("The expected answer is empty, so the task would pass with nothing done.")
        # Beside an answer or the judge, a check may only guard what must stay as it is.
        untouched = await self._checked("", self._empty, self._idle_run)
        if not (entry.answer or entry.judge) and together(untouched).status == "passed":
            raise DeviceError("The task passes before the agent has acted. Mend its check, or its reset.")
        solution = entry.solution and Solution([move.filled(self._values) for move in entry.solution])
        return Lease(self._task, await self._open_devices(), reference=solution or None)

    async def is_over(self) -> bool:
        return False

    async def evaluate(self, trajectory: Trajectory) -> Verdict:
        answer = as_text(trajectory.answer)
        try:
            verdicts = await self._checked(answer, trajectory.path / "workspace", _just(trajectory))
        except DeviceError as error:
            await check_address(self._place)
            raise VerifierError(str(error)) from None
        if expected := [fill(each, self._values) for each in self._entry.answer]:
            verdicts.append(verdict_on(answer, expected))
        if self._entry.judge:
            verdicts.append(judged := await self._judged(trajectory))
            if judged.status == "env_error":
                return judged
        if (verdict := together(verdicts)).status == "failed":
            await check_address(self._place)  # an app that went down is not the agent's failure
        elif self._entry.judge and not (answer or trajectory.outcome != "done" or _has_acted(trajectory)):
            raise DeviceError("The task passed with nothing done. Mend its wording, or its reset.")
        return verdict

    async def release(self) -> None:
        async with self._cleanup:
            await self._change(self._entry.teardown)

    async def _change(self, hooks: Sequence[str]) -> None:
        for hook in hooks:
            result = await self._hooks.run(hook, self._values, self._provided)
            if result is False or (isinstance(result, Exit) and result.status):
                raise DeviceError(f"{quoted(hook)} failed, with {result}")
            if isinstance(result, Mapping):
                self._values |= result

    async def _checked(self, answer: str, workspace: Path, trajectory: Provider) -> list[Verdict]:
        provided = self._provided | {"answer": _just(answer), "workspace": _just(workspace), "trajectory": trajectory}
        return [verdict_from(await self._hooks.run(hook, self._values, provided), hook) for hook in self._entry.check]

    async def _judged(self, trajectory: Trajectory) -> Verdict:
        criteria = fill(self._entry.judge, self._values) if isinstance(self._entry.judge, str) else ""
        return (await judge(trajectory, self._provisions.open_judge(), criteria=criteria)).verdict

    @property
    def _provided(self) -> dict[str, Provider]:
        return {"devices": self._open_devices, "random": _just(self._random)}

    async def _idle_run(self) -> Trajectory:
        seen = await (await self._open_devices())[0].observe()
        nothing: dict[str, Any] = {"settings": {}, "steps": (), "outcome": "done", "last_observation": seen}
        return Trajectory(path=self._empty, started=datetime.now().astimezone(), task=self._task, **nothing)

    async def _open_devices(self) -> list[Device]:
        """As late as can be, so that the start page shows what the hooks have set up."""
        if not self._devices:
            entry = self._entry
            settings = {
                "start": fill_address(entry.start, self._values),
                "headless": entry.headless,
                **({"viewport": entry.viewport} if entry.viewport else {}),
                **({"allow_host": [fill(host, self._values) for host in entry.allow_host]} if entry.allow_host else {}),
            }
            specs = _with_leased(entry.device, self._place.device)
            devices = self._provisions.open_devices(specs, settings, entry.disposable)
            for device in devices:
                self._cleanup.push_async_callback(device.close)
            for device in devices:
                await device.begin(self._empty)
            self._devices = devices
        return self._devices


def _with_leased(specs: Sequence[str], leased: str) -> list[str]:
    """The leased device takes the place of the first of its kind, or else of the first."""
    kinds = [spec.partition(":")[0] for spec in specs]
    index = kinds.index(kind) if (kind := leased.partition(":")[0]) in kinds else 0
    return [*specs[:index], leased or specs[index], *specs[index + 1 :]]


def _has_acted(run: Trajectory) -> bool:
    return any(not isinstance(result.action, ControlAction) for step in run.steps for result in step.results)


def _just(value: Any) -> Callable[[], Awaitable[Any]]:
    async def provide() -> Any:
        return value

    return provide
