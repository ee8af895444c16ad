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

    def do_GET(self):
        self.send(*((200, self.server.pages[self.path]) if self.path in self.server.pages else (404, b"")))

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
        self.pages = {}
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
