import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image, ImageDraw, ImageFont

from handeye.core.frames import Frame
from handeye.core.messages import Message, Request, Sampling
from handeye.models.providers import KEY_VARIABLES


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    for variable in KEY_VARIABLES:
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture(scope="session")
def ask():
    def request(*parts, grammar=None, **sampling):
        return Request(messages=(Message(role="user", parts=parts),), sampling=Sampling(**sampling), grammar=grammar)

    return request


@pytest.fixture(scope="session")
def sign():
    """A frame that shows one word."""

    def draw(word, size=(320, 160)):
        image = Image.new("RGB", size, "white")
        centre = size[0] / 2, size[1] / 2
        ImageDraw.Draw(image).text(centre, word, fill="black", font=ImageFont.load_default(56), anchor="mm")
        return Frame.from_image(image)

    return draw


@dataclass
class Received:
    path: str
    headers: dict
    body: dict


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.received.append(Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        answers = self.server.answers
        (answers.pop(0) if len(answers) > 1 else answers[0])(self, body)

    def send(self, status, body, headers=None, cut=0):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data[: len(data) - cut])
        self.close_connection = bool(cut)

    def version_string(self):
        return "stand-in/1.2"

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    """A chat server that gives its answers in order, and repeats the last."""

    request_queue_size = 2048

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.received = []
        self.answers = []
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def then(self, status, body, headers=None, cut=0):
        self.answers.append(lambda handler, _: handler.send(status, body, headers, cut))
        return self

    def says(self, content="ok", finish_reason="stop", **message):
        return self.then(
            200, {"choices": [{"message": {"content": content, **message}, "finish_reason": finish_reason}]}
        )

    def stop(self):
        self.shutdown()
        self.server_close()


@pytest.fixture
def server():
    stand_in = StandIn()
    yield stand_in
    stand_in.stop()


@pytest.fixture
def bystander():
    """A second server, which nothing should reach."""
    stand_in = StandIn().says("from the wrong server")
    yield stand_in
    stand_in.stop()


@pytest.fixture(scope="session")
def smolvlm():
    return "HuggingFaceTB/SmolVLM-256M-Instruct"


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
