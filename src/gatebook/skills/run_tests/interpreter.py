"""The Python that runs the tests, and the environment that it gets."""

import os
import shutil
import site
import subprocess
import sys

from gatebook.model import CannotCheck

_OLDEST = (3, 9)
_PROBE = f"import sys; print(sys.version_info >= {_OLDEST}); print(sys.executable)"
_CURE = "Give --test-python the path of Python 3.9 or newer, such as .venv/bin/python."


def find(name: str | None) -> str:
    """The absolute path of a command, a program or a virtual environment's Python; by default our own."""
    if os.name != "posix":
        raise CannotCheck("--run-tests needs Linux or macOS", "Run it in WSL or in a container.")
    if name is None:
        return sys.executable
    program = shutil.which(name) or shutil.which(os.path.join(name, "bin", "python"))
    if program is None:
        raise CannotCheck(f"there is no program `{name}`", _CURE)
    try:
        # It is asked for its own path, since a version manager's shim needs the user's environment.
        command = [os.path.abspath(program), "-I", "-c", _PROBE]
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        answer = b""
    match os.fsdecode(answer).splitlines()[-2:]:
        case ["True", path] if os.path.isabs(path):
            return path
    raise CannotCheck(f"`{name}` does not run as Python 3.9 or newer", _CURE)


def environment(python: str, home: str, temporary: str) -> dict[str, str]:
    """Of our own variables, only those that say where programs and libraries are installed."""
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
