"""Adding a gate takes its own folder and one line in `gates.py`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gatebook
from tests.support.repo import Run, Verdict

ROOT = Path(__file__).resolve().parents[1]
LONG = "line\n" * 3


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Return a copy of the package whose `gates.py` has one more line."""
    folder = tmp_path_factory.mktemp("source")
    package = shutil.copytree(Path(gatebook.__file__).parent, folder / "gatebook")
    listing, last = package / "gates.py", "    policy_gate.GATE,\n"
    listing.write_text(listing.read_text().replace(last, f'    __import__("tests.toy").toy.GATE,\n{last}'))
    return folder


@pytest.fixture
def run(repo, source):
    def in_repo(*args):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (source, ROOT)))}
        command = [sys.executable, "-m", "gatebook", *args]
        done = subprocess.run(command, cwd=repo.path, env=environment, capture_output=True, text=True)
        return Run(done.returncode, done.stdout, done.stderr)

    repo.fork({".gatebook.yml": "notes: {max_lines: 2}", "old.note": LONG})
    return in_repo


def test_it_gets_settings_old_debt_loosenings_and_waivers(repo, run):
    repo.commit({"old.note": LONG * 2, "new.note": LONG, ".gatebook.yml": "notes: {max_lines: 9}"})
    review = "check", "--base", "main", "--only", "notes", "--format", "json"
    verdict = Verdict(run(*review))
    assert verdict.rules() == ["notes/too-long", "policy/loosened"]
    assert verdict.rules(state="existing") == ["notes/too-long"]
    assert run("waive", "notes/too-long", "new.note", "--base", "main", "--reason", "It is a list.").code == 0
    repo.commit()
    assert not Verdict(run(*review)).blocked


def test_it_gets_its_command_its_rules_and_each_output(run):
    assert run("notes").out == "2\n"
    assert "Nobody reads it." in run("explain", "notes/too-long").out
    assert "Nobody reads it." in run("check", "--format", "sarif").out
    assert "the note is too long" in run("report", "-o", "-").out
