import re
from pathlib import Path

import pytest

from handeye import SetupError
from handeye.assembly.settings import Settings


@pytest.fixture
def config(tmp_path):
    def config(text, encoding="utf-8"):
        (tmp_path / "handeye.toml").write_bytes(text.encode(encoding))
        return tmp_path / "handeye.toml"

    return config


def test_given_beats_the_environment_which_beats_the_file(config, monkeypatch):
    monkeypatch.setenv("HANDEYE_MAX_STEPS", "2")
    monkeypatch.setenv("HANDEYE_MAX_IMAGES", "2")
    monkeypatch.setenv("HANDEYE_TEMPERATURE", "2")
    path = config("max_steps = 1\nmax_images = 1\nmax_tokens = 1\nshell = true")
    chosen = Settings.resolve({"max_steps": 3, "max_images": None, "temperature": 0, "shell": False}, path)
    assert (chosen.max_steps, chosen.max_images, chosen.max_tokens) == (3, 2, 1)
    assert (chosen.temperature, chosen.shell) == (0, False)


def test_lists_in_the_environment(monkeypatch):
    monkeypatch.setenv("HANDEYE_DEVICE", "browser; none;")
    assert Settings.resolve({}).device == ("browser", "none")


def test_a_file_as_people_write_it(config, tmp_path):
    text = 'Max-Steps = "7"\r\nviewport = "800 × 600"\r\nallow-host = "a.test"\r\nfile = ["in/a", "~/b", "~c.txt"]\r\n'
    chosen = Settings.resolve({}, config(text, "utf-8-sig"))
    assert (chosen.max_steps, chosen.viewport, chosen.allow_host) == (7, (800, 600), ("a.test",))
    assert chosen.file == (tmp_path / "in/a", Path.home() / "b", tmp_path / "~c.txt")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("max_step = 3", "Did you mean max_steps"),
        ("max_steps = ", "not valid TOML"),
        ('runs_dir = "D:\\temp"', "control character"),
        ("max_steps = 0", r"handeye\.toml: max_steps"),
        ("max_steps = 1\nmax-steps = 2", "twice"),
        ("max_cost = 1", "input_price"),
        ("max_seconds = inf", "max_seconds"),
        ("viewport = '800'", "WIDTHxHEIGHT"),
        ("shell = true\nconfined_shell = true", "either"),
        ("reply_tokens = 40000", "context_tokens"),
    ],
)
def test_a_wrong_file_names_the_cause(config, text, cause):
    with pytest.raises(SetupError, match=cause):
        Settings.resolve({}, config(text))


def test_another_encoding_is_named(config):
    with pytest.raises(SetupError, match="UTF-8"):
        Settings.resolve({}, config("start = 'Café'", "cp1252"))


def test_a_wrong_variable_is_named(monkeypatch):
    monkeypatch.setenv("HANDEYE_SHELL", "/bin/zsh")
    with pytest.raises(SetupError, match="HANDEYE_SHELL"):
        Settings.resolve({})


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs/running.md").read_text(encoding="utf-8")
    names = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", manual, re.MULTILINE)))
    assert set(Settings.model_fields) <= set(names)
