"""The scripts that git runs as hooks: where they are, and what they do with gatebook."""

import os
import re
from pathlib import Path

from gatebook.git.process import decode
from gatebook.git.repository import Repository

_COMMENT = re.compile(r"^\s*#.*", re.MULTILINE)
_CALL = re.compile(r"""\bgatebook(\.exe)?["']?[ \t]+(hook|check)\b""")
# The hook that `init` installs reads its input on gatebook's behalf.
_CALL_OR_READ = re.compile(rf"{_CALL.pattern}|\bgatebook_refs=")
_SEPARATOR = re.compile(r"[\n;]|&&|\|\|")
_READS_NO_INPUT = re.compile(
    r"\s*((if|then|else|!)\s+)*(then|else|fi|set|cd|export|echo|exit|test|\[|command -v|git config|$)(\s|$)"
)
_MAY_TAKE_INPUT = re.compile(r"[|`<]|\$\(")


def folder(repo: Repository) -> Path:
    """Return the folder of the scripts that the user maintains, by `core.hooksPath` where that is set."""
    named = repo.git.run("rev-parse", "--git-path", "hooks").removesuffix("\n")
    found = Path(os.path.realpath(repo.root / named))
    # husky rewrites `.husky/_` at each install, with stubs that run the scripts one level up.
    is_husky = found.name == "_" and (found.parent.name == ".husky" or os.path.isfile(found / "h"))
    return found.parent if is_husky else found


def read(path: Path) -> str:
    """Return a script's text; empty where there is none to read."""
    try:
        return decode(path.read_bytes()) if path.is_file() else ""
    except OSError:
        return ""


def runs_gatebook(script: str) -> bool:
    return bool(_CALL.search(_COMMENT.sub("", script)))


def hands_input_to_gatebook(script: str) -> bool:
    """Return whether a script calls gatebook before anything that could use up or replace its input."""
    code = _COMMENT.sub("", script)
    call = _CALL_OR_READ.search(code)
    if call is None:
        return False
    commands = _SEPARATOR.split(code[: call.start()])
    return all(map(_READS_NO_INPUT.match, commands[:-1])) and not any(map(_MAY_TAKE_INPUT.search, commands))
