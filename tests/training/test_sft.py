import json
import random
import shutil
import subprocess
import sys
import threading
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from typer.testing import CliRunner

from handeye import SetupError
from handeye.assembly.settings import Settings
from handeye.cli import app
from handeye.core.actions import Type
from handeye.core.messages import ContextBudget, Message
from handeye.data.exchanges import exchanges
from handeye.data.samples import Chat
from handeye.dialects.handeye.compact import Compact
from handeye.models.engine import Engine
from handeye.models.weights import load_prompter
from handeye.training.lessons import Lessons
from handeye.training.merging import merge
from handeye.training.mixing import drawn, for_expert, sources_of
from handeye.training.objectives import imitation, policy_gradient
from handeye.training.packing import Packed, pack
from handeye.training.recipes import Sft
from handeye.training.reinforcing import turns_of
from handeye.training.sft import train_sft
from handeye.training.swapping import Pieces, swapped
from handeye.training.trainer import Trainer
from schooling import QUICK, curve, demonstration, screen, step, stored


@pytest.fixture
def recipe(blank, walks):
    return lambda **more: Sft.read(**QUICK | {"model": blank, "data": walks, "batch": 6} | more)


def weights(folder):
    return load_file(Path(folder) / "model.safetensors")


def trained_replies(sequences, prompter):
    text = "".join(prompter.tokenizer.decode([each.ids[place] for place in each.trained]) for each in sequences)
    return text.split("<|im_end|>")[:-1]


@pytest.mark.parametrize(("length", "windows"), [(1, [1]), (5, [5]), (6, [5, 1]), (13, [5, 4, 4])])
def test_t3_windows_of_five_with_a_stride_of_four_train_each_step_once(recipe, blank, length, windows):
    recipe, prompter, sample = recipe(dialect="handeye"), load_prompter(blank), demonstration("long", length)
    sequences = Lessons(recipe, prompter).of([sample])
    assert [each.turns for each in sequences] == windows
    assert [len(each.frames) for each in sequences] == [windows[0], *(turns + 1 for turns in windows[1:])]
    said = exchanges(sample, recipe.open_dialect(), recipe.budget)
    assert trained_replies(sequences, prompter) == [each.reply for each in said]


def test_a_masked_step_stays_in_the_context(recipe, blank):
    prompter = load_prompter(blank)
    (sequence,) = Lessons(recipe(dialect="handeye"), prompter).of([demonstration("slip", 3, masked=(1,))])
    assert ['"element": 1}' in reply for reply in trained_replies([sequence], prompter)] == [False, False]
    assert '"element": 1}' in prompter.tokenizer.decode(list(sequence.ids))


def test_t1_a_short_context_drops_whole_turns_and_a_cut_picture_is_refused(recipe, blank):
    prompter = load_prompter(blank)
    sequences = Lessons(recipe(dialect="handeye", max_images=2), prompter).of([demonstration("long", 6)])
    assert all(len(each.frames) <= 2 and prompter.fits(each.ids, each.frames) for each in sequences)
    assert sum(each.turns for each in sequences) == 6
    inside = sequences[0].ids.index(prompter.tokenizer.convert_tokens_to_ids("<|image_pad|>")) + 1
    with pytest.raises(SetupError, match="image tokens"):
        prompter.tensors([Packed(sequences[0].ids[:inside], sequences[0].frames[:1])], "right")


def test_a_mix_keeps_its_shares_and_repeats_nothing_early(walks, tmp_path):
    chats = [Chat(id=f"chat {n}", messages=(Message(role="user", parts=("?",)),), reply="!") for n in range(3)]
    sources = sources_of({walks: 3, stored(tmp_path, chats): 1})
    whole = Counter(sample.id for sample in drawn(sources, "0", 0, 16))
    assert sum(count for name, count in whole.items() if "chat" in name) == 4
    assert all(whole[f"walk {n}"] == 1 for n in range(12))
    assert Counter(each.id for ends in ((0, 5), (5, 16)) for each in drawn(sources, "0", *ends)) == whole
    assert Counter(each.domain for each in drawn(for_expert(sources, "phone", 0.2), "0", 0, 100))["phone"] == 80


def test_a_swapped_word_is_the_same_in_the_task_and_in_the_reply():
    typing = step(screen(), Type(element=0, text="Open Lisbon 2048 text"))
    sample = demonstration("Lisbon 2048").model_copy(update={"steps": (typing,)})
    (said,) = swapped(sample, exchanges(sample, Compact(), ContextBudget()), 1000, random.Random(0))
    kept, city, number, argument = json.loads(said.reply.split(">")[1].split("<")[0])["arguments"]["text"].split()
    assert (kept, argument) == ("Open", "text")
    assert city != "Lisbon" and number != "2048"
    assert f"Go through {city} {number}." in said.request.messages[0].text


def test_words_of_tokens_begin_with_each_word_of_the_vocabulary():
    pieces, rng = Pieces([" Camp", " tax", "ing", "<|im_end|>", " 12", "Add"]), random.Random(0)
    assert {pieces.word(rng) for _ in range(200)} == {start + "ing" * n for start in ("camp", "tax") for n in range(3)}


def test_a_typed_number_is_swapped_and_an_equal_element_number_is_not():
    sample = demonstration("0").model_copy(update={"steps": (step(screen(), Type(element=0, text="0")),)})
    (plain,) = exchanges(sample, Compact(), ContextBudget())
    (said,) = swapped(sample, [plain], 1000, random.Random(0))
    arguments = json.loads(said.reply.split(">")[1].split("<")[0])["arguments"]
    assert arguments["element"] == 0 and arguments["text"] != "0"
    assert said.request.messages[0].text.count('" 0') == plain.request.messages[0].text.count('" 0') == 1


@pytest.mark.parametrize("more", [{"optimiser": "muon"}, {"lora": 2}])
def test_a_stopped_run_resumes_to_the_same_weights(recipe, walks, tmp_path, more):
    recipe = recipe(save_seconds=0, batch=12, epochs=1.5, swap_words=1, held_out=walks, **more)
    whole = train_sft(recipe, tmp_path / "whole")
    assert curve(whole.parent, "held_out_loss")[-1] < curve(whole.parent, "held_out_loss_before")[0]

    def stop(done, _):
        if done > 0.4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_sft(recipe, tmp_path / "cut", stop)
    assert "Not finished" in (tmp_path / "cut" / "summary.html").read_text()
    (tmp_path / "cut" / "checkpoint-99").mkdir()  # as a kill in the middle of saving leaves it
    with pytest.raises(SetupError, match="seed was 0, now 1"):
        train_sft(recipe.model_copy(update={"seed": 1}), tmp_path / "cut")
    updates = []
    resumed = train_sft(recipe, tmp_path / "cut", lambda done, _: updates.append(done))
    assert min(updates) > 0.4
    torch.testing.assert_close(weights(resumed), weights(whole), rtol=0, atol=0)
    assert curve(resumed.parent, "loss") == curve(whole.parent, "loss")
    page = (resumed.parent / "summary.html").read_text()
    assert "<polyline" in page and "Finished" in page and "update 0" in page and "loss before" not in page
    assert list(resumed.parent.glob("tensorboard/events*")) and not list(resumed.parent.glob("checkpoint-*"))


def test_an_export_has_its_lora_folded_in_and_records_its_dialect(recipe, tmp_path):
    trainer = Trainer(recipe := recipe(lora=4, max_images=2, max_pixels=8192, learning_rate=0.05))
    sequences = Lessons(recipe, trainer.prompter).of([demonstration("walk")])
    before = trainer.update(sequences, imitation, 0.5)["loss"]
    trainer.export(tmp_path / "model")
    after = trainer.measure(sequences, imitation)["loss"]
    plain = Trainer(recipe.model_copy(update={"model": str(tmp_path / "model"), "lora": 0}))
    assert before > after == pytest.approx(plain.measure(sequences, imitation)["loss"], abs=1e-4)
    assert weights(tmp_path / "model").keys() == weights(recipe.model).keys()
    settings = Settings.resolve({"model": str(tmp_path / "model")})
    assert (settings.dialect, settings.max_images, settings.max_pixels) == ("handeye-compact", 2, 8192)
    assert Settings.resolve({"model": str(tmp_path / "model"), "dialect": "mai-ui"}).dialect == "mai-ui"


def test_experts_are_merged_and_models_of_other_shapes_are_not(recipe, blank, tmp_path):
    merged = weights(train_sft(recipe(experts=["phone", "desktop"]), tmp_path / "run"))
    phone, desktop = (tmp_path / "run" / "experts" / domain / "model" for domain in ("phone", "desktop"))
    one, two, base = weights(phone), weights(desktop), weights(blank)
    torch.testing.assert_close(merged, {name: (one[name] + two[name]) / 2 for name in one})
    assert not all(torch.equal(one[name], two[name]) for name in one)
    summed = weights(merge([phone, desktop], tmp_path / "sum", base=blank))
    torch.testing.assert_close(summed, {name: one[name] + two[name] - base[name] for name in one})
    save_file({name: value[:1].clone() for name, value in one.items()}, tmp_path / "sum" / "model.safetensors")
    with pytest.raises(SetupError, match="differ in shape"):
        merge([phone, tmp_path / "sum"], tmp_path / "odd")
    with pytest.raises(SetupError, match="no such folder"):
        merge([phone, "models/mistyped/model"], tmp_path / "odd")
    with pytest.raises(SetupError, match="holds other files"):
        merge([phone, desktop], phone)
    with pytest.raises(SetupError, match=r"domain 'watch'\. The data has: desktop, phone"):
        train_sft(recipe(experts=["watch"]), tmp_path / "none")


def test_two_processes_give_the_gradients_of_one(recipe, blank, walks, tmp_path):
    chat = Chat(id="no picture", messages=(Message(role="user", parts=("?",)),), reply="!")
    data = [str(walks), str(stored(tmp_path / "chat", [chat]))]
    settings = QUICK | {"model": blank, "data": data, "batch": 7, "pass_tokens": 100}
    (tmp_path / "recipe.toml").write_text("\n".join(f"{key} = {json.dumps(value)}" for key, value in settings.items()))
    alone = train_sft(Sft.read(tmp_path / "recipe.toml"), tmp_path / "one")
    offline = [
        "unshare",
        "--map-root-user",
        "--net",
        "sh",
        "-c",
        'PATH="$PATH:/sbin" ip link set lo up && exec "$@"',
        "sh",
    ]
    command = [*offline, sys.executable, Path(__file__).with_name("two_processes.py"), tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for name in ("gradient", "loss"):
        assert curve(tmp_path / "two", name) == pytest.approx(curve(tmp_path / "one", name), rel=1e-4)
    torch.testing.assert_close(weights(tmp_path / "two" / "model"), weights(alone), rtol=0, atol=1e-3)


def test_copies_that_share_a_row_give_the_gradient_of_separate_passes(recipe):
    def update(pass_tokens):
        trainer = Trainer(each := recipe(pass_tokens=pass_tokens))
        steps = Lessons(each, trainer.prompter).of([demonstration("walk", 3)])
        copies = [
            replace(step, advantage=advantage, logprobs=[-6.0 - advantage] * len(step.trained))
            for advantage in (1, -0.5, 0.25)
            for step in steps
        ]
        return trainer.update(copies, partial(policy_gradient, clip=(0.2, 0.3), kl=0, entropy=0.01), 0.5)

    assert update(8192) == pytest.approx(update(1), rel=1e-4)


@pytest.mark.parametrize("family", ["Qwen3VL", "Qwen3VLMoe", "Qwen3_5", "Qwen3_5Moe"])
def test_t5_the_sampler_and_the_trainer_agree_in_each_family(recipe, blank, tmp_path, family):
    shape = json.loads((Path(blank) / "config.json").read_text())
    text, vision = (
        {k: v for k, v in shape.pop(part).items() if k != "model_type"} for part in ("text_config", "vision_config")
    )
    text |= {"num_hidden_layers": 2, "num_experts": 3, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
    if "3_5" in family:
        text |= {"layer_types": ["linear_attention", "full_attention"], "shared_expert_intermediate_size": 16}
        text |= {f"linear_{name}": 2 for name in ("num_key_heads", "num_value_heads")}
        text |= {f"linear_{name}_head_dim": 8 for name in ("key", "value")}
        text["rope_parameters"]["partial_rotary_factor"] = 1.0
    marks = {name: value for name, value in shape.items() if name.endswith("token_id")}
    config = getattr(transformers, f"{family}Config")(text_config=text, vision_config=vision, **marks)
    shutil.copytree(blank, folder := tmp_path / "model")
    torch.manual_seed(0)
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    trainer = Trainer(recipe := recipe(model=str(folder), lora=2, recompute=True))
    trainer.update(Lessons(recipe, trainer.prompter).of([demonstration("walk")]), imitation, 0.5)
    engine = Engine(str(folder))
    engine.model.float().load_state_dict(trainer.weights())
    requests = [each.request for each in exchanges(demonstration("walk", 3), Compact(), ContextBudget())]
    sampling = [{"temperature": 1, "seed": seed, "max_tokens": 2 + seed} for seed in range(6)]
    requests = [
        request.model_copy(update={"sampling": request.sampling.model_copy(update=each)})
        for request, each in zip(requests * 2, sampling, strict=True)
    ]
    replies = dict(engine.generate([(request, threading.Event()) for request in requests]))
    sequences = pack(turns_of((request, replies[number]) for number, request in enumerate(requests)))
    gap = trainer.measure(sequences, lambda tokens: {"gap": (tokens.logprobs - tokens.sampled).abs().sum()})["gap"]
    assert gap < 1e-3


def test_a_dry_run_shows_the_settings_and_the_mask(blank, walks, tmp_path):
    arguments = ["train", "sft", "--model", blank, "--data", str(walks), "--out", str(tmp_path / "run"), "--dry-run"]
    shown = CliRunner().invoke(app, [*arguments, "--lora", "4", "--set", "dialect=handeye-compact"]).stdout
    assert "learning_rate = 0.0001" in shown and "<|image_pad|>×8" in shown
    assert '⟦Action: click button "Open"' in shown and not (tmp_path / "run").exists()
    wrong = CliRunner().invoke(app, [*arguments, "--set", "learning_rat=1"])
    assert wrong.exit_code == 2 and "learning_rat: unknown name" in wrong.stderr
