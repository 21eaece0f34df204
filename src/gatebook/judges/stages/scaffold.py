"""The templates of a judge's files, and where new files may go."""

import re
import shlex
from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from string import Template

from gatebook.formats.text import quoted
from gatebook.judges.layout import Layout
from gatebook.model import CannotCheck

_SAFE_NAME = re.compile(r"\w(?:[\w.-]{0,62}\w)?")
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?", re.IGNORECASE)


def filled(template: str, layout: Layout) -> bytes:
    text = resources.files(__package__).joinpath("templates", template).read_text(encoding="utf-8")
    names = {"name": layout.name, "argument": shlex.quote(layout.name), "folder": layout.folder}
    return Template(text).substitute(names).encode()


def check_name(name: str, what: str, taken: Iterable[str]) -> None:
    """It becomes a folder, which has to check out on every system."""
    if not _SAFE_NAME.fullmatch(name) or _WINDOWS_DEVICE.fullmatch(name):
        cure = "Use up to 64 letters, digits and `_`, with `-` or `.` only between them."
        raise CannotCheck(f"{quoted(name)} cannot be {what}, since it names a folder", cure)
    for other in taken:
        if other != name and other.casefold() == name.casefold():
            cause = f"{quoted(name)} differs from {quoted(other)} only in letter case"
            raise CannotCheck(cause, "Use that name, or another one altogether.")


def place(root: Path, path: str) -> Path:
    """Where a path leads, which a symlink must not take out of the project."""
    try:
        target = (root / path).resolve()
    except (OSError, RuntimeError):
        raise CannotCheck(f"{path} is behind a loop of symlinks", "Remove the link.") from None
    if not target.is_relative_to(root):
        raise CannotCheck(f"{path} leads out of {root}", "Replace the symlink with a real file or folder.")
    return target


def names_in(folder: Path) -> list[str]:
    return [each.name for each in folder.iterdir()] if folder.is_dir() else []
