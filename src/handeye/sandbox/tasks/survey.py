"""Checks many templates, in as many processes as are asked for."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from handeye.sandbox import catalog, shell
from handeye.sandbox.renderer import Renderer
from handeye.sandbox.tasks.check import check
from handeye.sandbox.tasks.suite import Selection
from handeye.sandbox.tasks.templates import TEMPLATES


@dataclass(frozen=True)
class Report:
    template: str
    trials: int = 0
    faults: Sequence[str] = ()
    unavailable: str = ""  # why it could not be checked here


@dataclass(frozen=True)
class Survey:
    selection: Selection
    seeds: int
    drawn: int  # seeds that also run through frames and points
    sheets: Path | None = None
    apps: Sequence[Path] = ()
    browser_path: Path | None = None

    async def run(self, patterns: Sequence[str], parallel: int) -> AsyncIterator[Report]:
        """A report for each template, as they come."""
        catalog.load(self.apps)
        templates = self.selection.templates(patterns)
        names = [each.id for each in sorted(templates, key=lambda each: "long" not in each.tags)]  # or one ends alone
        workers = min(parallel, len(names))
        async for report in self._in_processes(names, workers) if workers > 1 else self._here(names):
            yield report

    async def report(self, name: str, renderer: Renderer) -> Report:
        template, selection = TEMPLATES[name], self.selection
        seeds = range(max(self.seeds, self.drawn))
        if (why := await shell.obstacle()) and any(selection.pose(template, seed).needs_shell for seed in seeds):
            return Report(name, unavailable=why)
        found = [await check(template, seed, selection) for seed in range(self.seeds)]
        found += await asyncio.gather(
            *(check(template, seed, selection, renderer, self.sheets) for seed in range(self.drawn))
        )
        faults = [f"seed {each.seed}, {fault}" for each in found for fault in each.faults]
        return Report(name, sum(each.trials for each in found), faults)

    async def _here(self, names: Sequence[str]) -> AsyncIterator[Report]:
        renderer = Renderer(browser_path=self.browser_path)
        try:
            for name in names:
                yield await self.report(name, renderer)
        finally:
            await renderer.close()

    async def _in_processes(self, names: Sequence[str], workers: int) -> AsyncIterator[Report]:
        context = multiprocessing.get_context("spawn")
        theirs, lifeline = context.Pipe(duplex=False)
        with ProcessPoolExecutor(workers, context, _end_with, (theirs,)) as pool, theirs, lifeline:
            jobs = [asyncio.wrap_future(pool.submit(_work, self, name)) for name in names]
            try:
                for job in asyncio.as_completed(jobs):
                    yield await job
            finally:
                for each in jobs:
                    each.cancel()


def _end_with(lifeline: Any) -> None:
    """A worker ends when its parent closes the other end or is killed, and its browser ends with it."""

    def watch() -> None:
        wait([lifeline])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@cache
def _studio(browser_path: Path | None) -> tuple[asyncio.Runner, Renderer]:
    return asyncio.Runner(), Renderer(browser_path=browser_path)


def _work(survey: Survey, name: str) -> Report:
    catalog.load(survey.apps)
    runner, renderer = _studio(survey.browser_path)
    return runner.run(survey.report(name, renderer))
