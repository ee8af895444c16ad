"""From episodes' verdicts to a score."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import Annotated

from pydantic import AfterValidator

from handeye.core.base import Frozen
from handeye.core.suites import Published
from handeye.core.trajectory import Outcome, Verdict
from handeye.evaluation.behaviour import Behaviour, Share, measures
from handeye.evaluation.statistics import Interval, Tally, over_tasks, pass_at, wilson

KS = (1, 2, 3, 4, 5, 8, 10, 16, 32, 64)
# Equal values become one object. Most episodes have a verdict and a behaviour that many others have.
_SHARED = AfterValidator(lru_cache(10_000)(lambda value: value))


class Result(Frozen):
    """One episode: a line of `results.jsonl`."""

    task: str
    seed: int | None
    verdict: Annotated[Verdict, _SHARED]
    outcome: Outcome | None = None
    steps: int = 0
    tokens: int = 0  # 0 if the model does not count
    seconds: float = 0
    cost: float | None = None
    run: str | None = None  # its folder, relative to the evaluation's
    instruction: str = ""  # its beginning
    served_by: str = ""
    machine: str = ""  # if one was leased
    groups: dict[str, str] = {}  # noqa: RUF012 - pydantic copies it
    behaviour: Annotated[Behaviour, _SHARED] = Behaviour()
    retries: int = 0  # earlier tries that the environment spoiled

    @property
    def is_judged(self) -> bool:
        return self.verdict.status in ("passed", "failed")

    @property
    def is_final(self) -> bool:
        """If not, the environment spoiled it or could not offer it, and a resumed evaluation plays it again."""
        return self.is_judged or self.verdict.unchecked


class Rate(Frozen):
    tasks: int
    episodes: int
    passed: int
    failed: int
    env_error: int
    success_rate: float  # of all episodes
    interval: Interval  # with the tasks as the sample
    mean_score: float


class Score(Rate):
    path: Path
    unavailable: int = 0  # not among the episodes, and in no rate
    unchecked: int = 0  # the environment errors in which only the verifier broke
    retries: int = 0
    passed_on_retry: int = 0  # the most that the score can owe to second chances
    interval_on_these_tasks: Interval  # with the episodes as the sample
    success_rate_without_env_errors: float | None
    interval_without_env_errors: Interval | None
    pass_at_k: dict[int, float]
    mean_steps: float | None  # this and the next two: of episodes that passed or failed
    mean_tokens: float | None
    mean_seconds: float | None
    cost: float | None
    outcomes: dict[str, int]
    behaviour: dict[str, Share]
    breakdowns: dict[str, dict[str, Rate]]
    published: Published | None = None


def score(path: Path, planned: Collection[Result], published: Published | None = None) -> Score | None:
    """None if no episode was played."""
    if not (results := [result for result in planned if result.verdict.status != "unavailable"]):
        return None
    whole, judged, tasks = rate(results), [result for result in results if result.is_judged], tallies(results)
    fewest = min(tally.episodes for tally in tasks.values())
    costs = [result.cost for result in results if result.cost is not None]
    return Score(
        **dict(whole),
        path=path,
        unavailable=len(planned) - len(results),
        unchecked=sum(result.verdict.unchecked for result in results),
        retries=sum(result.retries for result in results),
        passed_on_retry=sum(result.retries > 0 and result.verdict.status == "passed" for result in results),
        interval_on_these_tasks=wilson(whole.passed, whole.episodes),
        success_rate_without_env_errors=whole.passed / len(judged) if judged else None,
        interval_without_env_errors=over_tasks(tallies(judged).values()) if judged else None,
        pass_at_k={k: pass_at(k, tasks.values()) for k in KS if k <= fewest},
        mean_steps=_mean([result.steps for result in judged]),
        mean_tokens=_mean([result.tokens for result in judged]) or None,
        mean_seconds=_mean([result.seconds for result in judged]),
        cost=sum(costs) if costs else None,
        outcomes=dict(Counter(result.outcome or "not_started" for result in results).most_common()),
        behaviour=measures([(result.behaviour, result.verdict) for result in judged]),
        breakdowns={
            name: {value: rate(members) for value, members in values.items()}
            for name, values in grouped(results).items()
        },
        published=published,
    )


def rate(results: Collection[Result]) -> Rate:
    counts, tasks = Counter(result.verdict.status for result in results), tallies(results)
    return Rate(
        tasks=len(tasks),
        episodes=len(results),
        passed=counts["passed"],
        failed=counts["failed"],
        env_error=counts["env_error"],
        success_rate=counts["passed"] / len(results),
        interval=over_tasks(tasks.values()),
        mean_score=fmean(result.verdict.score for result in results),
    )


def tallies(results: Iterable[Result]) -> dict[str, Tally]:
    return {
        task: Tally(sum(result.verdict.status == "passed" for result in members), len(members))
        for task, members in by_task(results).items()
    }


def by_task(results: Iterable[Result]) -> dict[str, list[Result]]:
    found = defaultdict(list)
    for result in results:
        found[result.task].append(result)
    return dict(found)


def grouped(results: Iterable[Result]) -> dict[str, dict[str, list[Result]]]:
    """By the name of each of the suite's groupings, and then by its value."""
    found: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        for name, value in result.groups.items():
            found[name][value].append(result)
    return {name: dict(sorted(values.items())) for name, values in found.items()}


def _mean(values: Collection[float]) -> float | None:
    return fmean(values) if values else None
