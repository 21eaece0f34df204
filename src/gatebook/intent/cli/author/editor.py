"""Handing a file to the user's editor."""

import os
import re
import shlex
import signal
import subprocess
import textwrap
from collections.abc import Iterable
from pathlib import Path

from gatebook.model import CannotCheck
from gatebook.render.printable import printable

_OPENING = "<!-- gatebook: this comment is not saved."
_GUIDE = re.compile(rf"^{re.escape(_OPENING)}.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)


def with_guide(text: str, guide: Iterable[str]) -> str:
    lines = (
        textwrap.fill(re.sub("-+>", "->", printable(line)), 78, subsequent_indent="  ") for line in guide
    )
    return "\n".join([text.rstrip("\n"), "", _OPENING, "", *lines, "-->\n"])


def without_guide(text: str) -> str:
    return _GUIDE.sub("", text).strip() + "\n"


def edit(path: Path, has_terminal: bool) -> None:
    command = os.getenv("VISUAL") or os.getenv("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    cure = "Set EDITOR to an editor that waits, such as `nano` or `code --wait`, or answer the prompts."
    # While the editor has the terminal, Ctrl-C is meant for it.
    handler = signal.signal(signal.SIGINT, lambda *_: None) if has_terminal else None
    try:
        words = shlex.split(command, posix=os.name != "nt")
        stdin = None if has_terminal else subprocess.DEVNULL
        code = subprocess.run([*words, str(path)], stdin=stdin, check=False).returncode
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise CannotCheck(f"cannot start the editor `{command}`: {reason}", cure) from None
    finally:
        if handler:
            signal.signal(signal.SIGINT, handler)
    if code:
        kept = f"Whatever it saved is in {path}."
        raise CannotCheck(f"the editor `{command}` ended with status {code}", f"{kept} {cure}")
