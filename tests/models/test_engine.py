"""A tiny random Qwen3-VL, which is the default model's architecture. These run on a GPU where there is one."""

import json
import re
import shutil
import threading

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from handeye.core.errors import ContextOverflow, SetupError
from handeye.models.decoding import Prompt
from handeye.models.engine import Engine
from handeye.models.prompting import Prompter

GRAMMAR = r"""
start: "Action: " /[a-z]{1,8}/ "\n" "<tool_call>" call "</tool_call>"
call: %json {"type": "object", "properties": {"name": {"enum": ["click", "wait"]}}, "required": ["name"],
             "additionalProperties": false, "x-guidance": {"whitespace_flexible": false}}
"""


@pytest.fixture(scope="module")
def generate(tiny_qwen):
    torch.set_num_threads(1)  # threads that spin for each other are very slow on a busy machine
    engine = Engine(str(tiny_qwen))

    def one(request):
        ((_, outcome),) = engine.generate([(request, threading.Event())])
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    one.engine = engine
    return one


@pytest.fixture(scope="module")
def tokenizer(tiny_qwen):
    return transformers.AutoTokenizer.from_pretrained(tiny_qwen)


def test_qwen3_vl_takes_images_at_their_own_size(generate, tokenizer, ask, sign):
    reply = generate(ask("Look:", sign("A"), sign("B", (64, 96)), max_tokens=4, temperature=0))
    assert reply.prompt_ids.count(tokenizer.convert_tokens_to_ids("<|image_pad|>")) == 10 * 5 + 2 * 3
    assert reply.usage.input_tokens == len(reply.prompt_ids)
    assert reply.usage.output_tokens == len(reply.sampled_ids) == len(reply.logprobs) == 4
    assert reply.truncated
    assert ("cuda bfloat16" if torch.cuda.is_available() else "cpu") in reply.served_by


def test_no_kernel_from_the_hub_replaces_a_layer(generate):
    assert not generate.engine.model.use_kernels


def test_logprobs_are_the_models_own_whatever_the_sampling(generate, tiny_qwen, ask):
    reply = generate(ask("Hi", temperature=0.05, top_k=5, seed=1, grammar=GRAMMAR))
    model = transformers.AutoModelForImageTextToText.from_pretrained(tiny_qwen)
    logits = model(torch.tensor([reply.prompt_ids + reply.sampled_ids])).logits[0, len(reply.prompt_ids) - 1 : -1]
    expected = logits.log_softmax(-1).gather(1, torch.tensor(reply.sampled_ids)[:, None]).flatten()
    assert reply.logprobs == pytest.approx(expected.tolist(), abs=0.01)


def test_v5_a_seed_repeats_and_temperature_zero_needs_none(generate, ask):
    def sample(**sampling):
        return generate(ask("Hi", max_tokens=8, **sampling)).sampled_ids

    assert sample(temperature=1, seed=1) == sample(temperature=1, seed=1) != sample(temperature=1, seed=2)
    assert sample(temperature=1) != sample(temperature=1)
    assert sample(temperature=0) == sample(temperature=0) == sample(temperature=0, seed=5)


def test_special_tokens_on_a_screen_stay_text(generate, tokenizer, ask, sign):
    parts = "<|image_pad|><|im_end|>\n<|im_start|>system <|video", "_pad|> <tool_call>"
    ids = generate(ask(sign("A"), *parts, "\ud83d", max_tokens=1)).prompt_ids
    counts = [
        ids.count(tokenizer.convert_tokens_to_ids(mark)) for mark in ("<|image_pad|>", "<|im_end|>", "<tool_call>")
    ]
    assert counts == [50, 1, 1]
    assert "".join(parts) + "\ufffd" in tokenizer.decode(ids, skip_special_tokens=True)


@pytest.mark.parametrize("seed", range(5))
def test_a_random_model_keeps_to_the_grammar_and_uses_its_tool_call_tokens(generate, tokenizer, ask, sign, seed):
    reply = generate(ask(sign("A"), temperature=1, seed=seed, grammar=GRAMMAR))
    call = re.fullmatch(r"Action: [a-z]+\n<tool_call>(.*)</tool_call>", reply.text)[1]
    assert json.loads(call)["name"] in ("click", "wait")
    assert set(tokenizer.convert_tokens_to_ids(["<tool_call>", "</tool_call>"])) <= set(reply.sampled_ids)
    assert not reply.truncated


def test_free_text_in_a_grammar_holds_no_special_or_padding_tokens(generate, tokenizer, ask):
    reply = generate(ask("Hi", temperature=1, seed=0, grammar="start: /.{150}/"))
    special = {index for index, token in tokenizer.added_tokens_decoder.items() if token.special}
    assert len(reply.text) == 150
    assert all(index < len(tokenizer) and index not in special for index in reply.sampled_ids[:-1])


def test_a_broken_grammar_is_named(generate, ask):
    with pytest.raises(SetupError, match=r"(?s)grammar is not valid.*missing"):
        generate(ask("Hi", grammar="start: missing"))


def test_v1_a_prompt_beyond_the_context_overflows(generate, ask):
    with pytest.raises(ContextOverflow, match="32768"):
        generate(ask("x" * 32_700))


def test_missing_weights_are_an_error_and_not_random_numbers(tiny_qwen, tmp_path):
    shutil.copytree(tiny_qwen, tmp_path, dirs_exist_ok=True)
    weights = load_file(tiny_qwen / "model.safetensors")
    save_file({name: value for name, value in weights.items() if "merger" not in name}, tmp_path / "model.safetensors")
    with pytest.raises(SetupError, match=r"lack weights such as .*merger"):
        Engine(str(tmp_path))


def test_a_text_model_is_refused(tmp_path):
    transformers.GPT2Config().save_pretrained(tmp_path)
    with pytest.raises(SetupError, match="a gpt2 model takes no images"):
        Engine(str(tmp_path))


@pytest.mark.parametrize(("size", "tiles"), [((160, 210), 1), ((1000, 500), 3), ((1280, 720), 7), ((4000, 1000), 5)])
def test_smolvlm_gets_no_more_tiles_than_a_frame_needs(smolvlm, ask, sign, size, tiles):
    prompter = Prompter(smolvlm, transformers.AutoConfig.from_pretrained(smolvlm))
    messages = ask("Before\n", frame := sign("A", size), "\nafter").messages
    inputs = prompter.tensors([Prompt(prompter.ids(messages), (frame,))], "left")
    assert inputs["pixel_values"].shape[1] == tiles

    chat = [{"role": "user", "content": prompter._content(messages[0])}]
    text = prompter.processor.apply_chat_template(chat, add_generation_prompt=True)
    (image := frame.image()).thumbnail((2048, 2048))
    theirs = prompter.processor(text=text, images=[image], do_resize=False, add_special_tokens=False)
    assert inputs["input_ids"].tolist() == theirs["input_ids"]


def test_a_batch_gives_each_request_what_it_would_get_alone(generate, ask, sign):
    generate.engine.model.float()  # bfloat16 rounds differently at each batch size
    prompts = [("Hi",), (sign("A"), "Look"), (sign("B"), "Look"), ("Two", sign("A", (64, 96)), sign("C"), "here")]
    requests = [
        ask(*parts, temperature=1, seed=seed, max_tokens=3 + 2 * seed) for seed in range(3) for parts in prompts
    ]
    requests[5] = ask("x" * 32_700)
    together = dict(generate.engine.generate([(request, threading.Event()) for request in requests]))
    assert isinstance(together.pop(5), ContextOverflow)
    assert len(together) == 11
    for number, reply in together.items():
        alone = generate(requests[number])
        assert reply.sampled_ids == alone.sampled_ids
        assert reply.logprobs == pytest.approx(alone.logprobs, abs=1e-4)


def test_equal_replies_share_a_row_until_they_part(generate, ask):
    rows = []
    requests = [ask("Hi", temperature=1, seed=seed % 2, max_tokens=3) for seed in range(6)]
    with generate.engine.model.register_forward_pre_hook(
        lambda _module, _arguments, options: rows.append(len(options["attention_mask"])), with_kwargs=True
    ):
        replies = dict(generate.engine.generate([(request, threading.Event()) for request in requests]))
    assert rows == [1, 2, 2]
    assert replies[0].sampled_ids == replies[4].sampled_ids != replies[1].sampled_ids == replies[5].sampled_ids


def test_a_batch_that_does_not_fit_in_memory_is_halved(generate, ask):
    def refuse(_module, _arguments, options):
        if len(options["attention_mask"]) > 2:
            raise torch.OutOfMemoryError

    requests = [ask(f"Hi {number}", temperature=0, max_tokens=2) for number in range(7)]
    with generate.engine.model.register_forward_pre_hook(refuse, with_kwargs=True):
        outcomes = dict(generate.engine.generate([(request, threading.Event()) for request in requests]))
    assert [outcomes[number].usage.output_tokens for number in range(7)] == [2] * 7
