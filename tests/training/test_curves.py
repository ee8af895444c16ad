import json

import pytest

from handeye.training.curves import write_summary


@pytest.mark.parametrize("kind", ["sft", "action-rl", "online"])
def test_the_summary_says_that_a_loss_of_rl_need_not_fall(kind, tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"training": kind, "model": "starter"}))
    (tmp_path / "metrics.jsonl").write_text(json.dumps({"step": 1, "loss": 0.9, "gradient": 1}) + "\n")
    assert ("need not fall" in write_summary(tmp_path).read_text()) == (kind != "sft")
