import gc
import json
import logging
import os
import subprocess

import pytest

from handeye.devices.browser import Browser, Chromium
from handeye.sandbox.renderer import Renderer
from local_site import Site

# Several tests share the cores, where PyTorch's threads would spin for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# The longest files start first, so that no worker is left with one at the end.
LONGEST = [
    "tests/sandbox/test_templates.py",
    "tests/devices/test_conformance.py",
    "tests/fleet/test_at_scale.py",
    "tests/agent/test_long_runs.py",
    "tests/test_manual.py",
    "tests/browser/test_settling.py",
    "tests/replay/test_workflows.py",
    "tests/suites/test_own.py",
]


def pytest_collection_modifyitems(items):
    places = {path: place for place, path in enumerate(LONGEST)}
    items.sort(key=lambda item: places.get(item.nodeid.partition("::")[0], len(places)))
    gc.freeze()  # or every full collection walks all that has been imported


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path_factory):
    """No test sees the settings, grants, sessions or display of whoever runs it."""
    for name in [name for name in os.environ if name.startswith("HANDEYE_") and name != "HANDEYE_BROWSER_PATH"]:
        monkeypatch.delenv(name)
    for setting in ("handlers", "level", "propagate"):  # which a command run in this process changes
        monkeypatch.setattr(logger := logging.getLogger("handeye"), setting, getattr(logger, setting))
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    logger.setLevel(logger.level)  # forgets which levels were enabled
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))


@pytest.fixture
def site():
    site = Site()
    yield site
    site.close()


@pytest.fixture(scope="session")
async def chromium():
    process = Chromium(headless=True)
    yield process
    await process.close()


@pytest.fixture(scope="session")
async def renderer():
    shared = Renderer()
    yield shared
    await shared.close()


@pytest.fixture
async def browse(chromium, site, tmp_path):
    """Opens a browser on a page given as HTML, with `tmp_path` as its workspace. Options go to `Browser`."""
    opened = []

    async def browse(html, **options):
        own_process = options.keys() & {"allow_hosts", "profile", "attach", "headless"}
        opened.append(Browser(site.add(html), **options, **({} if own_process else {"chromium": chromium})))
        await opened[-1].begin(tmp_path)
        return opened[-1]

    yield browse
    for browser in opened:
        await browser.close()


@pytest.fixture
def display(monkeypatch, own_settings):
    """A private X display, for browsers with a window."""
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().decode().strip()}")
    yield
    server.terminate()
    server.communicate()


CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@pytest.fixture(scope="session")
def tiny_qwen(tmp_path_factory):
    """A folder with a random Qwen3-VL. As in real ones, <tool_call> is an added token and the vocabulary is padded."""
    import torch
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    folder = tmp_path_factory.mktemp("tiny-qwen")
    letters = {letter: index for index, letter in enumerate(sorted(ByteLevel.alphabet()))}
    tokenizer = transformers.Qwen2Tokenizer(vocab=letters, merges=[], eos_token="<|im_end|>")
    marks = ["<|im_start|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]
    tokenizer.add_tokens(marks, special_tokens=True)
    tokenizer.add_tokens([transformers.AddedToken(tag, normalized=False) for tag in ("<tool_call>", "</tool_call>")])
    tokenizer.chat_template = CHAT_TEMPLATE
    tokenizer.save_pretrained(folder)
    _, vision_start, vision_end, image, video = tokenizer.convert_tokens_to_ids(marks)
    size = {"hidden_size": 32, "intermediate_size": 64}
    config = transformers.Qwen3VLConfig(
        text_config={
            **size,
            "vocab_size": 320,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "num_key_value_heads": 1,
            "head_dim": 16,
            "max_position_embeddings": 32_768,
            "rope_parameters": {"rope_type": "default", "mrope_section": [4, 2, 2], "mrope_interleaved": True},
        },
        vision_config={**size, "depth": 2, "num_heads": 2, "out_hidden_size": 32, "deepstack_visual_indexes": [0]},
        vision_start_token_id=vision_start,
        vision_end_token_id=vision_end,
        image_token_id=image,
        video_token_id=video,
    )
    torch.manual_seed(0)
    model = transformers.Qwen3VLForConditionalGeneration(config)
    model.generation_config.eos_token_id = tokenizer.convert_tokens_to_ids(["<|im_end|>", "<|endoftext|>"])
    model.save_pretrained(folder)
    images = {
        "processor_class": "Qwen3VLProcessor",
        "image_processor_type": "Qwen2VLImageProcessorFast",
        "size": {"shortest_edge": 4096, "longest_edge": 16_777_216},
        "patch_size": 16,
        "merge_size": 2,
        "temporal_patch_size": 2,
    }
    (folder / "preprocessor_config.json").write_text(json.dumps(images))
    (folder / "video_preprocessor_config.json").write_text('{"video_processor_type": "Qwen3VLVideoProcessor"}')
    return folder
