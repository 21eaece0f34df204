"""A hook that changes to a subfolder before it runs gatebook, as husky's do in a monorepo."""

import pytest

from tests.support.hooks import accepted, refused, script
from tests.support.ledgers import LOG, POLISHED, START, policy, row
from tests.support.repo import Repo

WAYS = {
    "staged": ["commit"],
    "all": ["commit", "--all"],
    "path": ["commit", LOG],
    "git-dir": ["--git-dir=.git", "commit"],
    "work-tree": ["--git-dir=.git", "--work-tree=.", "commit", "--all"],
}


@pytest.fixture(params=["main", "linked", "separate"])
def checkout(request, tmp_path):
    options = [f"--separate-git-dir={tmp_path / 'elsewhere'}"] if request.param == "separate" else []
    repo = Repo.init(tmp_path / "repo", *options)
    repo.commit(policy() | {LOG: START, "apps/web/index.js": ""})
    if request.param == "linked":
        repo.git("worktree", "add", "--quiet", "nested/linked")
        repo = Repo(repo.path / "nested/linked")
    return repo


@pytest.mark.parametrize("way", WAYS)
def test_the_commit_is_judged_as_from_the_top(checkout, way):
    script(checkout, "pre-commit", "cd apps/web && exec gatebook hook pre-commit")
    put = checkout.write if way in ("all", "path", "work-tree") else checkout.stage
    put({LOG: START + row(4)})
    assert "Passed: 1 subject" in accepted(checkout, *WAYS[way], "--message=work")
    put({LOG: POLISHED + row(4)})
    assert f"../../{LOG}:2: error" in refused(checkout, *WAYS[way], "--message=work")


def test_the_working_tree_and_named_paths_are_found_too(checkout):
    script(checkout, "pre-commit", f"cd apps && exec gatebook check ../{LOG}")
    assert "Passed: 1 subject" in accepted(checkout, "commit", "--allow-empty", "--message=work")


def test_a_work_tree_with_no_link_to_its_git_directory(repo, tmp_path):
    repo.commit(policy() | {LOG: START, "apps/index.js": ""})
    script(repo, "pre-commit", "cd apps && exec gatebook hook pre-commit")
    git_dir = (repo.path / ".git").rename(tmp_path / "dotfiles.git")
    commit = (f"--git-dir={git_dir}", "--work-tree=.", "commit", "--all", "--message=work")
    repo.write({LOG: START + row(4)})
    assert "Passed: 1 subject" in accepted(repo, *commit)
    repo.write({LOG: POLISHED + row(4)})
    assert "ledger/row-edited" in refused(repo, *commit)


@pytest.mark.parametrize("stage", ["pre-push", "pre-receive"])
def test_a_push_is_judged_as_from_the_top(checkout, tmp_path, stage):
    server = Repo.init(tmp_path / "server.git", "--bare")
    push = ("push", server.path.as_uri(), "HEAD:refs/heads/main")
    guarded, folder = (checkout, "apps") if stage == "pre-push" else (server, "hooks")
    script(guarded, stage, f"cd {folder} && exec gatebook hook {stage}")
    accepted(checkout, *push)
    checkout.commit({LOG: POLISHED})
    assert "ledger/row-edited" in refused(checkout, *push)
