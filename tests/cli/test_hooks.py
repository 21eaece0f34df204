"""Real commits, through the real pre-commit and through the plain hook."""

import os
import shutil
import subprocess

import pytest

from scripts.generate import ROOT
from tests.support.ledgers import LOG, POLISHED, START, policy, row
from tests.support.repo import Repo

BROKEN_SKILL = {"skills/a/SKILL.md": "no frontmatter\n"}


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Return this checkout as a repository that pre-commit can install from, and a home for that install."""
    repo = Repo.init(tmp_path_factory.mktemp("gatebook"))
    shutil.copytree(ROOT / "src", repo.path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, repo.path)
    config = f"repos:\n- repo: {repo.path.as_uri()}\n  rev: {repo.commit()}\n  hooks: [{{id: gatebook}}]\n"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("pre-commit")))
        yield {".pre-commit-config.yaml": config}


def pre_commit(repo, *args):
    return subprocess.run(["pre-commit", *args], cwd=repo.path, capture_output=True, text=True)


@pytest.fixture(params=["pre-commit", "plain"])
def guarded(request, repo):
    repo.commit(policy() | {LOG: START})
    if request.param == "plain":
        shutil.copy(ROOT / "hooks/pre-commit", repo.path / ".git/hooks")
    else:
        repo.commit(request.getfixturevalue("published"))
        assert pre_commit(repo, "install").returncode == 0
    return repo


def refusal(repo, *how):
    run = repo.try_git("commit", "--message=work", *how)
    assert run.code == 1
    return run.out + run.err


def test_append_is_committed_and_the_evidence_stays_out_of_the_work_tree(guarded):
    guarded.commit({LOG: START + row(4)})
    assert guarded.git("status", "--porcelain", "--ignored") == ""
    assert "verdict: pass" in guarded.read(".git/gatebook/evidence/gatebook.yml")


@pytest.mark.parametrize("how", [["--all"], [LOG]])
def test_edit_is_refused_whichever_index_git_uses(guarded, how):
    guarded.write({LOG: POLISHED})
    assert f"{LOG}:2: error" in refusal(guarded, *how)


def test_commit_that_only_deletes_is_refused(guarded):
    guarded.git("rm", "--quiet", LOG)
    assert "ledger/deleted" in refusal(guarded)


def test_only_the_index_counts(guarded):
    guarded.stage({LOG: START + row(4)})
    guarded.write({LOG: POLISHED} | BROKEN_SKILL)
    guarded.git("commit", "--message=append")
    guarded.git("commit", "--allow-empty", "--message=nothing staged")
    guarded.stage()
    guarded.write({LOG: START + row(4)})
    assert "ledger/row-edited" in refusal(guarded)


def test_all_files_and_a_range(repo, published):
    repo.fork(published | policy() | {LOG: START} | BROKEN_SKILL)
    everything = pre_commit(repo, "run", "--all-files")
    assert everything.returncode == 1
    assert everything.stdout.count("Blocked:") == 1
    assert "skills/a/SKILL.md:1: error" in everything.stdout
    in_range = ("run", "--from-ref", "main", "--to-ref", "HEAD")
    repo.commit({LOG: START + row(4)})
    assert pre_commit(repo, *in_range).returncode == 0
    repo.commit({LOG: POLISHED + row(4)})
    assert "ledger/row-edited" in pre_commit(repo, *in_range).stdout


def test_first_commit(repo):
    shutil.copy(ROOT / "hooks/pre-commit", repo.path / ".git/hooks")
    repo.stage(policy() | {LOG: "torn\n"})
    assert "ledger/invalid-row" in refusal(repo)
    repo.commit({LOG: START})


@pytest.mark.parametrize("stage", ["pre-commit", "pre-merge-commit", "pre-push", "pre-receive"])
def test_plain_hook_without_gatebook_is_no_pass(tmp_path, stage):
    run = subprocess.run([ROOT / "hooks" / stage], env={"PATH": os.fspath(tmp_path)}, capture_output=True)
    assert run.returncode == 2
    assert b"not on PATH" in run.stderr
