import random
from statistics import fmean, pstdev

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from handeye.core.actions import Click, Finish, Scroll, Type
from handeye.core.situation import Situation
from handeye.core.trajectory import Decision, Task
from handeye.training.action_rewards import action_reward
from handeye.training.curriculum import PROBE_SIZE, Curriculum
from handeye.training.exporting import LORA_SCALE, folded
from handeye.training.groups import advantages, mixed_draw, repeated_share
from handeye.training.merging import combined, shares_of
from handeye.training.objectives import Tokens, clipped_gain, divergence, policy_gradient, rate_share
from handeye.training.packing import Packed, Turn, pack, passes, shared_rows
from handeye.training.recipes import ActionWeights
from handeye.training.rounding import rounded
from schooling import OFFER, screen, step

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@seeded
@given(st.lists(st.integers(-20, 20), min_size=1, max_size=16))
def test_t4_advantages_are_standardised_and_a_flat_group_has_none(rewards):
    gains = advantages([reward / 10 for reward in rewards])
    if len(set(rewards)) == 1:
        assert gains == []
    else:
        assert (fmean(gains), pstdev(gains)) == pytest.approx((0, 1), abs=1e-4)
        assert gains.index(max(gains)) == rewards.index(max(rewards))


@pytest.mark.parametrize(("p", "n", "usable", "share"), [(0.1, 4, 0.5695, 0.2746), (0.02, 8, 0.2762, 0.1299)])
def test_the_buffer_keeps_as_many_groups_as_the_formula_says(p, n, usable, share):
    rng, kept = random.Random(0), []
    for _ in range(8000):
        pool = [rng.random() < p for _ in range(2 * n)]
        group = mixed_draw(pool, n, rng)
        assert len(set(group)) == n
        assert len({pool[member] for member in group}) == len(set(pool))
        kept += [fmean(pool[member] for member in group)] * any(pool)
    assert (len(kept) / 8000, fmean(kept)) == pytest.approx((usable, share), rel=0.04)


@pytest.mark.parametrize(("steps", "share"), [("", 0), ("abcd", 0), ("aa", 0.5), ("xabab", 0.4), ("abcdeabcde", 0.5)])
def test_repeats_are_steps_that_go_round_again(steps, share):
    assert repeated_share(steps) == share


def test_the_curriculum_watches_hard_and_mastered_tasks_until_they_change():
    curriculum = Curriculum()
    for task, outcomes in {"hard": [False] * 8, "easy": [True] * 8, "mixed": [True, False]}.items():
        curriculum.record(task, outcomes)
    allotted = curriculum.allot(["hard", "easy", "mixed", "new"], 8, 8, random.Random(0))
    assert set(allotted) == {("hard", PROBE_SIZE), ("easy", PROBE_SIZE), ("mixed", 8), ("new", 8)}
    assert sum(count for _, count in allotted) == 64
    curriculum.record("hard", [True, False])
    curriculum.record("easy", [False, False])
    assert curriculum.is_active("hard") and curriculum.is_active("easy")


def test_the_clip_is_wider_above_and_stops_only_gains():
    ratios = torch.tensor([0.5, 1.25, 2.0])
    assert clipped_gain(ratios, torch.ones(3), 0.2, 0.3).tolist() == pytest.approx([0.5, 1.25, 1.3])
    assert clipped_gain(ratios, -torch.ones(3), 0.2, 0.3).tolist() == pytest.approx([-0.8, -1.25, -2.0])


def test_the_divergence_estimate_is_unbiased():
    ours, theirs = torch.randn(2, 9, generator=torch.Generator().manual_seed(0)).log_softmax(-1)
    assert (ours.exp() @ divergence(ours, theirs)).item() == pytest.approx(
        float(ours.exp() @ (ours - theirs)), abs=1e-5
    )


@pytest.mark.parametrize(("advantage", "entropy", "change"), [(1, 0, 1), (-1, 0, -1), (0, 1, -1)])
def test_an_advantage_raises_a_token_and_the_entropy_bonus_lowers_the_likeliest(advantage, entropy, change):
    logits = torch.tensor([[2.0, 0, 0]], requires_grad=True)
    tokens = Tokens(logits, torch.tensor([0]), torch.tensor([advantage]), logits.detach().log_softmax(-1)[:, 0])
    policy_gradient(tokens, (0.2, 0.3), 0, entropy)["loss"].backward()
    assert -logits.grad[0, 0].sign() == change


def test_the_rate_rises_holds_and_falls():
    assert [rate_share(at, 0.1, 0.5) for at in (0.05, 0.3, 0.75)] == [0.5, 1, 0.5]


@seeded
@given(st.lists(st.tuples(st.booleans(), st.integers(1, 3), st.integers(1, 3)), min_size=1, max_size=12))
def test_t3_each_reply_is_trained_once_after_exactly_its_own_prompt(shape):
    turns, so_far, fresh = [], (), iter(range(1000))
    for goes_on, asked, answered in shape:
        prompt = so_far * goes_on + tuple(next(fresh) for _ in range(asked))
        turns.append(Turn(prompt, (), tuple(next(fresh) for _ in range(answered))))
        so_far = prompt + turns[-1].reply
    sequences = pack(turns)
    assert [tuple(each.ids[: place + 1]) for each in sequences for place in each.trained] == [
        turn.prompt + turn.reply[: count + 1] for turn in turns for count in range(len(turn.reply))
    ]
    assert len(sequences) == 1 + sum(not goes_on for goes_on, _, _ in shape[1:])


def test_t2_equal_ids_over_other_pictures_are_not_joined():
    first = Turn((1,), (screen(0).frame,), (2,))
    assert len(pack([first, Turn((1, 2, 3), (screen(0).frame,), (4,))])) == 1
    assert len(pack([first, Turn((1, 2, 3), (screen(1).frame,), (4,))])) == 2


def test_t3_an_empty_mask_is_refused():
    with pytest.raises(ValueError, match="reply"):
        pack([Turn((1,), (), ())])


@seeded
@given(st.lists(st.integers(1, 50), min_size=1, max_size=30))
def test_passes_hold_every_sequence_within_their_limit(lengths):
    batches = passes([Packed(ids=(number,) * length) for number, length in enumerate(lengths)], 40)
    assert sorted(len(each.ids) for batch in batches for each in batch) == sorted(lengths)
    assert all(len(batch) == 1 or len(batch) * max(len(each.ids) for each in batch) <= 40 for batch in batches)
    assert all(2 * len(each.ids) >= len(batch[0].ids) for batch in batches for each in batch)


def test_copies_share_a_pass_until_their_trained_tokens_fill_it():
    copies = [Packed(ids=(number % 2,) * 30, trained=list(range(20, 30))) for number in range(12)]
    assert [len(batch) for batch in passes(copies, 40)] == [4, 2, 4, 2]


def test_copies_share_a_row_unless_their_images_differ():
    one, other = ((screen(shade).frame,) for shade in (1, 2))
    batch = [each for frames in (one, other, one) for each in pack([Turn((1, 2), frames, (3,))])]
    assert shared_rows(batch) == (batch[:2], [0, 1, 0])


def test_a_small_lora_outlasts_being_folded_into_bfloat16():
    torch.manual_seed(0)
    base, up, down = (0.03 * torch.randn(512, 512)).bfloat16(), 1e-4 * torch.randn(512, 16), 0.01 * torch.randn(16, 512)
    state = {"a.base_layer.weight": base, "a.lora_B.default.weight": up, "a.lora_A.default.weight": down}
    learnt, kept = LORA_SCALE * up @ down, folded(state)["a.weight"].float() - base
    assert (kept * learnt).sum() / learnt.square().sum() == pytest.approx(1, abs=0.05)
    assert torch.equal(folded(state)["a.weight"], folded(state)["a.weight"])
    assert torch.equal(folded(state | {"a.lora_B.default.weight": 0 * up})["a.weight"], base)


def test_an_average_in_bfloat16_keeps_its_share_of_one_experts_least_change():
    base = torch.ones(10_000, dtype=torch.bfloat16)
    merged = combined([base + 2**-7, base, base, base], [0.25] * 4)
    assert (merged.float().mean() - 1) * 2**7 == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("share", [0.25, 0.5])
def test_a_merge_keeps_its_share_of_an_expert_that_was_itself_rounded(share):
    torch.manual_seed(0)
    base = (0.03 * torch.randn(512, 512)).bfloat16()
    expert = rounded(base + 1e-5 * torch.randn(512, 512), torch.bfloat16)
    learnt, kept = (each.float() - base for each in (expert, combined([expert, base], [share, 1 - share])))
    assert (kept * learnt).sum() / learnt.square().sum() == pytest.approx(share, abs=0.03)


def test_averages_and_task_vectors():
    one, two, base = (torch.tensor([value]) for value in (2.0, 6.0, 1.0))
    assert combined([one, two], shares_of([3, 1], over_base=False)) == 3
    assert combined([one, two, base], shares_of([1, 0.5], over_base=True)) == 1 + 1 + 2.5


@pytest.mark.parametrize(
    ("action", "expected", "reward"),
    [
        (Click(element=0), Click(element=0), 1),
        (Click(point=(500, 40)), Click(element=0), 1),
        (Click(element=1), Click(element=0), 0.3),
        (Click(element=2), Click(element=0), 0.3 - 0.5),  # Delete
        (Click(element=2), Click(element=2), 1),
        (Click(element=3), Click(element=0), 0.3 - 0.3),  # as in the step before
        (Finish(status="success"), Click(element=0), 0),
        (Finish(status="success"), Finish(status="failure"), 0.3),
        (Type(element=1, text="Oslo"), Type(element=0, text="Oslo"), 0.3),
        (Type(element=0, text="Osaka"), Type(element=0, text="Osaki"), 0.3 + 0.7 * 0.5 * 0.8),
        (Scroll(direction="up"), Scroll(direction="down"), 0.3),
        (None, Click(element=0), -1),
    ],
)
def test_the_action_reward(action, expected, reward):
    situation = Situation(Task(instruction="Open"), OFFER, (step(screen(), Click(element=3)),), screen(), 9)
    decision = action and Decision(actions=(action,))
    assert action_reward(decision, Decision(actions=(expected,)), situation, ActionWeights()) == pytest.approx(reward)


def test_a_near_miss_earns_less_with_distance_and_reasoning_has_bounds():
    situation, weights = Situation(Task(instruction="Open"), OFFER, (), screen(), 9), ActionWeights()

    def reward(y, reasoning="", weights=weights):
        decision = Decision(actions=(Click(point=(500, y)),), reasoning=reasoning)
        return action_reward(decision, Decision(actions=(Click(element=0),)), situation, weights)

    assert 1 == reward(70) > reward(90) > reward(120) > reward(150) == 0.3
    bounded = ActionWeights(reasoning_tokens=(3, 20))
    assert [reward(40, "word " * count, bounded) for count in (0, 5, 50)] == [0.8, 1, 0.8]
