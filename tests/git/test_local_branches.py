"""A branch that somebody is working on is synced with its files, or not at all."""

import pytest

from gatebook.git import local_branches
from tests.support.ledgers import LOG, START, diverge, row, rows
from tests.support.repo import Repo

MERGED = START + rows(5, 4)


@pytest.fixture(params=["own", "linked"])
def worktree(request, repo, tmp_path):
    """Return where `topic` is checked out. `repo` is where the command runs."""
    repo.commit({"gone.py": "1", "same.py": "1"})
    diverge(repo, {LOG: START + row(4)}, {LOG: START + row(5), "new/z.py": "2", "gone.py": None})
    if request.param == "own":
        return repo
    repo.switch("main")
    repo.git("worktree", "add", "--quiet", str(tmp_path / "their work"), "topic")
    return Repo(tmp_path / "their work")


def state(worktree):
    files = (path for path in worktree.path.rglob("*") if path.is_file() and ".git" not in path.parts)
    listings = (worktree.git(*command) for command in (["ls-files", "--stage"], ["show-ref", "--head"]))
    return {path: path.read_bytes() for path in files}, *listings


def sync(repo):
    return repo.gatebook("sync", "--base", "main", "topic")


def refusal(repo, worktree, code=1):
    before = state(worktree)
    run = sync(repo)
    assert (run.code, state(worktree)) == (code, before)
    return run.out + run.err


def test_a_clean_checkout_gets_the_merged_files(repo, worktree):
    worktree.write({"notes.txt": "mine", LOG: worktree.read(LOG)})
    assert sync(repo).code == 0
    assert (worktree.read(LOG), worktree.read("new/z.py")) == (MERGED, "2")
    assert worktree.git("status", "--porcelain") == "?? notes.txt"
    assert worktree.git("reflog", "-1", "--format=%gs", "topic") == "gatebook sync"


def test_a_hooks_variables_do_not_reach_another_worktree(repo, worktree, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(repo.path / ".git"))
        patch.setenv("GIT_INDEX_FILE", ".git/index")
        assert sync(repo).code == 0
    assert (worktree.read(LOG), worktree.git("status", "-s"), repo.git("status", "-s")) == (MERGED, "", "")


def test_the_branchs_hooks_do_not_run(repo, worktree, tmp_path):
    hooks = ["hooks/reference-transaction", "hooks/post-index-change", "hooks/post-merge"]
    worktree.write(dict.fromkeys(hooks, f"#!/bin/sh\ntouch '{tmp_path}/ran'\n"))
    for hook in hooks:
        (worktree.path / hook).chmod(0o755)
    worktree.commit()
    repo.git("config", "core.hooksPath", "hooks")
    assert (sync(repo).code, (tmp_path / "ran").exists()) == (0, False)


@pytest.mark.parametrize("is_staged", [False, True])
def test_changes_that_are_not_committed(repo, worktree, is_staged):
    (worktree.stage if is_staged else worktree.write)({"same.py": "2"})
    assert f"it has changes in {worktree.path} that are not committed" in refusal(repo, worktree)


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_rows_that_status_does_not_show(repo, worktree, flag):
    worktree.git("update-index", flag, LOG)
    worktree.write({LOG: START + rows(4, 6)})
    assert "cannot be updated" in refusal(repo, worktree)


@pytest.mark.parametrize("path", ["new/z.py", "new", "new/z.py/inner"])
def test_an_ignored_file_in_the_way(repo, worktree, path):
    repo.write({".git/info/exclude": "new\n"})
    worktree.write({path: "mine"})
    assert f"would overwrite the untracked file `{path}`" in refusal(repo, worktree)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("rebase main", "a rebase of it"),
        ("rebase --apply main", "a rebase of it"),
        ("bisect start topic topic~2", "a bisection of it"),
        ("merge --no-commit --strategy=ours main", "a merge"),
    ],
)
def test_an_operation_under_way(repo, worktree, command, said):
    worktree.try_git(*command.split())
    assert f"{said} is under way" in refusal(repo, worktree)


@pytest.mark.parametrize("lock", ["index.lock", "refs/heads/topic.lock"])
def test_another_git_command_holds_a_lock(repo, worktree, lock):
    (worktree.path / worktree.git("rev-parse", "--git-path", lock)).touch()
    assert lock in refusal(repo, worktree)


def test_a_filter_that_fails_halfway(repo, worktree):
    repo.write({".git/info/attributes": "z.py filter=large\n"})
    for key, value in {"smudge": "false", "clean": "cat", "required": "true"}.items():
        repo.git("config", f"filter.large.{key}", value)
    assert "filter" in refusal(repo, worktree, code=2)


def test_two_checkouts_or_a_missing_one(repo, tmp_path):
    diverge(repo, {LOG: START + row(4)}, {LOG: START + row(5)})
    repo.git("worktree", "add", "--quiet", "--force", str(tmp_path / "second"), "topic")
    assert "several worktrees" in refusal(repo, repo)
    repo.switch("main")
    (tmp_path / "second").rename(tmp_path / "moved")
    assert "git worktree prune" in refusal(repo, repo)


def test_head_and_a_subfolder_with_the_git_directory_elsewhere(tmp_path):
    repo = Repo.init(tmp_path / "repo", f"--separate-git-dir={tmp_path / 'store'}")
    diverge(repo, {LOG: START + row(4)}, {LOG: START + row(5)})
    assert Repo(repo.path / "logs").gatebook("sync", "--base", "main", "HEAD").code == 0
    assert (repo.read(LOG), repo.git("status", "--porcelain")) == (MERGED, "")


def before(monkeypatch, step, action):
    original = getattr(local_branches, step)
    monkeypatch.setattr(local_branches, step, lambda *args: (action(), original(*args))[1])


@pytest.mark.parametrize("step", ["_require_no_rebase", "_require_room", "_swap"])
def test_a_commit_made_meanwhile_is_kept(repo, worktree, monkeypatch, step):
    made = []
    before(monkeypatch, step, lambda: made.append(worktree.commit({"same.py": "2"})))
    run = sync(repo)
    assert (run.code, "it moved while it was being merged" in run.out) == (1, True)
    assert ([repo.git("rev-parse", "topic")], worktree.git("status", "--porcelain")) == (made, "")


def test_a_branch_with_no_checkout_that_was_reset_meanwhile(repo, monkeypatch):
    diverge(repo, {LOG: START + row(4)}, {LOG: START + row(5)})
    repo.switch("main")
    before(monkeypatch, "_swap", lambda: repo.git("branch", "--force", "topic", "main~"))
    assert (sync(repo).code, repo.git("rev-parse", "topic")) == (1, repo.git("rev-parse", "main~"))


def test_a_worktree_that_switched_meanwhile_keeps_its_own_files(repo, worktree, monkeypatch):
    before(monkeypatch, "_require_room", lambda: worktree.git("switch", "--quiet", "--create", "other"))
    assert sync(repo).code == 0
    assert (worktree.read(LOG), worktree.git("status", "--porcelain")) == (START + row(4), "")
    assert repo.git("show", f"topic:{LOG}") + "\n" == MERGED
