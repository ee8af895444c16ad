"""Judges stored runs, resumably, and counts how often the judge agrees with their verifiers."""

import asyncio
import contextlib
import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self, get_args

from handeye.assembly.settings import Settings, user_path
from handeye.assembly.suites import open_judge
from handeye.core.base import Frozen, listed
from handeye.core.errors import SetupError
from handeye.core.files import write_whole
from handeye.core.protocols import Model
from handeye.core.trajectory import Trajectory, Verdict
from handeye.evaluation import folder
from handeye.evaluation.manifest import digest, read_manifest
from handeye.evaluation.scores import Result
from handeye.evaluation.statistics import Interval, wilson
from handeye.evaluation.stored import is_evaluation
from handeye.fleet.fleet import MAX_PARALLEL
from handeye.fleet.rollouts import each_at_once
from handeye.judge import votes as voting
from handeye.judge.evidence import BUDGET, Evidence
from handeye.judge.votes import Judgement, Status
from handeye.runs.events import EVENTS_FILE, HEADER_FILE, IMAGES_FOLDER
from handeye.runs.reader import load_run

SUMMARY_FILE = "summary.json"

log = logging.getLogger(__name__)


class Judged(Frozen):
    """One run: a line of `results.jsonl`."""

    run: Path
    length: int  # of its record, which grows if the run is resumed
    judgement: Judgement
    verifier: Verdict | None


class _Said(NamedTuple):
    """What a summary needs of a line, whose reasons would fill the memory."""

    length: int
    judge: str | None  # None: undecided
    verifier: str | None

    @classmethod
    def of(cls, line: Judged) -> Self:
        status = line.judgement.verdict.status if line.judgement.is_decided else None
        return cls(line.length, status, line.verifier.status if line.verifier else None)


class Agreement(Frozen):
    runs: int  # that have a verdict from both
    agreed: int
    rate: float
    interval: Interval
    kappa: float | None  # Cohen's: 0 is what chance would give
    table: dict[Status, dict[Status, int]]  # by the verifier's verdict, then the judge's
    disagreements: list[Path]


class Judging(Frozen):
    path: Path
    runs: int  # the next five add up to this
    passed: int
    failed: int
    env_error: int
    undecided: int
    skipped: int
    success_rate: float | None  # of those that passed or failed
    agreement: Agreement | None


async def judge_runs(
    runs: str | Path | Iterable[str | Path],
    *,
    judge: str | Model | None = None,
    votes: int = 5,
    criteria: str = "",
    parallel: int = 4,
    out: str | Path | None = None,
    config: str | Path | None = None,
    on_start: Callable[[Path, Collection[Path], int], None] | None = None,
    on_result: Callable[[Judged], None] | None = None,
    **options: Any,
) -> Judging:
    """`runs` are runs, folders of runs or evaluations, and are not changed. The same `out` resumes."""
    voting.check_votes(votes)
    if not 0 < parallel <= MAX_PARALLEL:
        raise SetupError(f"--parallel takes 1 to {MAX_PARALLEL:,}.")
    settings = Settings.resolve(options | {"judge": judge if isinstance(judge, str | None) else judge.name}, config)
    images = options.get("max_images") or BUDGET.images
    budget = BUDGET.model_copy(update={"tokens": settings.context_tokens, "images": images})
    found = list(dict.fromkeys(run for path in listed(runs) for run in _runs_in(user_path(path).resolve())))
    path = user_path(out or settings.runs_dir / folder.new_name("judge")).resolve()
    asked = {
        "judge": settings.judge,
        "votes": votes,
        "criteria": criteria,
        "prompt": digest([voting.PROMPT, voting.APPROACHES]),
    }
    async with contextlib.AsyncExitStack() as cleanup:
        if isinstance(judge, str | None):
            cleanup.push_async_callback((judge := open_judge(settings)).close)
        model = judge
        cleanup.enter_context(folder.claim(path, asked | {"context": budget.model_dump()}, "a judging job"))
        folder.drop_torn_line(path)
        earlier = {line.run: _Said.of(line) for line in folder.read_lines(path, Judged) if line.judgement.is_decided}
        lines = {run: said for run in found if (said := earlier.get(run)) and said.length == _length(run)}
        if on_start:
            on_start(path, lines.keys(), len(found))

        async def judge_one(run: Path) -> None:
            try:
                length, trajectory = _length(run), await asyncio.to_thread(_load_whole, run)
            except (SetupError, OSError) as error:
                log.warning("Skipped %s. %s", run, error)
                return
            judgement = await voting.judge(trajectory, model, votes=votes, criteria=criteria, budget=budget)
            verdict = trajectory.verdict
            verifier = None if verdict and (verdict.by_judge or verdict.unchecked) else verdict
            line = Judged(run=run, length=length, judgement=judgement, verifier=verifier)
            lines[run] = _Said.of(line)
            folder.append_line(path, line)
            if on_result:
                on_result(line)

        await each_at_once(judge_one, [run for run in found if run not in lines], parallel)
        summary = _summary(path, len(found), lines)
        write_whole(path / SUMMARY_FILE, summary.model_dump_json(indent=1))
        return summary


def _runs_in(path: Path) -> Iterator[Path]:
    if (path / HEADER_FILE).is_file():
        yield path
    elif is_evaluation(path):
        read_manifest(path / folder.MANIFEST_FILE)  # which checks its format
        last = {(result.task, result.seed): result.run for result in folder.read_lines(path, Result)}
        yield from (path / run for run in last.values() if run)
    elif inside := sorted(header.parent for header in path.glob(f"[!.]*/{HEADER_FILE}")):
        yield from inside
    else:
        raise SetupError(f"{path} is neither a run, nor a folder of runs, nor an evaluation.")


def _load_whole(path: Path) -> Trajectory:
    run = load_run(path)
    if run.outcome in ("interrupted", "cancelled"):
        raise SetupError("It did not reach its end.")
    if not all((path / IMAGES_FOLDER / seen.frame.filename).exists() for seen in Evidence(run).screens if seen.frame):
        raise SetupError("Some of its screenshots are missing.")
    return run


def _length(run: Path) -> int:
    return log_file.stat().st_size if (log_file := run / EVENTS_FILE).exists() else 0


def _summary(path: Path, runs: int, lines: Mapping[Path, _Said]) -> Judging:
    counts = Counter(said.judge for said in lines.values())
    scored = counts["passed"] + counts["failed"]
    return Judging(
        path=path,
        runs=runs,
        passed=counts["passed"],
        failed=counts["failed"],
        env_error=counts["env_error"],
        undecided=counts[None],
        skipped=runs - len(lines),
        success_rate=counts["passed"] / scored if scored else None,
        agreement=_agreement(lines),
    )


def _agreement(lines: Mapping[Path, _Said]) -> Agreement | None:
    both = {run: (said.verifier, said.judge) for run, said in lines.items() if said.verifier and said.judge}
    if not both:
        return None
    cells, statuses = Counter(both.values()), get_args(Status)
    verifiers, judges = (Counter(pair[side] for pair in both.values()) for side in (0, 1))
    agreed = sum(cells[status, status] for status in statuses)
    chance = sum(verifiers[status] * judges[status] for status in statuses) / len(both) ** 2
    return Agreement(
        runs=len(both),
        agreed=agreed,
        rate=agreed / len(both),
        interval=wilson(agreed, len(both)),
        kappa=(agreed / len(both) - chance) / (1 - chance) if chance < 1 else None,
        table={truth: {opinion: cells[truth, opinion] for opinion in statuses} for truth in statuses},
        disagreements=sorted(run for run, (truth, opinion) in both.items() if truth != opinion),
    )
