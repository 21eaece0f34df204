"""A checkout that another user owns, as in a container."""

import pytest

from gatebook.git.repository import Repository
from tests.support.ledgers import LOG, POLISHED, START, found, policy

EDIT = [("row-edited", 2)]


@pytest.fixture
def staged(repo):
    repo.commit(policy() | {LOG: START, ".gitattributes": "*.jsonl filter=a=b\n"})
    repo.stage({LOG: POLISHED})
    return repo


def test_only_the_named_path_is_trusted(staged, give_away, monkeypatch, tmp_path):
    give_away(staged)
    for value in "", "*", str(tmp_path), f"{tmp_path}/*":
        monkeypatch.setenv("GATEBOOK_SAFE_DIRECTORY", value)
        run = staged.gatebook("check")
        assert run.code == 2
        assert "set GATEBOOK_SAFE_DIRECTORY" in run.err
    (tmp_path / "link").symlink_to(staged.path)
    for value in f"{staged.path}/", ".", str(tmp_path / "link"):
        monkeypatch.setenv("GATEBOOK_SAFE_DIRECTORY", value)
        assert found(staged.verdict("check")) == EDIT


def test_a_caller_may_name_the_path(staged, give_away):
    give_away(staged)
    with Repository.require(staged.path / "logs", safe=staged.path) as opened:
        assert opened.index().read(LOG) == POLISHED.encode()


def test_its_programs_are_not_run_and_nothing_is_written(staged, give_away, monkeypatch, tmp_path):
    program = staged.path / ".git/hooks/post-index-change"
    program.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    program.chmod(0o755)
    for key in "core.fsmonitor", "filter.a=b.clean", "filter.a=b.process":
        staged.git("config", key, str(program))
    staged.git("config", "filter.a=b.required", "true")
    staged.write({LOG: POLISHED.replace("\n", "\r\n")})
    give_away(staged)
    monkeypatch.setenv("GATEBOOK_SAFE_DIRECTORY", str(staged.path))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert staged.verdict("check").rules("error") == ["ledger/row-edited"]
    assert found(staged.verdict("check", "--staged")) == found(staged.verdict("hook")) == EDIT
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_its_transport_is_not_run_to_fetch_a_missing_file(staged, give_away, monkeypatch, tmp_path):
    staged.commit()
    staged.git("config", "uploadpack.allowFilter", "true")
    clone = staged.clone(tmp_path / "partial", "--filter=blob:none")
    clone.git("config", "remote.origin.uploadpack", f"touch '{tmp_path}/ran'; git-upload-pack")
    give_away(clone)
    monkeypatch.setenv("GATEBOOK_SAFE_DIRECTORY", str(clone.path))
    assert clone.gatebook("audit").code == 2
    assert not (tmp_path / "ran").exists()
