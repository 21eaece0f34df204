"""Real processes on a real terminal, stopped halfway."""

import os
import pty
import select
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.intent.authors import FOLDER, GOOD, MARKER, SPEC, author, eval_path, exists, typed

_PATIENCE = 60


@contextmanager
def halfway(repo):
    """The first eval is saved, and the outcome of the second is typed."""
    near, far = pty.openpty()
    command = [sys.executable, "-m", "gatebook", "evals", "author", FOLDER]

    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a test run in the background inherits SIG_IGN

    with subprocess.Popen(
        command, cwd=repo.path, stdin=far, stdout=far, stderr=far, preexec_fn=hear_ctrl_c
    ) as run:
        try:
            for line in [*(typed(GOOD[1]) + GOOD[2][0]).split("\n"), None]:
                seen = b""
                while not seen.endswith(b"> "):
                    assert select.select([near], [], [], _PATIENCE)[0], seen
                    seen += os.read(near, 4096)
                if line is not None:
                    os.write(near, f"{line}\n".encode())
            yield run
        finally:
            run.kill()
            os.close(near)
            os.close(far)


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_stopped_run_resumes_with_every_line_that_was_typed(repo, sent, code):
    repo.commit(SPEC)
    with halfway(repo) as process:
        assert "another gatebook is writing" in author(repo, "").err
        process.send_signal(sent)
        assert process.wait(_PATIENCE) == code
    assert (repo.read(MARKER), exists(repo, eval_path(2))) == ("1\n", False)
    run = author(repo, typed(("", *GOOD[2][1:]), GOOD[3]))
    assert "Resuming after AC1" in run.out
    assert (run.code, exists(repo, MARKER)) == (0, False)
    assert GOOD[2][0] in repo.read(eval_path(2))
