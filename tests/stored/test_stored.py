"""Files as a release wrote them. Never edit a sample: a new format gets a new folder beside these."""

import json
import shutil
from pathlib import Path

import pytest

SAMPLE = Path(__file__).with_name("1")
LOG = "logs/events.jsonl"


@pytest.fixture
def stored(repo, monkeypatch):
    """The history that the evidence is about: a secret is redacted, under a waiver, as the rows arrive."""
    for role in "AUTHOR", "COMMITTER":
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-03-04T10:00:00Z")
    early = ".gatebook.yml", ".gatebook/predictions.jsonl"
    repo.fork({LOG: '{"key": "secret"}\n'} | {path: (SAMPLE / "repo" / path).read_bytes() for path in early})
    shutil.copytree(SAMPLE / "repo", repo.path, dirs_exist_ok=True)
    repo.commit()
    return repo


def test_the_policy_rows_waiver_and_scorecard_hold(stored):
    verdict = stored.review()
    assert verdict.errors == []
    assert "ledger/row-edited" in verdict.rules(state="waived")
    assert verdict.results["outcomes", ".gatebook/effectiveness.jsonl"]["metrics"]["success"] == 1
    assert verdict.results["predictions", ".gatebook/calibration.jsonl"]["metrics"]["proven"] == 1
    assert verdict.results["intent", "docs/specs/export"]["status"] == "overridden"


def test_the_evidence_verifies(stored):
    run = stored.gatebook("verify", SAMPLE / "gatebook.yml")
    assert run.code == 0, run.out + run.err


def test_a_judges_runs_are_read(repo):
    files = "--anchors", SAMPLE / "anchors.jsonl", "--runs", SAMPLE / "runs.jsonl"
    stats = json.loads(repo.gatebook("judge", "stats", *files, "--format", "json").out)
    assert (stats["judgments"], stats["anchor_agreement"]) == (len(files[-1].read_text().splitlines()), 1)
