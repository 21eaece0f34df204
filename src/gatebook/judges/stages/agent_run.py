"""One run of an agent's command. Its arguments may hold a key, so no message repeats them."""

import os
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from gatebook.formats.errors import MAX_LEDGER_BYTES, MIB
from gatebook.model import CannotCheck

# The shell's stdin is a pipe that closes when the run ends or gatebook dies, however it dies. A watcher
# then ends the whole process group, so nothing of the agent goes on writing.
_WATCHED = """
exec 3<&0 < "$1"; shift
(read -r _ <&3; kill -s KILL 0) > /dev/null 2>&1 &
exec "$@" 3<&-
"""
_UNCHANGED = "Nothing was captured."


def run(
    command: Sequence[str], stdin: Path, stdout: Path, variables: Mapping[str, str], timeout: float
) -> None:
    """Raises CannotCheck unless the command succeeds in time. Its stderr is the user's."""
    if os.name != "posix":
        raise CannotCheck("`judge capture` needs a POSIX shell", "Run gatebook under WSL.")
    if not shutil.which(command[0]):
        cure = "Give the program and its arguments as separate words. For shell syntax, use `sh -c '...'`."
        raise CannotCheck("the first word of the agent's command is no program that can be run", cure)
    with (
        stdout.open("wb") as output,
        subprocess.Popen(
            ["/bin/sh", "-c", _WATCHED, "sh", stdin, *command],
            stdin=subprocess.PIPE,
            stdout=output,
            env={**os.environ, **variables},
            start_new_session=True,
        ) as process,
    ):
        try:
            code = _wait(process, stdout, timeout)
        finally:
            process.kill()
    if code:
        ending = f"exited with code {code}" if code > 0 else f"was ended by signal {-code}"
        raise CannotCheck(f"the agent {ending}", f"{_UNCHANGED} Mend the command, and run this again.")


def _wait(process: "subprocess.Popen[bytes]", stdout: Path, timeout: float) -> int:
    deadline = time.monotonic() + timeout
    while (code := process.poll()) is None:
        if stdout.stat().st_size > MAX_LEDGER_BYTES:
            cause = f"the agent printed more than {MAX_LEDGER_BYTES // MIB} MiB"
            raise CannotCheck(cause, f"{_UNCHANGED} Have it print one output and stop.")
        if time.monotonic() > deadline:
            cure = f"{_UNCHANGED} Raise --timeout, and see that the agent waits for no terminal."
            raise CannotCheck(f"the agent did not finish in {timeout:g} s", cure)
        time.sleep(0.01)
    return code
