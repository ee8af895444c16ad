"""The manual against the product.

Every example is checked as far as that needs nothing. It is also run, at a tiny size, unless its fence
(```sh needs a model) or its line (# needs a phone) says what it needs. A block headed `# NAME.py` is that file.
"""

import ast
import asyncio
import inspect
import json
import re
import runpy
import shlex
import sys
import tomllib
from importlib.metadata import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest
import typer
import yaml
from typer.testing import CliRunner

import handeye
from handeye.agent.replay.workflow import Workflow
from handeye.assembly.settings import Settings
from handeye.cli import app, options
from handeye.evaluation.job import Job
from handeye.fleet.inventory import read_inventory
from handeye.flywheel.recipe import Flywheel
from handeye.training.recipes import Online, Sft
from sandboxes import own_apps

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
TINY = {"--count": 1, "--episodes": 1, "--parallel": 1, "--seeds": 1, "--drawn": 0}
COMMANDS = typer.main.get_command(app)
FENCE = re.compile(r"^```(\w*)(.*)\n((?:.*\n)*?)```$", re.MULTILINE)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


class Example(NamedTuple):
    language: str
    text: str  # a block, or one command
    runs: bool


def examples(page):
    for language, mark, text in FENCE.findall(page.read_text(encoding="utf-8")):
        assert language, f"This block does not name its language: {text}"
        runs = not mark.startswith(" needs ")
        for part in text.replace("\\\n", "").splitlines() if language == "sh" else [text]:
            yield Example(language, part, runs and "# needs " not in part)


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def command_for(words):
    command, words = COMMANDS, list(words)
    while names := [word for word in words if word in getattr(command, "commands", ())]:
        words = words[words.index(names[0]) + 1 :]
        command = command.commands[names[0]]
    assert command is not COMMANDS or words == ["--help"], f"There is no such command: {words}"
    return command, words


def flags_of(command):
    return {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}


def check_command(line):
    for extras in re.findall(r"\.\[([\w,]+)\]", line):
        assert set(extras.split(",")) <= set(metadata("handeye").get_all("Provides-Extra"))
    if called := re.search(r"(?:^|-m |-- )handeye (.*?)&?$", line):
        command, words = command_for(shlex.split(called[1], comments=True))
        given = options.given(command.make_context("handeye", words))
        Settings.resolve({name: value for name, value in given.items() if name in Settings.model_fields})


def check_python(text):
    for node in ast.walk(compile(text, "example", "exec", ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)):
        match node:
            case ast.ImportFrom(module=module, names=names) if module.startswith("handeye"):
                source = Path(find_spec(module).origin).read_text(encoding="utf-8")  # importing could load torch
                assert {name.name for name in names} <= set(re.findall(r"\w+", source))
            case ast.Call(func=ast.Attribute(value=ast.Name(id="handeye"), attr=name), keywords=keywords):
                takes = inspect.signature(getattr(handeye, name)).parameters
                known = {*takes}
                if any(each.kind is each.VAR_KEYWORD for each in takes.values()):
                    known |= {*Settings.model_fields, *Job.model_fields}
                assert {keyword.arg for keyword in keywords} <= known


def check_toml(text, file):
    file.write_text(text, encoding="utf-8")
    match tomllib.loads(text):
        case {"project": _}:
            pass
        case {"machine": _}:
            read_inventory(file)
        case {"stage": [{"run": _}, *_]}:
            Workflow.read(file)
        case {"stage": _}:
            Sft.read(file)
        case {"kind": "flywheel"}:
            Flywheel.read(file)
        case {"kind": "online"} | {"sampler": _}:
            Online.read(file, model="any/model", suite="sandbox")
        case _:
            Settings.resolve({}, file)


@each_page
def test_examples_fit_the_parser_and_the_api(page, tmp_path):
    checks = {"sh": check_command, "python": check_python, "json": json.loads, "yaml": yaml.safe_load}
    checks["toml"] = lambda text: check_toml(text, tmp_path / "example.toml")
    for example in examples(page):
        if example.language not in ("", "text", "csv"):
            checks[example.language](example.text)


@each_page
def test_what_the_text_names_is_there(page):
    for line in re.findall(r"`handeye ([^`]+)`", prose(page)):
        command, words = command_for(line.split())
        assert {word for word in words if word.startswith("--")} <= {*flags_of(command), "--help"}, line
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        linked = page.parent / (target or page.name)
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(linked), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_each_method_has_its_module():
    modules = re.findall(r"`(\w+/[\w/.]*)`", prose(ROOT / "docs" / "methods.md").replace("`src/handeye`", ""))
    assert modules
    assert [module for module in modules if not (ROOT / "src" / "handeye" / module).exists()] == []


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(each.runs and each.language in ("sh", "python") for each in examples(page))],
    ids=lambda page: page.stem,
)
def test_examples_that_need_nothing_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with own_apps():
        for language, text, _ in (each for each in examples(page) if each.runs):
            if file := re.match(r"# (\w+\.\w+)\n", text):
                Path(file[1]).write_text(text, encoding="utf-8")
            elif language == "python":
                code = compile(text, page.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
                if waiting := eval(code, {"handeye": handeye}):
                    asyncio.run(waiting)
            elif language == "sh":
                run_line(text, monkeypatch)


def run_line(line, monkeypatch):
    match shlex.split(line, comments=True):
        case ["handeye", *words]:
            sizes = [f"{flag}={TINY[flag]}" for flag in flags_of(command_for(words)[0]) & TINY.keys()]
            result = CliRunner().invoke(app, [*words, *sizes], catch_exceptions=False)
            assert result.exit_code == 0, f"{line}\n{result.output}"
        case ["python", script, *words]:
            monkeypatch.setattr(sys, "argv", [script, *words])
            runpy.run_path(str(ROOT / script), run_name="__main__")
        case _:
            pytest.fail(f"Say what this needs: {line}")
