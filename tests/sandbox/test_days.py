import pytest

from handeye.sandbox import catalog
from handeye.sandbox.tasks.problem import Problem
from handeye.sandbox.tasks.templates import TEMPLATES
from handeye.sandbox.world import Variant


@pytest.mark.parametrize("name", ["office_day", "new_routine", "spring_clean"])
@pytest.mark.parametrize("split", ["train", "test"])
def test_a_long_day_never_runs_out_of_records_or_words(name, split):
    catalog.load()
    for seed in range(8):
        subtask = Problem.pose(TEMPLATES[f"days.{name}"], Variant.of(seed, split)).subtask
        errands = [line.partition(". ")[2] for line in subtask.wording.splitlines()[1:]]
        assert len(set(errands)) == len(errands) > 20
