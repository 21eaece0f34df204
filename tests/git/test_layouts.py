"""Every kind of repository that git can open gives the same verdict."""

import os
import subprocess

import pytest

from tests.support.ledgers import LOG, POLISHED, START, found, policy, row
from tests.support.repo import Repo

EDIT = [("row-edited", 2)]
BROKEN_SKILLS = {f"skills/s{number}/SKILL.md": f"no frontmatter {number}\n" for number in range(6)}


def refuses_only_the_edit(repo):
    for content, expected in (START + row(4), []), (POLISHED, EDIT):
        repo.stage({LOG: content})
        assert found(repo.verdict("check")) == found(repo.verdict("check", "--staged")) == expected
    repo.commit()
    assert found(repo.verdict("check", "--base", "HEAD~")) == EDIT


@pytest.fixture
def started(repo):
    repo.commit(policy() | {LOG: START, "far/away.txt": "text\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
    return repo


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_storage_formats(tmp_path, option):
    if subprocess.run(["git", "init", option, tmp_path / "probe"], capture_output=True).returncode:
        pytest.skip(f"this git has no {option}")
    repo = Repo.init(tmp_path / "repo", option)
    repo.commit(policy() | {LOG: START})
    refuses_only_the_edit(repo)
    assert found(repo.verdict("audit")) == EDIT


def test_split_index(started):
    started.git("config", "core.splitIndex", "true")
    refuses_only_the_edit(started)


def test_sparse_index(started):
    started.commit(BROKEN_SKILLS)
    started.git("config", "index.sparse", "true")
    started.git("sparse-checkout", "init", "--cone")
    assert not (started.path / LOG).exists()
    assert started.verdict("check").rules("error") == ["skills/no-frontmatter"] * 6
    assert started.verdict("check", "--staged").findings == []
    started.git("sparse-checkout", "set", "logs")
    started.stage({LOG: POLISHED})
    assert found(started.verdict("check", "--staged")) == EDIT


def test_intent_to_add_is_not_staged(started):
    started.write(BROKEN_SKILLS)
    started.git("add", "--intent-to-add", "skills")
    assert started.verdict("check", "--staged").results == {}
    assert started.verdict("check").blocked


@pytest.mark.parametrize("linked", [False, True])
def test_shallow_clone_and_its_worktree(started, tmp_path, linked):
    started.commit()
    repo = started.clone(tmp_path / "shallow", "--depth=1")
    if linked:
        repo.git("worktree", "add", tmp_path / "linked")
        repo = Repo(tmp_path / "linked")
    refuses_only_the_edit(repo)
    audit = repo.gatebook("audit")
    assert audit.code == 2
    assert "git fetch --unshallow" in audit.err


@pytest.mark.parametrize("command", [["audit"], ["check", "--only=skills"], ["check", "--base=HEAD~7"]])
def test_partial_clone_fetches_in_batches(started, tmp_path, command):
    for count in range(1, 7):
        started.commit({LOG: START + "".join(map(row, range(4, 4 + count)))})
    started.commit(BROKEN_SKILLS | {LOG: POLISHED})
    clone = started.clone(tmp_path / "partial", "--filter=blob:none", "--no-checkout")
    clone.git("sparse-checkout", "init", "--cone")
    clone.git("checkout", "main")
    before = set(clone.path.glob(".git/objects/pack/*.promisor"))
    verdict = clone.verdict(*command)
    assert verdict.blocked
    assert verdict.findings == started.verdict(*command).findings
    assert 1 <= len(set(clone.path.glob(".git/objects/pack/*.promisor")) - before) <= 2


def test_partial_clone_without_its_remote(started, tmp_path):
    started.commit({LOG: POLISHED})
    clone = started.clone(tmp_path / "partial", "--filter=blob:none")
    clone.git("remote", "set-url", "origin", (tmp_path / "gone").as_uri())
    assert not clone.verdict("check").blocked
    run = clone.gatebook("audit")
    assert run.code == 2
    assert "missing from this partial clone" in run.err


def test_treeless_clone(started, tmp_path):
    started.commit({LOG: POLISHED})
    assert found(started.clone(tmp_path / "partial", "--filter=tree:0").verdict("audit")) == EDIT


@pytest.mark.parametrize("how", ["replace", "graft"])
def test_history_cannot_be_hidden(started, how):
    started.commit({LOG: POLISHED})
    tip = started.commit()
    if how == "replace":
        started.git("replace", "--graft", tip)
    else:
        started.write({".git/info/grafts": f"{tip}\n"})
    assert started.git("rev-list", "HEAD") == tip
    assert found(started.verdict("audit")) == EDIT


def test_autocrlf(started, tmp_path):
    clone = started.clone(tmp_path / "windows", "--config=core.autocrlf=true")
    assert clone.read(LOG) == START.replace("\n", "\r\n")
    for content, expected in (START, []), (START + row(4), []), (POLISHED, EDIT):
        clone.write({LOG: content.replace("\n", "\r\n")})
        assert found(clone.verdict("check")) == expected
        clone.stage()
        assert found(clone.verdict("check", "--staged")) == expected


def test_unborn_head(repo):
    assert repo.verdict("hook").results == {}
    repo.stage(policy() | {LOG: "torn\n"})
    for command in ["check"], ["check", "--staged"], ["hook"]:
        assert repo.verdict(*command).rules("error") == ["ledger/invalid-row"]
    assert repo.gatebook("audit").code == 2


def test_submodule_is_a_repository_of_its_own(started, tmp_path):
    outer = Repo.init(tmp_path / "outer")
    outer.commit(policy() | {LOG: START})
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", started.path.as_uri(), "skills/inner")
    outer.commit()
    refuses_only_the_edit(Repo(outer.path / "skills/inner"))
    refuses_only_the_edit(outer)


def test_amend_is_compared_with_the_commit_that_it_replaces(started):
    started.stage({LOG: POLISHED})
    assert "--amend" in started.verdict("hook").errors[0]["hint"]


def test_index_that_cannot_be_locked(started):
    started.git("config", "core.splitIndex", "true")
    started.stage({LOG: POLISHED})
    started.write({".git/index.lock": ""})
    before = set(started.path.rglob("*"))
    assert found(started.verdict("check", "--staged")) == EDIT
    assert set(started.path.rglob("*")) == before


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="root may write anywhere")
def test_read_only_checkout(started):
    started.stage({LOG: POLISHED})
    subprocess.run(["chmod", "-R", "a-w", started.path], check=True)
    try:
        assert found(started.verdict("check", "--staged")) == found(started.verdict("hook")) == EDIT
    finally:
        subprocess.run(["chmod", "-R", "u+w", started.path], check=True)
