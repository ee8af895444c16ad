"""SmolVLM behind `transformers serve`."""

import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from handeye.core.messages import Message, Request, Sampling
from handeye.models.choose import open_model


@pytest.fixture
def served(smolvlm, tmp_path):
    """The name and address of the model, served without tiling, which would take 17 times as long."""
    from huggingface_hub import snapshot_download

    folder = tmp_path / "smolvlm"
    folder.mkdir()
    for file in Path(snapshot_download(smolvlm, allow_patterns=["*.json", "*.safetensors"])).glob("*.*"):
        if file.name == "preprocessor_config.json":
            (folder / file.name).write_text(file.read_text().replace("2048", "512"))
        else:
            (folder / file.name).symlink_to(file)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", folder, "--host=127.0.0.1", f"--port={port}"]
    with subprocess.Popen(command) as process:
        try:
            while process.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            assert process.poll() is None
            yield str(folder), f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


async def test_v4_a_known_word_is_read_through_a_real_server(served, sign):
    name, url = served
    model = open_model(name, base_url=url)
    messages = (
        Message(role="system", parts=("You read signs.",)),
        Message(role="user", parts=(sign("PARIS"), "What word is written here?")),
    )
    reply = await model.complete(Request(messages=messages, sampling=Sampling(temperature=0, max_tokens=12)))
    await model.close()
    assert "PARIS" in reply.text.upper()
    assert reply.usage.input_tokens > 64
    assert name in reply.served_by
    assert "uvicorn" in reply.served_by
