"""The project that a command runs in, and its arguments as paths within the repository."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gatebook.engine.gate import Gates
from gatebook.formats import text
from gatebook.git import paths, patterns
from gatebook.git.change import Change
from gatebook.model import CannotCheck

if TYPE_CHECKING:
    from gatebook.engine.project import Project


def gates() -> Gates:
    """Return the gates that the running command was started with."""
    found = click.get_current_context().find_object(Gates)
    assert found
    return found


def project() -> "Project":
    """Return the project that holds the user's folder. Use it in a `with` statement."""
    from gatebook.engine.project import Project

    return Project.find(gates(), Path.cwd())


def starting_folder(arguments: Sequence[str]) -> Path:
    """Return the current folder, unless the arguments name something in another place altogether."""
    here = Path.cwd()
    if not arguments:
        return here
    first = _absolute(arguments[0])
    own = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), None)
    named = next((folder for folder in (first, *first.parents) if (folder / ".git").exists()), None)
    if own == named and first.is_relative_to(own or here):
        return here
    return next(folder for folder in (first, *first.parents) if folder.is_dir())


def within(root: Path, argument: str) -> str:
    """Return the argument as a path from the root. Raises CannotCheck if it is outside."""
    for path in _absolute(argument), text.real(Path(argument)):
        if path.is_relative_to(root):
            return path.relative_to(root).as_posix()
    raise CannotCheck(f"`{argument}` is outside {root}", "Check one repository or folder at a time.")


def current(root: Path) -> str:
    """Return the user's folder as a path from the root."""
    return (
        Path(os.path.relpath(Path.cwd(), root)).as_posix() if Path.cwd().is_relative_to(root) else paths.ROOT
    )


def named(change: Change, root: Path, arguments: Sequence[str]) -> tuple[str, ...]:
    """Return the paths that the arguments name. A mistyped one raises, or it would pass unchecked."""
    found_paths: list[str] = []
    for argument in arguments:
        path = within(root, argument)
        found = change.head.resolve(path)
        if not (found or change.head.kind(path) or change.base.kind(path) or _is_in_history(change, path)):
            if os.path.lexists(argument):
                cure = "It is ignored, empty or not committed. Add it to git, or check a copy elsewhere."
                raise CannotCheck(f"`{argument}` is not among the files being checked", cure)
            raise CannotCheck(f"`{argument}` does not exist", "Correct the path.")
        found_paths += [path, found or path]
    return tuple(sorted(set(found_paths)))


def _absolute(argument: str) -> Path:
    """Return the absolute path, following links in all but the last part, since a subject may be a link."""
    path = Path(os.path.abspath(argument))
    return text.real(path.parent) / path.name


def _is_in_history(change: Change, path: str) -> bool:
    steps = change.history.steps([patterns.literal(path)]) if change.history else []
    return any(paths.is_within(file.path, path) for step in steps for file in step.changes)
