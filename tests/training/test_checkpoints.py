"""What published checkpoints have and a blank one lacks, and how recipes follow a checkpoint and a user."""

import json
import shutil
import threading
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from typer.testing import CliRunner

from handeye import SetupError
from handeye.cli import app
from handeye.core.messages import Message, Request, Sampling
from handeye.models.cards import CARD_FILE
from handeye.models.engine import Engine
from handeye.models.weights import load_prompter
from handeye.training.lessons import Lessons
from handeye.training.merging import merge
from handeye.training.recipes import Online, Sft
from handeye.training.reinforcing import OnPolicy
from handeye.training.samplers.here import InProcess
from handeye.training.sft import train_sft
from handeye.training.trainer import Trainer
from schooling import QUICK, demonstration

TEMPLATES = Path(find_spec("trl").origin).with_name("chat_templates")
ASKED = Request(messages=(Message(role="user", parts=("Go through walk.",)),), sampling=Sampling(max_tokens=20))


@pytest.fixture
def folder(blank, tmp_path):
    return shutil.copytree(blank, tmp_path / "model")


def change(file, **fields):
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))


@pytest.mark.parametrize(
    ("template", "start", "windows"),
    [
        ("qwen3_vl", "<think>\nHm.\n</think>\n", [3]),
        ("qwen3_5_think", "Hm.\n</think>\n\n", [1, 1, 1]),
        ("qwen3_5_nothink", "", [1, 1, 1]),
    ],
)
def test_t2_a_reply_continues_what_the_published_template_opens(folder, template, start, windows):
    shutil.copy(TEMPLATES / f"{template}.jinja", folder / "chat_template.jinja")
    prompter = load_prompter(str(folder))
    ids = prompter.reply_ids("<think>\nHm.\n</think>\nAction: go")
    assert prompter.tokenizer.decode(ids) == f"{start}Action: go<|im_end|>"
    sequences = Lessons(Sft.read(model=str(folder), data="any"), prompter).of([demonstration("walk")])
    assert [each.turns for each in sequences] == windows
    assert all(prompter.fits(each.ids, each.frames) for each in sequences)


def test_native_tool_calls_are_refused_and_not_dropped(blank):
    recipe = Sft.read(model=blank, data="any", dialect="handeye-native")
    with pytest.raises(SetupError, match="Use the dialect handeye"):
        Lessons(recipe, load_prompter(blank)).of([demonstration("walk")])


async def test_t5_a_checkpoints_own_sampling_does_not_bias_rollouts(blank, folder):
    change(folder / "generation_config.json", do_sample=True, repetition_penalty=1e-6, top_k=1, temperature=0.1)
    replies = []
    for model in (blank, str(folder)):
        sampler = InProcess(Online.read(**QUICK, model=model, suite="any"), "cpu")
        replies.append(await OnPolicy(sampler).complete(ASKED))
        await sampler.close()
    assert replies[0].sampled_ids == replies[1].sampled_ids


def test_a_reply_ends_with_its_turn_and_a_respelling_tokenizer_is_not_constrained(folder):
    change(folder / "generation_config.json", eos_token_id=5)
    engine, stop = Engine(str(folder)), threading.Event()
    end = torch.tensor(load_prompter(str(folder)).tokenizer.eos_token_id)
    engine.model.lm_head.register_forward_hook(lambda _, __, logits: logits.index_fill(-1, end, 99))
    outcomes = dict(engine.generate([(ASKED, stop), (ASKED.model_copy(update={"grammar": 'start: "a"'}), stop)]))
    assert (outcomes[0].sampled_ids, outcomes[0].truncated) == ((int(end),), False)
    assert "--constrain" in str(outcomes[1])


def test_an_export_keeps_the_decoders_number_format_and_merges_over_a_base_that_holds_more(folder, tmp_path):
    text = json.loads((folder / "config.json").read_text())["text_config"]
    change(folder / "config.json", dtype=None, text_config=text | {"dtype": "bfloat16"})
    save_file(load_file(folder / "model.safetensors") | {"mtp.fc": torch.ones(1)}, tmp_path / "more")
    (tmp_path / "more").replace(folder / "model.safetensors")
    Trainer(Sft.read(**QUICK, model=str(folder), data="any")).export(tmp_path / "expert")
    merged = load_file(merge([tmp_path / "expert"], tmp_path / "merged", base=folder) / "model.safetensors")
    assert {each.dtype for each in merged.values()} == {torch.bfloat16}


def test_an_export_to_bfloat16_keeps_what_float32_training_changed(folder, tmp_path):
    change(folder / "config.json", dtype="bfloat16")
    trainer = Trainer(Sft.read(**QUICK, model=str(folder), data="any"))
    trainer.write({name: torch.full_like(each, 1.001) for name, each in trainer.weights().items()}, tmp_path / "out")
    written = torch.cat([each.flatten() for each in load_file(tmp_path / "out/model.safetensors").values()])
    assert (written.dtype, written.double().mean()) == (torch.bfloat16, pytest.approx(1.001, abs=2e-4))


def test_a_recipe_prompts_as_a_run_would_and_stores_no_password(folder, tmp_path, monkeypatch):
    (folder / CARD_FILE).write_text('{"dialect": "handeye", "context_tokens": 9000, "max_images": 3}')
    (prompt := tmp_path / "prompt.txt").write_text("Be quick.")
    monkeypatch.setenv("HANDEYE_MAX_PIXELS", "4096")
    given = {"model": str(folder), "system_prompt": prompt}
    lessons = Lessons(Sft.read(**given, data="any"), prompter := load_prompter(str(folder)))
    (sequence,) = lessons.of([demonstration("walk", 1)])
    assert prompter.tokenizer.decode(list(sequence.ids)).startswith("Be quick.")
    assert sequence.frames[0].size.width * sequence.frames[0].size.height <= 4096
    recipe = Online.read(None, ["agent.max_images=2", "agent.search=https://ann:pw@localhost/?k=1"], **given, suite="a")
    assert (recipe.card.context_tokens, recipe.card.max_images, recipe.card.max_pixels) == (9000, 2, 4096)
    assert recipe.model_dump(mode="json")["agent"] == {"max_images": 2, "search": "https://localhost/"}
    with pytest.raises(SetupError, match="data would have no effect"):
        Sft.read(**given, data="other", stage=[{"data": "any"}])


def test_a_mistyped_model_does_not_use_up_the_folder(blank, walks, tmp_path):
    with pytest.raises(SetupError, match="Cannot load"):
        train_sft(Sft.read(**QUICK, model=str(tmp_path), data=walks), tmp_path / "run")
    assert train_sft(Sft.read(**QUICK, model=blank, data=walks, epochs=0.1), tmp_path / "run").exists()


def test_the_demo_takes_nothing_that_is_meant_for_the_users_own_model(folder, monkeypatch):
    def stop(_, settings, owner):
        raise SetupError(f"{settings.dialect} {settings.read_only} {settings.grounder} {settings.runs_dir}")

    (folder / CARD_FILE).write_text('{"dialect": "handeye-compact", "context_tokens": 9000, "max_images": 3}')
    monkeypatch.setattr("handeye.models.cards.STARTER", folder)
    monkeypatch.setattr("handeye.assembly.suites.open_suite", stop)
    for name, value in {"DIALECT": "mai-ui", "READ_ONLY": "1", "GROUNDER": "relay", "RUNS_DIR": "mine"}.items():
        monkeypatch.setenv(f"HANDEYE_{name}", value)
    assert "handeye-compact False None mine" in CliRunner().invoke(app, ["demo"]).stderr
