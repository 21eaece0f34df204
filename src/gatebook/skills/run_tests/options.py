"""`--run-tests` and its related options. They come only from the command line, never from a policy."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

import click

from gatebook.model import CannotCheck, Progress
from gatebook.skills import GATE
from gatebook.terminal.options import together

_DEFAULT_SECONDS, _MOST_SECONDS = 30.0, 86_400.0

options = together(
    click.option(
        "--run-tests",
        is_flag=True,
        help="Run the skills' contract tests. This runs the repository's code, and is no sandbox.",
    ),
    click.option(
        "--test-timeout",
        type=float,
        metavar="SECONDS",
        help=f"The limit for one run of a test file.  [default: {_DEFAULT_SECONDS:g}]",
    ),
    click.option("--test-python", metavar="PATH", help="The Python for the tests.  [default: gatebook's]"),
)

_OLDEST_PYTHON = (3, 9)
_PROBE = f"import sys; print(sys.version_info >= {_OLDEST_PYTHON}); print(sys.executable)"
_PYTHON_CURE = "Give --test-python the path of Python 3.9 or newer, such as .venv/bin/python."


@dataclass(frozen=True)
class Consent:
    """The user's permission to run the repository's code, with the Python and the time limit for it."""

    python: str
    seconds: float

    def tools(self, progress: Progress) -> dict[str, object]:
        """Return the runner of tests, for the skills gate."""
        from gatebook.skills.run_tests.prover import Runner

        return {GATE.name: Runner(self.python, self.seconds, progress)}


def consent(run_tests: bool, seconds: float | None, python: str | None) -> Consent | None:
    """Return what the options permit, or None without `--run-tests`."""
    if not run_tests:
        if seconds is not None or python is not None:
            raise click.UsageError("--test-timeout and --test-python need --run-tests.")
        return None
    if seconds is not None and not 0 < seconds <= _MOST_SECONDS:
        raise click.UsageError(f"--test-timeout must be above 0 and at most {_MOST_SECONDS:g} seconds.")
    return Consent(_find_python(python), seconds or _DEFAULT_SECONDS)


def _find_python(name: str | None) -> str:
    """Return the absolute path of a command, a program or a virtual environment's Python; by default ours."""
    if os.name != "posix":
        raise CannotCheck("--run-tests needs Linux or macOS", "Run it in WSL or in a container.")
    if name is None:
        return sys.executable
    program = shutil.which(name) or shutil.which(os.path.join(name, "bin", "python"))
    if program is None:
        raise CannotCheck(f"there is no program `{name}`", _PYTHON_CURE)
    try:
        # It is asked for its own path, since a version manager's shim needs the user's environment.
        command = [os.path.abspath(program), "-I", "-c", _PROBE]
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        answer = b""
    match os.fsdecode(answer).splitlines()[-2:]:
        case ["True", path] if os.path.isabs(path):
            return path
    raise CannotCheck(f"`{name}` does not run as Python 3.9 or newer", _PYTHON_CURE)
