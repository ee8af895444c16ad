"""From episodes' verdicts to a score."""

import math
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from handeye.core.base import Frozen
from handeye.core.errors import SetupError
from handeye.core.trajectory import Outcome, Verdict

_Z_95 = 1.959964


class Result(Frozen):
    """One episode: a line of `results.jsonl`."""

    task: str
    seed: int | None
    verdict: Verdict
    outcome: Outcome | None = None
    steps: int = 0
    tokens: int = 0
    seconds: float = 0
    run: str | None = None  # its folder, relative to the evaluation's


class Score(Frozen):
    path: Path
    episodes: int
    passed: int
    failed: int
    env_error: int
    unavailable: int = 0  # not among the episodes, and in no rate
    success_rate: float  # of all episodes
    interval: tuple[float, float]  # 95 %, Wilson
    success_rate_without_env_errors: float | None
    mean_score: float
    outcomes: dict[str, int]


def score(path: Path, planned: Collection[Result]) -> Score:
    counts = Counter(result.verdict.status for result in planned)
    if not (results := [result for result in planned if result.verdict.status != "unavailable"]):
        raise SetupError(f"Every task is unavailable here, so there is no score. {next(iter(planned)).verdict.reason}")
    judged = counts["passed"] + counts["failed"]
    return Score(
        path=path,
        episodes=len(results),
        passed=counts["passed"],
        failed=counts["failed"],
        env_error=counts["env_error"],
        unavailable=counts["unavailable"],
        success_rate=counts["passed"] / len(results),
        interval=wilson(counts["passed"], len(results)),
        success_rate_without_env_errors=counts["passed"] / judged if judged else None,
        mean_score=sum(result.verdict.score for result in results) / len(results),
        outcomes=dict(Counter(result.outcome or "not_started" for result in results).most_common()),
    )


def wilson(successes: int, trials: int) -> tuple[float, float]:
    centre = (successes + _Z_95**2 / 2) / (trials + _Z_95**2)
    spread = _Z_95 * math.sqrt(successes * (trials - successes) / trials + _Z_95**2 / 4) / (trials + _Z_95**2)
    return (centre - spread if successes else 0.0), (centre + spread if successes < trials else 1.0)
