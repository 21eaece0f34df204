import sys

import pytest

from tests.support.skills import skill_file

TEST = """import unittest
import logic

class T(unittest.TestCase):
    def test_it(self):
        self.assertEqual(logic.double(2), 4)
        self.assertNotEqual(logic.weak(), 2)
"""


@pytest.fixture
def trace(repo, tmp_path):
    """Add a skill on a branch, and return the file that appears when its code runs."""
    ran = tmp_path / "ran"
    logic = f"open({str(ran)!r}, 'w').close()\ndef double(n):\n    return 2 * n\ndef weak():\n    return 1\n"
    repo.fork({"README.md": "# Demo\n"})
    repo.commit({"demo/SKILL.md": skill_file("demo"), "demo/logic.py": logic, "demo/test_logic.py": TEST})
    return ran


def coverage(verdict):
    return verdict.results["skills", "demo"]["metrics"]["coverage"]


def test_code_runs_only_with_the_flag(repo, trace):
    assert coverage(repo.verdict("check")) == 1
    assert repo.gatebook("hook").code == 0
    for command in "hook", "github":
        assert "No such option" in repo.gatebook(command, "--run-tests").err
    repo.write({".gatebook.yml": "skills: {run_tests: true}\n"})
    assert repo.gatebook("check").code == 2
    assert not trace.exists()


def test_the_commit_is_tested_and_not_the_working_tree(repo, trace):
    repo.write({"demo/logic.py": "raise SystemExit(1)\n"})
    assert coverage(repo.review("--run-tests", "--test-python", sys.executable)) == 0.5
    assert trace.exists()
    assert repo.git("status", "--short", "--ignored") == "M demo/logic.py"


def test_verify_runs_code_only_when_both_it_and_the_evidence_say_so(repo, trace, tmp_path):
    repo.review("--evidence", tmp_path / "read")
    assert repo.gatebook("verify", tmp_path / "read", "--run-tests").code == 0
    assert not trace.exists()
    repo.review("--run-tests", "--evidence", tmp_path / "run")
    assert "\nran_tests: true\n" in (tmp_path / "run/gatebook.yml").read_text()
    trace.unlink()
    refused = repo.gatebook("verify", tmp_path / "run")
    assert (refused.code, "add --run-tests" in refused.err, trace.exists()) == (2, True, False)
    assert repo.gatebook("verify", tmp_path / "run", "--run-tests").code == 0
    assert trace.exists()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--test-timeout 5", "need --run-tests"),
        ("--test-python python", "need --run-tests"),
        ("--run-tests --test-timeout 0", "must be above 0"),
        ("--run-tests --test-timeout nan", "must be above 0"),
        ("--run-tests --test-python absent/python", "there is no program `absent/python`"),
        ("--run-tests --test-python true", "`true` does not run as Python"),
    ],
)
def test_bad_options(repo, options, complaint):
    run = repo.gatebook("check", *options.split())
    assert run.code == 2
    assert complaint in run.err
