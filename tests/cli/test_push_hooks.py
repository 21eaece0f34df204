"""Real pushes, stopped by pre-push on the way out or by pre-receive on the server."""

import json
import subprocess

import pytest

from tests.support.hooks import MANAGERS, accepted, install, refused
from tests.support.ledgers import LOG, POLISHED, START, policy, row
from tests.support.repo import Repo

ZERO = "0" * 40
EDITED = "ledger/row-edited"
every_door = pytest.mark.parametrize("door", [*MANAGERS, "server"])
plain_doors = pytest.mark.parametrize("door", ["plain", "server"])


@pytest.fixture
def server(repo, tmp_path):
    server = Repo.init(tmp_path / "server.git", "--bare")
    repo.git("remote", "add", "origin", server.path.as_uri())
    return server


def guard(repo, server, door):
    if door == "server":
        install(server, "plain", "pre-receive")
    else:
        install(repo, door, "pre-push")


@pytest.fixture
def clone(repo, server, door):
    repo.commit(policy() | {LOG: START})
    repo.git("push", "origin", "main")
    guard(repo, server, door)
    return repo


def hook(repo, stage, lines, *args):
    command = ["gatebook", "hook", stage, *args]
    return subprocess.run(command, cwd=repo.path, input=lines, capture_output=True, text=True)


@every_door
def test_first_push_checks_every_commit(repo, server, door):
    root = repo.commit(policy() | {LOG: START})
    repo.commit({LOG: POLISHED})
    guard(repo, server, door)
    assert EDITED in refused(repo, "push", "origin", "main")
    assert server.git("for-each-ref") == ""
    accepted(repo, "push", "origin", f"{root}:refs/heads/main")


@every_door
def test_default_branch_keeps_its_rows_even_when_forced(clone, door):
    clone.commit({LOG: START + row(4)})
    accepted(clone, "push", "origin", "main")
    clone.git("commit", "--amend", "--message=reworded")
    accepted(clone, "push", "--force", "origin", "main")
    clone.commit({LOG: POLISHED + row(4)})
    assert EDITED in refused(clone, "push", "origin", "main")
    clone.git("reset", "--hard", "main~2")
    if door != "prek":  # which runs no hook for a push that has no new commit
        assert "ledger/row-" in refused(clone, "push", "--force", "origin", "main")
    clone.commit({LOG: START + row(5)})
    assert "ledger/row-" in refused(clone, "push", "--force", "origin", "main")


@pytest.mark.parametrize("door", ["plain"])
@pytest.mark.parametrize("how", [["cherry-pick"], ["rebase"], ["merge", "--ff-only"]])
def test_push_catches_what_came_in_from_another_branch(clone, how):
    clone.fork()
    clone.commit({LOG: POLISHED})
    clone.switch("main")
    install(clone, "plain", "pre-commit", "pre-merge-commit")
    accepted(clone, *how, "topic")
    assert EDITED in refused(clone, "push", "origin", "main")


@pytest.mark.parametrize("door", ["server"])
def test_insertion_is_only_a_warning_once_it_lands(clone):
    clone.commit(policy(strict=True))
    accepted(clone, "push", "origin", "main")
    clone.commit({LOG: row(0) + START})
    assert f"{LOG}:1: error" in refused(clone, "push", "origin", "main:topic")
    assert f"{LOG}:1: warning" in accepted(clone, "push", "origin", "main")


@every_door
def test_branch_is_judged_against_the_default_branch(clone):
    clone.git("switch", "--create", "topic")
    clone.commit({".gatebook.yml": "ledgers: []\n"})
    accepted(clone, "push", "origin", "topic")
    clone.commit({LOG: POLISHED})
    clone.switch("main")  # what is pushed need not be checked out
    assert EDITED in refused(clone, "push", "origin", "topic")


@plain_doors
def test_branch_may_mend_a_rejected_row_and_be_rebased(clone, server):
    clone.git("switch", "--create", "topic")
    clone.commit({LOG: START + "torn\n"})
    assert "ledger/invalid-row" in refused(clone, "push", "origin", "topic")
    server.git("fetch", clone.path.as_uri(), "topic:topic")  # as if the hook had been skipped
    clone.commit({LOG: START + row(4)})
    accepted(clone, "push", "origin", "topic")
    clone.git("reset", "--hard", "main")
    clone.commit({LOG: START + row(5)})
    accepted(clone, "push", "--force", "origin", "topic")
    assert "Nothing to check" in accepted(clone, "push", "origin", ":topic")


@plain_doors
def test_one_bad_ref_stops_the_whole_push(clone, server):
    before = server.git("for-each-ref")
    clone.fork({LOG: START + row(4)})
    clone.commit({LOG: POLISHED + row(4)})
    clone.git("tag", "--annotate", "--message=release", "v1")
    assert "blocked, by refs/tags/v1." in refused(clone, "push", "origin", "main", "v1")
    assert server.git("for-each-ref") == before


@plain_doors
def test_refs_with_nothing_new_are_not_judged(clone):
    clone.git("tag", "old")
    clone.git("tag", "blob", f"main:{LOG}")
    clone.git("notes", "add", "--message=note")
    refs = ("old", "blob", "refs/notes/commits", "main:refs/heads/copy")
    assert "Nothing to check" in accepted(clone, "push", "origin", *refs)


@plain_doors
def test_orphan_branch_is_held_to_the_default_branchs_policy(clone):
    clone.git("switch", "--orphan", "pages")
    clone.commit({"index.html": "hello\n"})
    accepted(clone, "push", "origin", "pages")
    clone.commit({LOG: "torn\n"})
    assert "ledger/invalid-row" in refused(clone, "push", "origin", "pages")
    assert "ledger/deleted" in refused(clone, "push", "--force", "origin", "pages~:main")


@plain_doors
def test_default_branch_of_another_name(clone, server):
    server.git("branch", "--move", "main", "trunk")
    clone.git("fetch", "--prune")
    clone.git("remote", "set-head", "origin", "--auto")
    clone.commit({LOG: START + row(4)})
    accepted(clone, "push", "origin", "main:trunk")
    assert "ledger/" in refused(clone, "push", "--force", "origin", "main~:trunk")


@pytest.mark.parametrize("door", ["server"])
def test_default_branch_cannot_be_reached_round_the_back(clone, server):
    server.git("symbolic-ref", "HEAD", "refs/heads/never-pushed")
    server.git("symbolic-ref", "refs/heads/alias", "refs/heads/main")
    clone.commit({LOG: START + row(4)})
    accepted(clone, "push", "origin", "main")
    assert "ledger/" in refused(clone, "push", "--force", "origin", "main~:alias")
    assert "make another branch the default" in refused(clone, "push", "origin", ":main")
    assert not (server.path / "gatebook").exists()


@pytest.mark.parametrize("door", ["plain"])
def test_force_push_over_commits_that_were_never_fetched(clone, server, tmp_path):
    other = server.clone(tmp_path / "other")
    other.commit({LOG: START + row(4)})
    other.git("push")
    clone.commit({LOG: START + row(5)})
    assert "Run `git fetch`" in refused(clone, "push", "--force", "origin", "main")


@pytest.mark.parametrize("door", ["plain"])
def test_push_to_a_url(clone, server):
    clone.fork()
    clone.commit({".gatebook.yml": "ledgers: []\n", LOG: POLISHED})
    assert EDITED in refused(clone, "push", server.path.as_uri(), "topic")


def test_server_with_a_work_tree_and_sha256(tmp_path):
    server = Repo.init(tmp_path / "server", "--object-format=sha256")
    server.commit(policy() | {LOG: START})
    server.git("config", "receive.denyCurrentBranch", "updateInstead")
    install(server, "plain", "pre-receive")
    clone = server.clone(tmp_path / "clone")
    clone.commit({LOG: POLISHED})
    assert EDITED in refused(clone, "push")


def test_several_refs_make_one_json_document(repo, tmp_path):
    old = repo.commit(policy() | {LOG: START})
    repo.git("switch", "--detach")
    good, bad = repo.commit({LOG: START + row(4)}), repo.commit({LOG: POLISHED + row(4)})
    lines = f"{ZERO} {bad} refs/heads/topic\n{ZERO} {bad} refs/tags/same\n{old} {good} refs/heads/main\n"
    run = hook(repo, "pre-receive", lines, "--format=json", f"--evidence={tmp_path}")
    report = json.loads(run.stdout)
    assert (run.returncode, report["verdict"]) == (1, "fail")
    assert report["refs"] == [
        {"ref": "refs/heads/main", "verdict": "pass", "base": old, "head": good},
        {"ref": "refs/heads/topic", "verdict": "fail", "base": good, "head": bad},
    ]
    assert [(result["ref"], result["status"]) for result in report["results"]] == [
        ("refs/heads/main", "pass"),
        ("refs/heads/topic", "fail"),
    ]
    assert repo.gatebook("verify", tmp_path / "refs/heads/main/gatebook.yml").code == 0


@pytest.mark.parametrize(
    ("lines", "cause"),
    [("", "no refs"), ("\nmain\n", "line 2 of"), (f"{ZERO} {'1' * 40} refs/heads/a\n", "cannot be read")],
)
def test_bad_input_is_no_pass(repo, lines, cause):
    run = hook(repo, "pre-receive", lines)
    assert run.returncode == 2
    assert cause in run.stderr
