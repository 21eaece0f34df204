import shlex
import sys
import tomllib
from pathlib import Path

import click
import pytest

from gatebook.llm import choice
from gatebook.llm.model import ModelError
from gatebook.terminal.model_options import model_options

# Choosing a model makes no call, so nothing listens here.
URL = "--model-url http://127.0.0.1:1/v1"


@click.command()
@model_options
def name_of(model):
    return model and model.name


@pytest.fixture
def chosen(monkeypatch):
    def choose(line, **environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        return name_of.main(shlex.split(line), standalone_mode=False)

    return choose


@pytest.mark.parametrize(
    ("line", "environment", "name"),
    [
        ("", {"GATEBOOK_MODEL": ""}, None),
        ("", {"GATEBOOK_MODEL_COMMAND": "cat"}, "command:cat"),
        (URL, {"GATEBOOK_MODEL": "anthropic:a"}, "anthropic:a"),
        (f"--model openai:org/a:8b {URL}", {"GATEBOOK_MODEL_COMMAND": "cat"}, "openai:org/a:8b"),
        ("--model-command cat --model-name qwen3", {"GATEBOOK_MODEL": "openai:a"}, "qwen3"),
    ],
)
def test_the_command_line_wins_over_the_environment(chosen, line, environment, name):
    assert chosen(line, **environment) == name


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--model openai:a --model-command cat", "not both"),
        ("--model ''", "cannot be empty"),
        ("--model-command ' '", "cannot be empty"),
        (URL, "needs --model"),
        ("--model-name a", "needs --model-command"),
        ("--model-command cat --model-timeout 0", "above 0"),
        ("--model-command cat --model-timeout nan", "above 0"),
        ("--model llama3:8b", "not of the form PROTOCOL:NAME"),
        ("--model openai:", "not of the form PROTOCOL:NAME"),
        ("--model openai:a", "needs a key"),
        ("--model openai:a --model-url localhost:8080", "not an http or https address"),
        ("--model anthropic:a --model-url http://localhost:port", "not an http or https address"),
    ],
)
def test_a_choice_that_cannot_work_is_refused(chosen, line, message):
    with pytest.raises((click.UsageError, ModelError), match=message):
        chosen(line)


def test_a_damaged_key_is_named_but_not_shown(chosen):
    with pytest.raises(ModelError, match=r"^OPENAI_API_KEY holds a character that no key has$"):
        chosen(f"--model openai:a {URL}", OPENAI_API_KEY="abc\u2026def")


def test_a_missing_extra_names_a_command_that_installs_it(chosen, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    monkeypatch.delitem(sys.modules, "gatebook.llm.openai_chat", raising=False)
    with pytest.raises(ModelError, match="`models` extra") as raised:
        chosen(f"--model openai:a {URL}")
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    wanted = [sys.executable, "-m", "pip", "install", *project["optional-dependencies"]["models"]]
    assert shlex.split(raised.value.cure.split("`")[1]) == wanted


def test_under_pipx_the_extra_is_injected(monkeypatch, tmp_path):
    (tmp_path / "pipx_metadata.json").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    assert choice.install_command(["a>=1"]) == f'pipx inject {tmp_path.name} "a>=1"'
