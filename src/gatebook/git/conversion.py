"""Converting a file between its form on disk and its form in git, as git's attributes and settings say."""

import tempfile

from gatebook.git.process import Git, GitFailed, decode


def stored(git: Git, path: str, data: bytes) -> bytes:
    """Return what git would store for a file with these bytes."""
    return _through_blob(git, data, [f"--path={path}"], ["blob"])


def checked_out(git: Git, path: str, data: bytes) -> bytes:
    """Return what git would write to disk for these stored bytes."""
    return _through_blob(git, data, ["--no-filters"], ["--filters", f"--path={path}"])


def _through_blob(git: Git, data: bytes, writing: list[str], reading: list[str]) -> bytes:
    # git converts only on the way to or from an object, which is kept out of the repository.
    with tempfile.TemporaryDirectory(prefix="gatebook-") as folder:
        aside = git.configured([("core.safecrlf", "false")], GIT_OBJECT_DIRECTORY=folder)
        blob = decode(_run(aside, ["hash-object", "-w", "--stdin", *writing], data)).strip()
        return _run(aside, ["cat-file", *reading, blob], b"")


def _run(git: Git, args: list[str], data: bytes) -> bytes:
    with git.start(*args) as process:
        output, errors = process.communicate(data)
    if process.returncode:
        raise GitFailed(args[0], errors)
    return output
