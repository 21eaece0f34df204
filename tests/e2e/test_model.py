"""Both protocols against a real llama.cpp. The model is too small to judge: these test the plumbing."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import pytest
import yaml
from pydantic import BaseModel

from gatebook.llm.asking import ask
from gatebook.llm.choice import PROTOCOLS, served_model
from tests.e2e import llama

SPEC = "docs/specs/refund-approval"
CARD = f"{SPEC}/evidence/gate-2a-eval-intent.yml"
both_protocols = pytest.mark.parametrize("protocol", PROTOCOLS)


class Answer(BaseModel):
    colour: Literal["vermilion", "ultramarine"]


@pytest.fixture(scope="module")
def server():
    with llama.serving() as running, pytest.MonkeyPatch.context() as patch:
        for name, value in running.environment.items():
            patch.setenv(name, value)
        yield running


@pytest.fixture
def project(repo):
    shutil.copytree(Path(__file__).parents[2] / "examples" / SPEC, repo.path / SPEC)
    shutil.rmtree(repo.path / SPEC / "evidence", ignore_errors=True)
    repo.commit()
    return repo


@both_protocols
def test_each_thread_gets_the_answer_to_its_own_question(server, protocol):
    model = served_model(f"{protocol}:{llama.NAME}", server.url)
    questions = [f"What is the capital of {country}?" for country in ("France", "Japan")]
    with ThreadPoolExecutor() as pool:
        french, japanese = pool.map(model.complete, questions)
    assert "Paris" in french
    assert "Tokyo" in japanese


def test_the_server_holds_the_reply_to_the_schema(server):
    model = served_model(f"openai:{llama.NAME}", server.url)
    assert ask(model, "Pick a colour.", Answer, attempts=1).colour in ("vermilion", "ultramarine")


@both_protocols
def test_a_wrong_key_is_refused_and_not_shown(server, project, monkeypatch, protocol):
    monkeypatch.setenv(f"{protocol.upper()}_API_KEY", "not-the-right-key")
    run = project.gatebook("evals", "score", SPEC, *server.options(protocol))
    assert run.code == 2
    assert "refused the key (HTTP 401)" in run.err
    assert "not-the-right-key" not in run.out + run.err
    assert not (project.path / CARD).exists()


@both_protocols
def test_evals_that_overflow_the_context_get_no_score(server, project, protocol):
    path = f"{SPEC}/evals/ac-1.md"
    project.write({path: project.read(path) + "The customer sees the refunded amount.\n" * 1500})
    run = project.gatebook("evals", "score", SPEC, *server.options(protocol))
    assert run.code == 2
    assert "has too little context for the prompt" in run.err
    assert not (project.path / CARD).exists()


def test_a_real_reply_becomes_a_scorecard_that_the_gate_agrees_with(server, project):
    run = project.gatebook("evals", "score", SPEC, *server.options(), "--model-timeout", 900)
    assert run.code in (0, 1), run.err
    card = yaml.safe_load(project.read(CARD))
    assert card["model"] == f"openai:{llama.NAME}"
    assert [score in range(1, 11) for score in card["dimensions"].values()] == [True] * 4
    assert all(card["reasoning"].values())
    project.stage()
    assert project.verdict("check").blocked == (card["result"] == "fail") == (run.code == 1)
