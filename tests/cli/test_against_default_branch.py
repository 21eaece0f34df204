"""`gatebook hook --against-default-branch`, for `pre-commit run --all-files` in CI."""

import pytest

from tests.support.ledgers import LOG, POLISHED, START, policy, row

HOOK = ("hook", "--against-default-branch")
EDITED = ["ledger/row-edited"]


@pytest.fixture
def server(repo):
    """Return a server with old debt on main, an honest branch, and one whose last commit hides an edit."""
    repo.commit(policy() | {LOG: START, "skills/old/SKILL.md": "old debt\n"})
    repo.fork(name="good")
    repo.commit({LOG: START + row(4)})
    repo.git("switch", "--create", "bad", "main")
    repo.commit({LOG: POLISHED})
    repo.commit({"notes.txt": "x\n"})
    repo.switch("main")
    return repo


@pytest.mark.parametrize("remote", ["origin", "forge"])
def test_only_what_the_branch_brings_blocks(server, tmp_path, remote):
    clone = server.clone(tmp_path / "ci", "--origin", remote)
    clone.git("switch", "--detach", f"{remote}/good")
    assert clone.verdict("hook").blocked
    assert list(clone.verdict(*HOOK).results) == [("ledger", LOG)]
    assert not clone.verdict(*HOOK).blocked
    clone.switch("bad")
    assert clone.verdict(*HOOK).rules("error") == EDITED


def test_changes_that_are_not_committed_count_and_stay_as_they_are(server, monkeypatch):
    for role in "AUTHOR", "COMMITTER":
        monkeypatch.delenv(f"GIT_{role}_EMAIL")
    server.write({LOG: POLISHED, "skills/untracked/SKILL.md": "text\n"})
    before = server.git("status", "--porcelain"), server.git("for-each-ref")
    assert server.verdict(*HOOK).rules("error") == EDITED
    assert (server.git("status", "--porcelain"), server.git("for-each-ref")) == before


def test_staged_files_are_still_judged_alone(server):
    server.switch("bad")
    server.stage({LOG: POLISHED + row(4)})
    assert not server.verdict(*HOOK).blocked


def test_on_the_default_branch_the_last_commit_is_checked(server, tmp_path):
    assert not server.verdict(*HOOK).blocked
    server.git("merge", "--no-ff", "--no-edit", "bad")
    clone = server.clone(tmp_path / "ci")
    assert clone.verdict(*HOOK).rules("error") == EDITED
    clone.git("switch", "--create", "fresh")
    assert clone.verdict(*HOOK).results == {}


@pytest.mark.parametrize(
    "options",
    [
        ["--depth=1", "--branch=bad"],
        ["--depth=1", "--branch=bad", "--no-single-branch"],
        ["--depth=1"],
        ["--single-branch", "--branch=bad"],
    ],
)
def test_a_clone_that_lacks_the_default_branchs_history_is_no_pass(server, tmp_path, options):
    run = server.clone(tmp_path / "ci", *options).gatebook(*HOOK)
    assert (run.code, "fetch-depth: 0" in run.err) == (2, True)


def test_a_checkout_that_is_merely_called_main_is_not_the_default_branch(server, tmp_path):
    clone = server.clone(tmp_path / "ci", "--single-branch", "--branch=bad")
    clone.git("branch", "--move", "main")
    assert clone.gatebook(*HOOK).code == 2


def test_a_default_branch_of_another_name(server, tmp_path):
    server.git("branch", "--move", "trunk")
    clone = server.clone(tmp_path / "ci", "--branch=bad")
    assert clone.verdict(*HOOK).rules("error") == EDITED
    clone.git("remote", "set-head", "origin", "--delete")
    assert "git remote set-head origin --auto" in clone.gatebook(*HOOK).err


def test_a_stage_would_make_it_do_nothing(server):
    assert server.gatebook(*HOOK, "pre-commit").code == 2
