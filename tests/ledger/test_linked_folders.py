"""A symlinked folder must not take a ledger out of its gates' sight."""

from pathlib import Path

import pytest

ROW = '{"outcome": "success"}\n'
LINKED = {".gatebook": Path("state"), "state/effectiveness.jsonl": ROW}


@pytest.mark.parametrize(
    ("link", "ledger"),
    [
        (".gatebook", "calibration.jsonl"),
        (".supervibe", "memory/effectiveness.jsonl"),
        (".gepa/agents/a/calibration", "runs.jsonl"),
    ],
)
def test_a_new_link_blocks_in_every_mode(repo, link, ledger):
    repo.fork({f"state/{ledger}": ROW})
    repo.stage({link: Path("../" * link.count("/") + "state")})
    verdicts = [repo.verdict("check", "--only", "ledger", *mode) for mode in ([], ["--staged"])]
    repo.commit()
    for verdict in *verdicts, repo.review("--only", "ledger"):
        assert [(f["rule"], f["path"]) for f in verdict.errors] == [("ledger/not-a-file", f"{link}/{ledger}")]


@pytest.mark.parametrize(
    ("policy", "blocks"), [("{}", True), ("exclude: [.gatebook/effectiveness.jsonl]", False)]
)
def test_an_old_link_blocks_only_new_rows(repo, policy, blocks):
    repo.fork(LINKED | {".gatebook.yml": policy})
    repo.commit({"state/notes.txt": "Other work."})
    assert not repo.review().blocked
    repo.commit({"state/effectiveness.jsonl": ROW * 2})
    assert repo.review().blocked == blocks
