"""Calibrations that are killed, interrupted or started twice."""

import select
import signal
import subprocess
from contextlib import contextmanager

import pytest

from tests.support import judges
from tests.support.calibration import calibrate, lay_out, questions, right
from tests.support.models import ScriptedModel

# It answers four calls. Each later one says so on a pipe, and then waits for the file `go`.
JUDGE = """
n=0; until ( set -C; : > ../call-$n ) 2> /dev/null; do n=$((n + 1)); done
if [ $n -ge 4 ]; then
  echo > ../waiting
  until [ -e ../go ]; do sleep 0.05; done
fi
echo '{"feedback": "", "score_a": 1, "score_b": 0, "choice": "A"}'
"""
COMMAND = ["gatebook", "judge", "calibrate", "summary", "--replicas=2", "--jobs=2", "--model-name=judge"]
TOTAL = 12


@pytest.fixture
def project(repo):
    return lay_out(repo, judges.anchors(2))


@contextmanager
def stalled(project):
    """A real calibration, with four judgments made and two calls under way."""
    pipe = project.path.parent / "waiting"
    subprocess.run(["mkfifo", pipe], check=True)
    with (
        pipe.open("r+b", buffering=0) as waiting,
        subprocess.Popen(
            [*COMMAND, "--model-command", JUDGE],
            cwd=project.path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A test run in the background would hand down an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
    ):
        try:
            for _ in range(2):
                assert select.select([waiting], [], [], 60)[0]
                waiting.read(1)
            yield process
        finally:
            process.kill()


def release(project):
    (project.path.parent / "go").touch()


def resume(project):
    calls = calibrate(project, ScriptedModel(right, name="judge")).calls
    assert len(questions(project)) == len(set(questions(project))) == TOTAL
    return calls


def test_a_kill_loses_only_the_calls_under_way(project):
    with stalled(project) as process:
        process.kill()
    assert resume(project) == TOTAL - 4


def test_ctrl_c_keeps_the_calls_under_way_and_leaves_a_true_report(project):
    with stalled(project) as process:
        process.send_signal(signal.SIGINT)
        assert any(line.startswith("Stopping") for line in process.stderr)
        release(project)
        assert process.wait() == 130
        assert "Not finished: 6 of 12" in process.stdout.read()
    assert project.verdict("check", "--only", "judges").rules("error") == []
    assert resume(project) == TOTAL - 6


def test_a_second_calibration_waits_and_repeats_nothing(project):
    with stalled(project) as process:
        calls = calibrate(
            project, ScriptedModel(right, name="judge"), notify=lambda line: release(project)
        ).calls
        assert (calls, process.wait()) == (0, 0)
    assert resume(project) == 0
