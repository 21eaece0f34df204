"""The program that runs one command within limits, and ends every process that it started.

Arguments: SECONDS OUTPUT_BYTES COMMAND... It prints the command's process id, and then `hung`, `flooded`,
`stopped` or the exit status. It stops when standard input closes, so also when gatebook is killed outright.
"""

import os
import resource
import select
import signal
import sys
import time

_PR_SET_CHILD_SUBREAPER = 36
_MAX_FILE_BYTES = 2**30
_SECONDS_TO_EXIT = 10


def main(seconds: float, output_bytes: int, command: list[str]) -> None:
    _adopt_orphans()
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda *_: None)
    output, output_end = os.pipe()
    child = os.fork()
    if not child:
        _execute(command, output_end)
    try:
        os.write(1, b"%d\n" % child)
        ending = _watch(child, output, signals, time.monotonic() + seconds, output_bytes)
    finally:
        _end_all(child)
    os.write(1, ending.encode())


def _adopt_orphans() -> None:
    """On Linux, become the parent of any process that leaves the group and loses its own parent."""
    if sys.platform == "linux":
        try:
            import ctypes
        except ImportError:
            return
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _execute(command: list[str], output_end: int) -> None:
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output_end, 1)
        os.dup2(output_end, 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if not 0 <= resource.getrlimit(resource.RLIMIT_FSIZE)[0] <= _MAX_FILE_BYTES:
            resource.setrlimit(resource.RLIMIT_FSIZE, (_MAX_FILE_BYTES, _MAX_FILE_BYTES))
        os.execv(command[0], command)
    finally:
        os._exit(127)


def _watch(child: int, output: int, signals: int, deadline: float, bytes_left: int) -> str:
    while (left := deadline - time.monotonic()) > 0:
        ready = select.select([0, output, signals], [], [], left)[0]
        if 0 in ready or (signals in ready and set(os.read(signals, 4096)) != {signal.SIGCHLD}):
            return "stopped"
        ended, status = os.waitpid(child, os.WNOHANG)
        # Drained after the wait, so that all output counts however the two processes are scheduled.
        if select.select([output], [], [], 0)[0]:
            bytes_left -= len(os.read(output, 2**20))
        if bytes_left < 0:
            return "flooded"
        if ended:
            return str(os.waitstatus_to_exitcode(status))
    return "hung"


def _end_all(leader: int) -> None:
    _kill(-leader)
    deadline = time.monotonic() + _SECONDS_TO_EXIT
    while time.monotonic() < deadline:
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return
        # Each one that dies hands its own children to us, for the next round.
        for child in _children():
            _kill(-child)
            _kill(child)
        time.sleep(0.002)


def _children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(name))
        except (OSError, IndexError):
            continue
    return found


def _kill(target: int) -> None:
    try:
        os.kill(target, signal.SIGKILL)
    except OSError:
        return


if __name__ == "__main__":
    main(float(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
