"""Two evaluations, paired by task, so that how hard each task is drops out."""

from collections.abc import Collection, Iterator
from pathlib import Path
from statistics import fmean

from handeye.assembly.suites import kind_and_detail
from handeye.core.base import Frozen
from handeye.core.errors import SetupError
from handeye.evaluation.folder import differing
from handeye.evaluation.scores import Result, by_task, grouped
from handeye.evaluation.statistics import Interval, of_difference, sign_test
from handeye.evaluation.stored import Evaluation


class Pair(Frozen):
    """One task. The runs are those of a seed on which the two disagree, if there is one."""

    task: str
    first: float
    second: float
    episodes: tuple[int, int]
    runs: tuple[str | None, str | None]


class Change(Frozen):
    """Rates are means over the tasks."""

    tasks: int
    first: float
    second: float
    difference: float  # the second less the first
    interval: Interval
    better: int  # tasks on which the second did better
    worse: int
    p_value: float

    @property
    def is_clear(self) -> bool:
        return self.p_value < 0.05 and not self.interval[0] <= 0 <= self.interval[1]


class Comparison(Change):
    paths: tuple[Path, Path]
    left_out: tuple[int, int]  # each side's episodes that are in no pair
    settings: dict[str, tuple[str, str]]  # those that differ
    breakdowns: dict[str, dict[str, Change]]
    pairs: list[Pair]


def compare(first: Evaluation, second: Evaluation) -> Comparison:
    """Only episodes that passed or failed count. Where both sides have the same seeds of a task, only those do."""
    suites = [each.manifest.suite for each in (first, second)]
    if kind_and_detail(suites[0])[0] != kind_and_detail(suites[1])[0]:
        raise SetupError(f"These are evaluations of different suites: {' and '.join(suites)}.")
    ones, others = (by_task(result for result in each.results if result.is_judged) for each in (first, second))
    if not (pairs := [_pair(task, ones[task], others[task]) for task in sorted(ones.keys() & others.keys())]):
        raise SetupError(f"{first.path} and {second.path} have no task that passed or failed in both.")
    groups: dict[str, dict[str, list[Pair]]] = {}
    for pair in pairs:
        for name, value, part in _parts(pair, ones[pair.task], others[pair.task]):
            groups.setdefault(name, {}).setdefault(value, []).append(part)
    manifests = (each.manifest.model_dump(mode="json", exclude={"published"}) for each in (first, second))
    paired = [sum(pair.episodes[side] for pair in pairs) for side in (0, 1)]
    return Comparison(
        **dict(_change(pairs)),
        paths=(first.path, second.path),
        left_out=(len(first.results) - paired[0], len(second.results) - paired[1]),
        settings={name: (one, other) for name, one, other in differing(*manifests)},
        breakdowns={
            name: {value: _change(values[value]) for value in sorted(values)} for name, values in groups.items()
        },
        pairs=pairs,
    )


def _pair(task: str, first: list[Result], second: list[Result]) -> Pair:
    ones, others = ({result.seed: result for result in side} for side in (first, second))
    shown = first[0], second[0]
    if seeds := [seed for seed in ones if seed in others]:
        first, second = [ones[seed] for seed in seeds], [others[seed] for seed in seeds]
        shown = max(zip(first, second, strict=True), key=lambda both: both[0].verdict.status != both[1].verdict.status)
    rates = [fmean(result.verdict.status == "passed" for result in side) for side in (first, second)]
    return Pair(
        task=task,
        first=rates[0],
        second=rates[1],
        episodes=(len(first), len(second)),
        runs=(shown[0].run, shown[1].run),
    )


def _parts(pair: Pair, first: list[Result], second: list[Result]) -> Iterator[tuple[str, str, Pair]]:
    """A task in each of its groups. Its seeds may fall into several, as when they are played on different devices."""
    others = grouped(second)
    for name, values in grouped(first).items():
        for value, ones in values.items():
            if partners := others.get(name, {}).get(value):
                is_whole = (len(ones), len(partners)) == (len(first), len(second))
                yield name, value, pair if is_whole else _pair(pair.task, ones, partners)


def _change(pairs: Collection[Pair]) -> Change:
    differences = [pair.second - pair.first for pair in pairs]
    better, worse = sum(each > 0 for each in differences), sum(each < 0 for each in differences)
    return Change(
        tasks=len(pairs),
        first=fmean(pair.first for pair in pairs),
        second=fmean(pair.second for pair in pairs),
        difference=fmean(differences),
        interval=of_difference(differences),
        better=better,
        worse=worse,
        p_value=sign_test(better, worse),
    )
