"""One worker's place, where it runs one test file at a time."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

from gatebook.git import paths
from gatebook.skills.run_tests import interpreter, outcome
from gatebook.skills.run_tests.copies import Copy, Original, remove
from gatebook.skills.run_tests.gutting import Gutting
from gatebook.skills.run_tests.lifeline import Lifeline
from gatebook.skills.run_tests.outcome import Outcome

_PROGRAMS = Path(__file__).with_name("child")
_MAX_REPORT_BYTES = 2**16
_WARDEN_GRACE_SECONDS = 30


@dataclass(frozen=True)
class Call:
    """A test file, and how to start it. The paths are the tree's."""

    skill: str
    test: str
    working_folder: str
    seconds: float


class Bench:
    def __init__(self, folder: str, original: Original, python: str, lifeline: Lifeline) -> None:
        self._folder = folder
        self._copy = Copy(original, f"{folder}/repository")
        self._python = python
        self._lifeline = lifeline

    def run(self, call: Call, gutting: Gutting | None = None) -> Outcome:
        """Raises Stopped once the lifeline is cut."""
        self._lifeline.checkpoint()
        self._clear()
        trace, report = f"{self._folder}/reached", f"{self._folder}/report.json"
        if gutting:
            self._copy.write(gutting.path, gutting.content(trace))
        imports = [paths.join(call.skill, name) for name in (".", "scripts", "src")]
        arguments = map(self._place, [call.test, *imports, paths.ROOT])
        started = time.monotonic()
        ending = self._watched([self._python, str(_PROGRAMS / "harness.py"), report, *arguments], call)
        seconds = time.monotonic() - started
        self._lifeline.checkpoint()
        found = outcome.read(ending, _start_of(report), call.seconds)
        return replace(found, seconds=seconds, reached=os.path.exists(trace))

    def _place(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._copy.root, path))

    def _clear(self) -> None:
        if os.path.islink(self._folder) or not os.path.isdir(self._folder):
            remove(self._folder)
            os.makedirs(self._folder)
        os.chmod(self._folder, 0o700)
        for entry in list(os.scandir(self._folder)):
            if entry.path != self._copy.root:
                remove(entry.path)
        for name in "home", "tmp":
            os.mkdir(f"{self._folder}/{name}")
        # Ends pytest's upward search for settings, which would go on into the machine's temporary folder.
        Path(self._folder, "pytest.ini").touch()
        self._copy.restore(self._lifeline.checkpoint)

    def _watched(self, command: list[str], call: Call) -> str:
        """Run the command under a warden, and give the warden's last word."""
        limits = [str(call.seconds), str(outcome.MAX_OUTPUT_BYTES)]
        with subprocess.Popen(
            [sys.executable, "-I", "-S", str(_PROGRAMS / "warden.py"), *limits, *command],
            cwd=self._place(call.working_folder),
            env=interpreter.environment(self._python, f"{self._folder}/home", f"{self._folder}/tmp"),
            stdin=self._lifeline.watched_end,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as warden:
            try:
                said = warden.communicate(timeout=call.seconds + _WARDEN_GRACE_SECONDS)[0]
            except subprocess.TimeoutExpired:
                warden.kill()
                said = warden.communicate()[0]
        leader, _, ending = said.decode().partition("\n")
        if leader and not ending:
            # The warden itself was killed, so the test's group is still there.
            with contextlib.suppress(OSError):
                os.killpg(int(leader), signal.SIGKILL)
        return ending


def _start_of(file: str) -> bytes:
    if not os.path.isfile(file):
        return b""
    with open(file, "rb") as opened:
        return opened.read(_MAX_REPORT_BYTES)
