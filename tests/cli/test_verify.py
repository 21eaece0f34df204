import shutil

import pytest

from gatebook import __version__
from gatebook.authoring.files import write_all
from gatebook.engine import approval, run
from gatebook.git import changes
from gatebook.git.repository import Repository
from gatebook.model import Approval
from gatebook.render import evidence
from scripts.generate import ROOT
from tests.support.ledgers import LOG, POLISHED, START, policy


@pytest.fixture
def blocked(repo):
    repo.fork(policy() | {LOG: START})
    shutil.copytree(ROOT / "examples/docs", repo.path / "docs")
    repo.commit({LOG: POLISHED})
    return repo


def tamper(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


@pytest.mark.parametrize(
    "command",
    [["check", "--base", "main"], ["check", "--base", "main", "--only", "intent", "docs"], ["audit"]],
)
def test_evidence_verifies_in_another_clone_after_more_work(blocked, tmp_path, command):
    blocked.gatebook(*command, "--evidence", tmp_path / "out")
    blocked.commit({LOG: None})
    assert blocked.clone(tmp_path / "clone").gatebook("verify", tmp_path / "out").code == 0


def test_staged_evidence_verifies_after_the_commit(blocked, tmp_path):
    blocked.stage({LOG: ""})
    blocked.gatebook("check", "--staged", "--evidence", tmp_path)
    blocked.commit()
    assert "Verified. The verdict on the staged files" in blocked.gatebook("verify", tmp_path).out


def test_working_tree_evidence_holds_while_the_files_do(blocked, tmp_path):
    blocked.gatebook("check", "--evidence", tmp_path)
    assert blocked.gatebook("verify", tmp_path).code == 0
    blocked.write({LOG: POLISHED + "{}\n"})
    assert blocked.gatebook("verify", tmp_path).code == 1


@pytest.mark.parametrize(
    ("name", "old", "new", "told"),
    [
        (
            "gatebook.yml",
            "verdict: fail",
            "verdict: pass",
            '`verdict` is "pass" in the file, and "fail" by git',
        ),
        ("gatebook.yml", "severity: error", "severity: note", "`results[0].findings[0].severity`"),
        ("gatebook.yml", "policy: sha256:", "policy: sha256:0", "`policy`"),
        ("gatebook.yml", "schema: 1\n", "schema: 1\nsigned: true\n", "`signed`"),
        ("gatebook.yml", "approval: null", "approval: granted", "`approval`"),
        ("docs/specs/refund-approval/gate-2a-eval-intent.yml", "overall: ", "overall: 1", "`overall`"),
    ],
)
def test_any_difference_is_named(blocked, tmp_path, name, old, new, told):
    blocked.gatebook("check", "--base", "main", "--evidence", tmp_path)
    tamper(tmp_path / name, old, new)
    verified = blocked.gatebook("verify", tmp_path / "gatebook.yml")
    assert verified.code == 1
    assert told in verified.out


def test_line_ends_and_the_tools_version_are_no_difference(blocked, tmp_path):
    blocked.gatebook("check", "--base", "main", "--evidence", tmp_path)
    file = tmp_path / "gatebook.yml"
    tamper(file, __version__, "0.0.1")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert blocked.gatebook("verify", file).code == 0


@pytest.mark.parametrize("state", [Approval.GRANTED, Approval.MISSING, Approval.NOT_REQUIRED])
def test_approval_is_taken_from_the_file_and_said_to_be(repo, tmp_path, state):
    repo.fork()
    repo.commit({".gatebook.yml": "exclude: [a]"})
    with Repository.require(repo.path) as opened:
        change = changes.between(opened, "main", "HEAD")
        write_all(
            tmp_path, evidence.documents(approval.settle(run.check(change), state, "so it was"), change)
        )
    verified = repo.gatebook("verify", tmp_path)
    assert verified.code == 0
    assert "as the file states it" in verified.out


@pytest.mark.parametrize(
    "text", ["", "a: [", "tool: x\nschema: 2", "tool: x\nschema: 1\nmode: range\nbase: --all"]
)
def test_other_files_are_exit_2(repo, text):
    repo.write({"e.yml": text})
    assert repo.gatebook("verify", "e.yml").code == 2


def test_commits_that_the_clone_lacks_are_exit_2(blocked, tmp_path):
    blocked.gatebook("check", "--base", "main", "--evidence", tmp_path)
    clone = blocked.clone(tmp_path / "clone", "--single-branch", "--branch=main")
    assert "names no commit" in clone.gatebook("verify", tmp_path).err
