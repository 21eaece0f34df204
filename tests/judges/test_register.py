"""`judge register`, on the example's judge, and where that judge's records come from."""

import json
import shlex
import shutil
import sys

import pytest

from gatebook.judges.layout import REGISTRY, Layout
from scripts.generate import ROOT

LAYOUT = Layout("support")
MODELS = 'agent_model: reply.py, judge_model: "command:rule_judge.py"'


@pytest.fixture
def shop(repo):
    for folder in ".gepa", "agents", "data":
        shutil.copytree(ROOT / "examples" / folder, repo.path / folder)
    return repo


def test_a_new_calibration_makes_the_recorded_choices(shop):
    def choices():
        rows = map(json.loads, shop.read(LAYOUT.runs).splitlines())
        return {(r["anchor"], r["test"], r["order"], r["choice"], str(r["scores"])) for r in rows}

    recorded = choices()
    shop.write({LAYOUT.runs: None})
    command = shlex.join([sys.executable, "-IS", "agents/rule_judge.py"])
    assert (
        shop.gatebook("judge", "calibrate", "support", "--replicas=1", "--model-command", command).code == 0
    )
    assert choices() == recorded


def test_a_new_capture_has_the_recorded_hashes(shop):
    record, ticket = f"{LAYOUT.surfaces}/5146/capture.json", "data/tickets/5146.txt"
    recorded = json.loads(shop.read(record))["run"]
    agent = sys.executable, "agents/reply.py", ticket
    assert (
        shop.gatebook(
            "judge", "capture", "support", "5146", "--replace", "--input", ticket, "--", *agent
        ).code
        == 0
    )
    assert json.loads(shop.read(record))["run"] == recorded


@pytest.mark.parametrize("claim", ["low", "high"])
def test_the_computed_level_replaces_the_claim(shop, claim):
    text, report = (
        f"# Ours\r\nagents:\r\n  support: {{trust: §, {MODELS}}}  # high\r\n",
        shop.read(LAYOUT.report),
    )
    shop.write({REGISTRY: text.replace("§", claim), LAYOUT.report: "Trust: high\n"})
    run = shop.gatebook("judge", "register", "support")
    assert shop.read(REGISTRY) == text.replace("§", "medium")
    assert shop.read(LAYOUT.report) == report
    assert f"medium (it was {claim})" in run.out
    assert "What high needs:\n  - every anchor is self-made" in run.out
    assert "Wrote" not in shop.gatebook("judge", "register", "support").out


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({f"{LAYOUT.surfaces}/5146/fetched/order.txt": "paid: 1.00\n"}, "parity is broken"),
        ({LAYOUT.rubric: "Be fair.\n"}, "stale"),
    ],
)
def test_trust_goes_down_with_the_evidence(shop, files, reason):
    shop.write(files)
    done = json.loads(shop.gatebook("judge", "register", "support", "--format", "json").out)
    assert (done["claimed"], done["trust"], done["nextLevel"]) == ("medium", "low", "medium")
    assert reason in done["needs"][0]["reason"]
    assert "trust: low" in shop.read(REGISTRY)


def test_a_judge_that_the_registry_lacks_is_entered(shop):
    shop.write({REGISTRY: None})
    shop.gatebook("judge", "register", "support")
    assert shop.read(REGISTRY) == "agents:\n  support:\n    trust: medium\n"
    assert not shop.verdict("check", "--only", "judges").blocked
