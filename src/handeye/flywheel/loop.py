"""Round after round: evaluate, diagnose, make data, train, evaluate again, and keep the better model."""

import asyncio
import logging
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from handeye.assembly.settings import Settings, user_path
from handeye.assembly.suites import kind_and_detail
from handeye.core.errors import SetupError
from handeye.core.files import write_whole
from handeye.data.exercises import KIND, is_sandbox
from handeye.data.sets import DataSet
from handeye.data.stage import run_stage
from handeye.evaluation.folder import claim
from handeye.flywheel import mending, remedies
from handeye.flywheel.decision import Decision, decide
from handeye.flywheel.diagnosis import diagnose
from handeye.flywheel.findings import Diagnosis, ranked
from handeye.flywheel.recipe import Flywheel
from handeye.flywheel.report import write_report
from handeye.flywheel.rounds import STATUSES, Made, Outcome, Round
from handeye.flywheel.trials import Trial, trial
from handeye.runs.report import REPORT_FILE
from handeye.training.job import Watcher, is_one_of_many
from handeye.training.online import grounds_of
from handeye.training.recipes import Online

FINDINGS_FILE = "findings.json"
ROUND_FILE = "round.json"

log = logging.getLogger(__name__)

Suites = dict[str, Sequence[str]]  # with their tasks


def run_flywheel(recipe: Flywheel, out: str | Path, watcher: Watcher | None = None) -> Outcome:
    """The same `out` goes on where it stopped, also with more rounds."""
    wheel = _Wheel(recipe, user_path(out).resolve(), watcher)
    settings = recipe.model_dump(mode="json", exclude=set(recipe.free))
    for table in (settings["agent"], settings["teacher"] or {}):
        for name in [name for name in table if name.endswith("base_url") or name == "relay_dir"]:
            del table[name]
    with claim(wheel.path, {"kind": recipe.kind, **settings}, "a flywheel"):
        for number in range(1, recipe.rounds + 1):
            wheel.rounds.append(last := wheel.round(number))
            if not last.decision or number == recipe.rounds:
                break
            log.info("Round %d: %s", number, STATUSES[last.status])
    return Outcome(path=wheel.path, model=wheel.best[1], rounds=tuple(wheel.rounds))


class _Wheel:
    def __init__(self, recipe: Flywheel, path: Path, watcher: Watcher | None) -> None:
        self.path, self._recipe, self._watcher = path, recipe, watcher
        self.rounds: list[Round] = []
        self._settings = settings = Settings.resolve(recipe.agent)
        if settings.base_url or is_one_of_many():
            raise SetupError("The flywheel runs and trains its models in one process here: no base_url, no torchrun.")
        mending.check_training(recipe)
        self._suites = self._with_tasks(recipe.suite, recipe.tasks)
        self._validated = self._with_tasks(recipe.validate_on, ()) or self._suites
        self._guarded = self._with_tasks(recipe.guard, ())
        self._given = remedies.weighed(recipe.data or {})
        if recipe.held_out:
            DataSet(recipe.held_out)
        for name in self._suites:
            if not (settings.judge or is_sandbox(name) or kind_and_detail(name)[0] == KIND):
                raise SetupError(f"Failures on {name} are diagnosed by a model. Name one with --judge.")

    @property
    def best(self) -> tuple[int, str]:
        """The round that made the model, and the model."""
        kept = [(each.number, each.candidate) for each in self.rounds if each.kept and each.candidate]
        return kept[-1] if kept else (0, self._recipe.model)

    def round(self, number: int) -> Round:
        recipe, folder = self._recipe, self._folder(number)
        if (file := folder / ROUND_FILE).exists():
            try:
                return Round.model_validate_json(file.read_bytes())
            except ValidationError:
                raise SetupError(f"{file} is damaged, or from a newer handeye.") from None
        diagnosis = Diagnosis.read(folder / FINDINGS_FILE)
        is_new = not diagnosis.complete
        if is_new:
            log.info("Round %d: evaluating and diagnosing.", number)
            trials = self._try(self.best[1], self._suites, recipe.episodes, number, folder / "diagnosis")
            diagnosis = asyncio.run(diagnose(trials, self._settings, folder / FINDINGS_FILE, recipe.parallel))
        causes = tuple(ranked(diagnosis.findings))
        done = Round(number=number, status="review", model=self.best[1], causes=causes, report=folder / REPORT_FILE)
        if not (is_new and recipe.review):
            done = self._improved(done) if causes else done.model_copy(update={"status": "nothing_to_mend"})
        write_report(done, diagnosis, recipe)
        if done.decision:
            write_whole(file, done.model_dump_json(indent=1))
        return done

    def _improved(self, begun: Round) -> Round:
        recipe, number, folder = self._recipe, begun.number, self._folder(begun.number)
        failures = [finding for cause in begun.causes[: recipe.causes] for finding in cause.findings]
        log.info("Round %d: making data for %s.", number, "; ".join(map(str, begun.causes[: recipe.causes])))
        aims = {suite: [each.task for each in failures if each.suite == suite] for suite in self._suites}
        data = self._make({suite: tasks for suite, tasks in aims.items() if tasks}, number)
        if not (new := [each.path for each in data if each.trajectories]):
            return begun.model_copy(update={"status": "no_data", "data": data})
        # Without the model's own data, what it must not forget is rehearsed on all the tasks.
        earlier = [
            *(() if self._given else self._make(self._suites, 0)),
            *(it for each in self.rounds for it in each.data),
        ]
        weights = self._given | {each.path: each.trajectories for each in earlier if each.trajectories}
        log.info("Round %d: training.", number)
        mix = remedies.mixed(new, weights, recipe.new_share)
        candidate = mending.mend(recipe, begun.model, failures, mix, folder, self._watcher)
        log.info("Round %d: validating.", number)
        decision = self._decide(number, candidate)
        status = "kept" if decision.keeps else "rejected"
        return begun.model_copy(update={"status": status, "data": data, "candidate": candidate, "decision": decision})

    def _make(self, aims: Suites, number: int) -> tuple[Made, ...]:
        recipe, made = self._recipe, []
        for place, (suite, tasks) in enumerate(aims.items(), 1):
            count = max(round(recipe.trajectories * len(tasks) / sum(map(len, aims.values()))), 1)
            folder = self._folder(number)
            stage = remedies.stage_for(recipe, suite, tasks, count, recipe.data_seed(number), folder / "teacher")
            parallel = max(recipe.workers, 1) if stage.computes and recipe.workers is not None else recipe.parallel
            summary = asyncio.run(run_stage(stage, folder / f"data-{place}", parallel=parallel))
            kept = summary.kinds.get("demonstration", 0)
            made.append(Made(path=summary.path, trajectories=kept, dropped=summary.reasons))
        return tuple(made)

    def _decide(self, number: int, candidate: str) -> Decision:
        recipe, models = self._recipe, (self.best, (number, candidate))

        def both(suites: Suites, name: str) -> list[tuple[Trial, Trial]]:
            old, new = (self._try(model, suites, recipe.validation, 0, self._folder(n) / name) for n, model in models)
            return list(zip(old, new, strict=True))

        losses = [mending.retention_loss(recipe, model) for _, model in models if recipe.held_out]
        validated, guarded = both(self._validated, "validation"), both(self._guarded, "guard")
        return decide(recipe, validated, guarded, (losses[0], losses[1]) if losses else None)

    def _try(self, model: str, suites: Suites, episodes: int, number: int, path: Path) -> list[Trial]:
        seed = self._recipe.first_world(number)
        return [
            asyncio.run(
                trial(self._recipe, model, suite, tasks, episodes, seed, path.with_name(f"{path.name}-{place}"))
            )
            for place, (suite, tasks) in enumerate(suites.items(), 1)
        ]

    def _with_tasks(self, names: Sequence[str], patterns: Sequence[str]) -> Suites:
        """The training splits, as online RL takes them."""
        if not names:
            return {}
        online = Online.read(model=self._recipe.model, suite=names, tasks=patterns, agent=self._recipe.agent)
        return {ground.name: ground.tasks for ground in grounds_of(online)}

    def _folder(self, number: int) -> Path:
        return self.path / f"round-{number}"
