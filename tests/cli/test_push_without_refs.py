"""`gatebook hook pre-push`, where git's list of refs does not reach it."""

import os
import subprocess

import pytest

from tests.support.hooks import accepted, install, refused, script
from tests.support.ledgers import LOG, POLISHED, START, policy, row
from tests.support.repo import Repo

EDITED = "ledger/row-edited"
HOOK = 'gatebook hook pre-push --remote "$1"'


@pytest.fixture
def clone(repo, tmp_path):
    server = Repo.init(tmp_path / "server.git", "--bare")
    repo.git("remote", "add", "origin", server.path.as_uri())
    repo.commit(policy() | {LOG: START, "skills/old/SKILL.md": "old debt\n"})
    repo.git("push", "--set-upstream", "origin", "main")
    return repo


def by_hand(repo, stdin=subprocess.DEVNULL):
    command = ["gatebook", "hook", "pre-push"]
    return subprocess.run(command, cwd=repo.path, stdin=stdin, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(
    "commands",
    [f"exec {HOOK} < /dev/null", f"true | {HOOK}", f"cat > /dev/null\nexec {HOOK}", f"exec {HOOK} <&-"],
    ids=["null", "empty-pipe", "used-up", "closed"],
)
def test_the_current_branch_is_checked(clone, commands):
    script(clone, "pre-push", commands)
    clone.commit({LOG: START + row(4)})
    assert "checks the current branch" in accepted(clone, "push")
    clone.commit({LOG: POLISHED + row(4)})
    assert EDITED in refused(clone, "push")


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pty")
def test_a_terminal_is_not_waited_for(clone):
    clone.commit({LOG: POLISHED})
    ours, theirs = os.openpty()
    run = by_hand(clone, theirs)
    os.close(ours)
    os.close(theirs)
    assert (run.returncode, EDITED in run.stdout) == (1, True)


@pytest.mark.parametrize("commands", [None, HOOK, f"set -e # cat\ncd logs && exec {HOOK}"])
def test_gits_own_empty_list_is_nothing_to_push(clone, commands):
    if commands:
        script(clone, "pre-push", commands)
    else:
        install(clone, "plain", "pre-push")
    clone.git("switch", "--create", "topic")
    clone.commit({LOG: POLISHED})
    assert "Nothing to check" in accepted(clone, "push", "origin", "main")
    assert by_hand(clone, subprocess.PIPE).returncode == 1


@pytest.mark.parametrize("start", [["--create", "topic"], ["--create", "topic", "origin/main"], ["--detach"]])
def test_a_branch_that_was_never_pushed_is_held_to_the_default_branch(clone, start):
    clone.git("switch", *start)
    clone.commit({LOG: START + row(4)})
    assert by_hand(clone).returncode == 0
    clone.commit({".gatebook.yml": "ledgers: []\n", LOG: POLISHED})
    assert EDITED in by_hand(clone).stdout


def test_what_the_upstream_has_is_not_checked_until_the_default_branch_takes_it(clone):
    clone.git("switch", "--create", "topic")
    clone.commit({LOG: POLISHED})
    clone.git("push", "--set-upstream", "origin", "topic:other-name")
    assert "Nothing to check" in by_hand(clone).stdout
    clone.switch("main")
    clone.git("merge", "topic")
    assert EDITED in by_hand(clone).stdout


def test_a_branch_that_is_behind_passes_and_one_that_was_rewritten_does_not(clone):
    clone.commit({LOG: START + row(4)})
    clone.git("push")
    clone.git("reset", "--hard", "HEAD~")
    assert by_hand(clone).returncode == 0
    clone.commit({LOG: START + row(5)})
    assert "ledger/row-" in by_hand(clone).stdout


def test_the_remote_is_the_branchs_own(clone):
    clone.git("remote", "rename", "origin", "forge")
    clone.commit({LOG: START + row(4)})
    assert "Passed: 1 subject" in by_hand(clone).stdout


def test_with_no_remote_every_commit_is_new_and_with_no_commit_nothing_passes(repo):
    assert by_hand(repo).returncode == 2
    repo.commit(policy() | {LOG: START})
    repo.commit({LOG: POLISHED})
    assert EDITED in by_hand(repo).stdout
