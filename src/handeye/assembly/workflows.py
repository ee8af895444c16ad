"""`handeye.run_workflow`: carries out a workflow's stages, and keeps its ledger."""

import contextlib
import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from handeye.agent.replay.ledger import Ledger, open_ledger
from handeye.agent.replay.workflow import Stage, Workflow
from handeye.assembly.agent import Devices
from handeye.assembly.replay import Replayer
from handeye.assembly.settings import user_path
from handeye.core.trajectory import Outcome, Trajectory


@dataclass
class Tally:
    """Rows are given by their keys. Their runs come without the screens' elements, which `load_run` has."""

    ledger: Path
    runs: list[Trajectory] = field(default_factory=list)
    entered: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # done before
    in_doubt: list[str] = field(default_factory=list)  # begun and not finished, so perhaps entered

    @property
    def outcome(self) -> Outcome:
        last = self.runs[-1].outcome if self.runs else "done"
        return "gave_up" if last == "done" and self.in_doubt else last


async def run_workflow(path: str | Path, **options: Any) -> Tally:
    """Takes what `run_stages` takes."""
    path = user_path(path)
    return await run_stages(Workflow.read(path).stage, ledger_beside(path), **options)


def ledger_beside(path: Path) -> Path:
    return path.resolve().with_suffix(".ledger.jsonl")


async def run_stages(
    stages: Sequence[Stage],
    ledger_path: Path,
    *,
    entered: Sequence[str] = (),
    retry: Sequence[str] = (),
    on: Devices | None = None,
    **options: Any,
) -> Tally:
    """Ends at the first run that fails. `entered` and `retry` settle rows in doubt; `on` is devices that stay open."""
    tally = Tally(ledger_path)
    async with contextlib.AsyncExitStack() as cleanup:
        replayers = [await cleanup.enter_async_context(Replayer(stage.run, **options)) for stage in stages]
        if stages[0].rows and not ledger_path.exists():  # a file that cannot be used gets no ledger
            stages[0].jobs(replayers[0].script, None)
        ledger = cleanup.enter_context(open_ledger(ledger_path))
        for stage in stages:
            ledger.know_by(stage.name, stage.key)
        for key in entered:
            ledger.settle(key, "done")
        for key in retry:
            ledger.settle(key, "new")
        before = None
        for stage, replayer in zip(stages, replayers, strict=True):
            if stage.rows or stage.follows:
                await _enter_rows(stage, replayer, before, ledger, tally, on)
            else:
                tally.runs.append(before := await replayer.repeat(stage.values, on, answer=stage.answer))
            if tally.outcome != "done":  # a later stage may build on every row of this one
                break
    return tally


async def _enter_rows(
    stage: Stage, replayer: Replayer, before: Trajectory | None, ledger: Ledger, tally: Tally, on: Devices | None
) -> None:
    for key, values in stage.jobs(replayer.script, before).items():
        if (state := ledger.state(stage.name, key)) != "new":
            (tally.skipped if state == "done" else tally.in_doubt).append(key)
            continue
        begin = functools.partial(ledger.write, stage.name, key, "begun")
        run = await replayer.repeat(values, on, answer=stage.answer, entering=begin)
        steps = tuple(step.without_elements() for step in run.steps)  # which thousands of rows would pile up
        tally.runs.append(run.model_copy(update={"steps": steps, "last_observation": None}))
        if run.outcome != "done":
            tally.in_doubt += [key] * (ledger.state(stage.name, key) == "begun")
            return
        ledger.write(stage.name, key, "done", str(run.path))
        tally.entered.append(key)
