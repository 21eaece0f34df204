"""Temporary workspaces, each of which runs one test file at a time, and the outcome of such a run."""

import os
import signal
import site
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from queue import LifoQueue

from pydantic import BaseModel, ValidationError

from gatebook.git import paths
from gatebook.git.tree import Tree
from gatebook.model import CannotCheck, Progress
from gatebook.parallel import Answer, Item, map_in_threads, usable_cores
from gatebook.skills.proof import Failure
from gatebook.skills.run_tests.copies import Copy, Snapshot, remove
from gatebook.skills.run_tests.mutants import Mutant

_PROGRAMS = Path(__file__).with_name("child")
_MAX_OUTPUT_BYTES = 4 * 2**20
_MAX_REPORT_BYTES = 2**16
_SUPERVISOR_GRACE_SECONDS = 30
# Each workspace has a whole copy of the tree.
_MAX_WORKSPACES = 8


@dataclass(frozen=True)
class Invocation:
    """A test file, and how to start it. The paths are the tree's."""

    skill: str
    test: str
    working_folder: str
    seconds: float


@dataclass(frozen=True)
class Outcome:
    """What became of one run of a test file, in words that are the same each time."""

    # None for a pass.
    failure: Failure | None = None
    detail: str = ""
    line: int | None = None
    needs_pytest: bool = False
    seconds: float = 0
    # Whether the mutated behaviour was called.
    reached: bool = False


class Workspace:
    """A folder with a copy of the tree, a home folder and a temporary folder."""

    def __init__(self, folder: str, snapshot: Snapshot, python: str, stop_pipe: "_StopPipe") -> None:
        self._folder = folder
        self._copy = Copy(snapshot, f"{folder}/repository")
        self._python = python
        self._stop_pipe = stop_pipe

    def run(self, invocation: Invocation, mutant: Mutant | None = None) -> Outcome:
        """Run a test file in a fresh copy, with the mutant in place if there is one. Raises once stopped."""
        self._stop_pipe.raise_if_closed()
        self._clear()
        trace, report = f"{self._folder}/reached", f"{self._folder}/report.json"
        if mutant:
            self._copy.write(mutant.path, mutant.content(trace))
        imports = [paths.join(invocation.skill, name) for name in (".", "scripts", "src")]
        arguments = map(self._in_copy, [invocation.test, *imports, paths.ROOT])
        started = time.monotonic()
        ending = self._run_supervised(
            [self._python, str(_PROGRAMS / "harness.py"), report, *arguments], invocation
        )
        seconds = time.monotonic() - started
        self._stop_pipe.raise_if_closed()
        found = _outcome(ending, _read_report(report), invocation.seconds)
        return replace(found, seconds=seconds, reached=os.path.exists(trace))

    def _in_copy(self, path: str) -> str:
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
        self._copy.restore(self._stop_pipe.raise_if_closed)

    def _run_supervised(self, command: list[str], invocation: Invocation) -> str:
        """Run the command under a supervisor, and return the supervisor's last line."""
        limits = [str(invocation.seconds), str(_MAX_OUTPUT_BYTES)]
        with subprocess.Popen(
            [sys.executable, "-I", "-S", str(_PROGRAMS / "supervisor.py"), *limits, *command],
            cwd=self._in_copy(invocation.working_folder),
            env=_environment(self._python, f"{self._folder}/home", f"{self._folder}/tmp"),
            stdin=self._stop_pipe.read_end,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as supervisor:
            try:
                printed = supervisor.communicate(timeout=invocation.seconds + _SUPERVISOR_GRACE_SECONDS)[0]
            except subprocess.TimeoutExpired:
                supervisor.kill()
                printed = supervisor.communicate()[0]
        leader, _, ending = printed.decode().partition("\n")
        if leader and not ending:
            # The supervisor itself was killed, so the test's group is still there.
            with suppress(OSError):
                os.killpg(int(leader), signal.SIGKILL)
        return ending


@dataclass(frozen=True)
class Workspaces:
    """One workspace for each thread."""

    idle: LifoQueue[Workspace]
    stop_pipe: "_StopPipe"
    progress: Progress

    def map(
        self, task: str, work: Callable[[Workspace, Item], Answer], items: Sequence[Item]
    ) -> list[Answer]:
        """Return each item's answer, in order. An error stops the runs that are under way."""

        def in_a_workspace(item: Item) -> Answer:
            workspace = self.idle.get()
            try:
                return work(workspace, item)
            finally:
                self.idle.put(workspace)

        def report(done: int) -> None:
            self.progress(task, done, len(items))

        return map_in_threads(
            in_a_workspace, items, self.idle.qsize(), on_progress=report, on_error=self.stop_pipe.close
        )


@contextmanager
def temporary_workspaces(tree: Tree, python: str, progress: Progress) -> Iterator[Workspaces]:
    """Yield workspaces for the tree. However the block ends, no process or file of theirs outlasts it."""
    snapshot = Snapshot(tree)
    idle: LifoQueue[Workspace] = LifoQueue()
    try:
        with _stopping_on_signals() as stop_pipe:
            folder = os.path.realpath(tempfile.mkdtemp(prefix="gatebook-"))
            try:
                for _ in range(min(usable_cores(), _MAX_WORKSPACES)):
                    idle.put(Workspace(tempfile.mkdtemp(prefix="", dir=folder), snapshot, python, stop_pipe))
                yield Workspaces(idle, stop_pipe, progress)
            finally:
                remove(folder)
    except OSError as error:
        cure = "Point TMPDIR at a writable folder with room for a copy of the repository for each core."
        raise CannotCheck(f"cannot run the tests in a temporary copy: {error}", cure) from None


class _ReportedFailure(BaseModel):
    test: str | None
    line: int | None
    error: str | None
    module: str | None
    status: int | None


class _Report(BaseModel):
    passed: int
    failure: _ReportedFailure | None
    needs_pytest: bool


class _Stopped(Exception):
    """The run was called off."""


class _StopPipe:
    """A pipe whose closing stops every supervisor. It also closes when this process dies."""

    def __init__(self) -> None:
        self.read_end, write_end = os.pipe()
        self._write_ends = [write_end]

    def close(self) -> None:
        # One `pop`, and no lock, since a signal handler may call this in the middle of another call.
        try:
            os.close(self._write_ends.pop())
        except IndexError:
            return

    def raise_if_closed(self) -> None:
        if not self._write_ends:
            raise _Stopped


def _outcome(ending: str, written: bytes, limit: float) -> Outcome:
    """Return the outcome, from the supervisor's last line and the harness's report."""
    if ending == "hung":
        return Outcome(Failure.HUNG, f"the file did not end within the limit of {limit:g} s")
    if ending == "flooded":
        return Outcome(Failure.FLOODED, f"the file printed more than {_MAX_OUTPUT_BYTES // 2**20} MiB")
    if not ending.lstrip("-").isdigit():
        return Outcome(Failure.CRASHED, "the process that watched the test was stopped")
    if (status := int(ending)) < 0:
        names = {number.value: number.name for number in signal.Signals}
        return Outcome(Failure.CRASHED, f"the file was ended by {names.get(-status, f'signal {-status}')}")
    try:
        report = _Report.model_validate_json(written)
    except ValidationError:
        return Outcome(Failure.CRASHED, f"Python exited with status {status} before the tests had ended")
    if report.needs_pytest:
        return Outcome(Failure.FAILED, "the file needs pytest", needs_pytest=True)
    if report.failure:
        return Outcome(Failure.FAILED, _described(report.failure), report.failure.line)
    if status:
        return Outcome(Failure.CRASHED, f"Python exited with status {status} after the tests had ended")
    return (
        Outcome() if report.passed else Outcome(Failure.EMPTY, "the file has no test, or each one is skipped")
    )


def _described(failure: _ReportedFailure) -> str:
    """Describe a failure without the exception's text, which may hold a time, an address or a path."""
    who = _quoted(failure.test) if failure.test else "the file"
    if failure.module:
        return f"{who} needs the module {_quoted(failure.module)}, which the tests' Python cannot find"
    if failure.error:
        return f"{who} raised {_quoted(failure.error)}"
    return f"{who} exited with status {failure.status}" if failure.status else f"{who} passed unexpectedly"


def _quoted(name: str) -> str:
    return f"`{name[:100].replace('`', '')}`"


@contextmanager
def _stopping_on_signals() -> Iterator[_StopPipe]:
    """Yield a pipe that Ctrl-C, SIGTERM and SIGHUP close. They take their effect once the block has ended."""
    stop_pipe = _StopPipe()
    caught: list[int] = []

    def catch(number: int, frame: object) -> None:
        caught.append(number)
        stop_pipe.close()

    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    former = {
        number: signal.signal(number, catch)
        for number in (numbers if threading.current_thread() is threading.main_thread() else ())
        if signal.getsignal(number) not in (signal.SIG_IGN, None)
    }
    try:
        yield stop_pipe
    finally:
        stop_pipe.close()
        os.close(stop_pipe.read_end)
        for number, handler in former.items():
            signal.signal(number, handler)
        if caught:
            raise KeyboardInterrupt if caught[0] == signal.SIGINT else SystemExit(128 + caught[0])


def _read_report(file: str) -> bytes:
    if not os.path.isfile(file):
        return b""
    with open(file, "rb") as opened:
        return opened.read(_MAX_REPORT_BYTES)


def _environment(python: str, home: str, temporary: str) -> dict[str, str]:
    """Return the tests' variables. Of ours they get only those that locate programs and libraries."""
    folders = [os.path.dirname(python), *filter(os.path.isabs, os.get_exec_path())]
    libraries = {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}
    return libraries | {
        "PATH": os.pathsep.join(dict.fromkeys(folders)),
        "HOME": home,
        "TMPDIR": temporary,
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONDONTWRITEBYTECODE": "1",
        # TMPDIR may lie inside a repository, which a test's `git` must not find.
        "GIT_CEILING_DIRECTORIES": os.path.dirname(home),
    }
