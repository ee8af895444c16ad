"""Training with real weights: LoRA on SmolVLM-256M lowers a held-out loss, and both kinds of RL go round once."""

import argparse
import asyncio
from pathlib import Path

from figures import print_table
from handeye.data.provoking import Provoked
from handeye.data.references import References
from handeye.data.stage import run_stage
from handeye.training.action_rl import train_action_rl
from handeye.training.curves import read_curves
from handeye.training.online import train_online
from handeye.training.recipes import ActionRl, Online, Sft
from handeye.training.sft import train_sft

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
TASK = "contacts.favourite"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--trajectories", type=int, default=8)
    arguments = parser.parse_args()
    out = arguments.out
    for split, count in (("train", arguments.trajectories), ("test", 2)):
        stage = References(suite=f"starter:phone,{split}", tasks=TASK, mistakes=0, max_pixels=128 * 128)
        asyncio.run(run_stage(stage, out / split, count=count))
    shared = {"dialect": "handeye-compact", "lora": 8, "pass_tokens": 1024}
    data = {"data": out / "train", "held_out": out / "test"}
    tuned = train_sft(Sft.read(model=MODEL, batch=2, learning_rate=1e-3, **data, **shared), out / "sft")
    sizes = {"updates": 1, "groups": 1, "group_size": 4, "reply_tokens": 64, "agent": {"max_steps": 6}}
    # A repeat penalty tells failures apart, so that there is something to update on even if none passes.
    rewards = {"partial_credit": True, "repeat_penalty": 0.1}
    recipe = Online.read(model=str(tuned), suite="starter:phone", tasks=TASK, **sizes, **rewards, **shared)
    sft, online = read_curves(out / "sft"), read_curves(train_online(recipe, out / "online").parent)
    # Whole episodes may all fail alike. Single steps differ, so this update has a gradient.
    errors = Provoked(suite="starter:phone", tasks=TASK, kinds=["confusable"], max_pixels=128 * 128)
    asyncio.run(run_stage(errors, out / "errors", count=2))
    steps = ActionRl.read(model=str(tuned), data=out / "errors", updates=1, groups=2, group_size=6, **shared)
    action = read_curves(train_action_rl(steps, out / "action-rl").parent)
    numbers = [(name, sft[name][-1][1]) for name in ("held_out_loss_before", "held_out_loss")]
    for kind, curves in (("online", online), ("action", action)):
        numbers += [(f"{kind} {name}", points[-1][1]) for name, points in curves.items()]
    print_table(MODEL, ["Number", "Value"], [(name, f"{value:.3g}") for name, value in numbers])


if __name__ == "__main__":
    main()
