"""Paths inside a tree: relative to its root, with forward slashes. The root itself is `.`."""

import posixpath
from collections.abc import Iterator

ROOT = "."


def join(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts))


def parent(path: str) -> str:
    return path.rpartition("/")[0] or ROOT


def name(path: str) -> str:
    return path.rpartition("/")[2]


def ancestors(path: str) -> Iterator[str]:
    """Yield the folders that hold `path`, nearest first, ending with the root."""
    while path != ROOT:
        path = parent(path)
        yield path


def is_within(path: str, folder: str) -> bool:
    return folder in (ROOT, path) or path.startswith(folder + "/")


def relative(path: str, folder: str) -> str:
    return path if folder == ROOT else path[len(folder) + 1 :] or ROOT
