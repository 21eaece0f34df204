"""Real processes that race, die halfway and meet a full disk. Earlier rows stay, and no torn row passes."""

import json
import shlex
import signal
import subprocess
import sys

import pytest

OUTCOMES = ".gatebook/effectiveness.jsonl"
CALIBRATION = ".gatebook/calibration.jsonl"
REFLECTIONS = ".gatebook/reflections.jsonl"
LEARNINGS = ".claude/context/memory/learnings.md"
GATEBOOK = sys.executable, "-B", "-m", "gatebook"
RECORD = "record", "--agent", "reviewer", "--task", "Review", "--confidence", "9", "--read-only", "--notes"
PREDICT = "predict", "task-1", "--agent", "developer", "--type", "fix", "--estimate", "files=1"
REFLECT = "reflect", "task-1", "--actual", "files=90", "--rework-loops", "3"
# The system cuts a write short at the limit. The next one fails, or kills the process if the signal may.
LIMITED = """
import resource, signal, sys
from gatebook.cli.main import run
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
sys.exit(run(sys.argv[3:]))
"""


def limited(repo, size, *args, dies):
    command = [sys.executable, "-B", "-c", LIMITED, str(size), "SIG_DFL" if dies else "SIG_IGN", *args]
    return subprocess.run(command, cwd=repo.path, capture_output=True, text=True)


def at_once(repo, commands):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    writers = [subprocess.Popen([*GATEBOOK, *args], cwd=repo.path, **quiet) for args in commands]
    return sorted(writer.wait() for writer in writers)


def rows(repo, path):
    return [json.loads(line) for line in repo.read(path).splitlines()]


@pytest.fixture
def earlier(repo):
    """A committed ledger, larger than anything else that a writer writes."""
    repo.gatebook(*RECORD, "first " * 2000)
    repo.commit()
    return repo.read(OUTCOMES)


def test_many_writers_lose_nothing(repo, earlier):
    notes = [str(number) * 70_000 for number in range(6)]
    assert at_once(repo, [(*RECORD, note) for note in notes]) == [0] * 6
    assert repo.read(OUTCOMES).startswith(earlier)
    assert sorted(row["notes"] for row in rows(repo, OUTCOMES)[1:]) == notes


def test_one_of_several_racing_predictions_wins(repo):
    assert at_once(repo, [PREDICT] * 4) == [0, 2, 2, 2]
    assert len(rows(repo, ".gatebook/predictions.jsonl")) == 1


@pytest.mark.parametrize("cure", [("fix",), (*RECORD, "next")], ids=["fix", "next writer"])
def test_a_writer_killed_halfway(repo, earlier, cure):
    assert limited(repo, len(earlier) + 60, *RECORD, "killed", dies=True).returncode == -signal.SIGXFSZ
    assert len(repo.read(OUTCOMES)) == len(earlier) + 60
    assert [error["line"] for error in repo.verdict("check").errors] == [2]
    assert repo.gatebook(*cure).code == 0
    assert repo.read(OUTCOMES).startswith(earlier)
    assert rows(repo, OUTCOMES)[1]["notes"] == "killed"
    assert not repo.verdict("check").blocked


def test_a_torn_row_that_the_user_discarded_stays_gone(repo, earlier):
    limited(repo, len(earlier) + 60, *RECORD, "killed", dies=True)
    repo.git("checkout", "--", OUTCOMES)
    repo.gatebook(*RECORD, "next")
    assert [row["notes"] for row in rows(repo, OUTCOMES)[1:]] == ["next"]


def test_another_programs_torn_line_keeps_its_bytes_and_blocks(repo, earlier):
    repo.write({OUTCOMES: earlier + '{"ts": "2026-'})
    repo.gatebook(*RECORD, "next")
    _, torn, added = repo.read(OUTCOMES).splitlines()
    assert (torn, json.loads(added)["notes"]) == ('{"ts": "2026-', "next")
    assert [error["line"] for error in repo.verdict("check").errors] == [2]


@pytest.mark.parametrize("dies", [True, False], ids=["killed", "no room"])
def test_a_record_and_its_notes_are_written_together_or_not_at_all(repo, dies):
    notes = "An old lesson.\n" * 2000
    repo.gatebook(*PREDICT)
    repo.commit({LEARNINGS: notes})
    run = limited(repo, len(notes) + 10, *REFLECT, dies=dies)
    if dies:
        assert (run.returncode, repo.gatebook("fix").code) == (-signal.SIGXFSZ, 0)
    else:
        assert (run.returncode, repo.git("status", "--porcelain")) == (2, "")
        assert repo.gatebook(*REFLECT).code == 0
    assert len(rows(repo, CALIBRATION)) == len(rows(repo, REFLECTIONS)) == 1
    assert repo.read(LEARNINGS).startswith(notes)
    assert repo.read(LEARNINGS).count("Overall") == 1


def test_a_full_disk(repo, earlier):
    script = f"""
        mount -t tmpfs -o size=32k none .gatebook || exit 77
        git checkout -q -- .gatebook
        {shlex.join([*GATEBOOK, *RECORD, "x" * 40_000])}
        echo $?; cat {OUTCOMES}
    """
    if subprocess.run("unshare -rm true", shell=True, capture_output=True).returncode:
        pytest.skip("this system has no private mounts")
    run = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script], cwd=repo.path, capture_output=True, text=True
    )
    if run.returncode == 77:
        pytest.skip("this system does not let a user mount a small disk")
    assert run.stdout == f"2\n{earlier}"
    assert f"cannot append to {OUTCOMES}: No space left on device" in run.stderr


def test_a_read_only_ledger(repo, earlier):
    (repo.path / OUTCOMES).chmod(0o444)
    run = subprocess.run([*GATEBOOK, *RECORD, "next"], cwd=repo.path, capture_output=True, text=True)
    assert (run.returncode, repo.read(OUTCOMES)) == (2, earlier)
    assert f"{OUTCOMES}: it is read-only" in run.stderr
