"""One interface to a commit, the index and a folder on disk."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum

from gatebook.formats.errors import MAX_DOCUMENT_BYTES, Cause, Unreadable, too_large
from gatebook.formats.text import decode
from gatebook.git import paths

_MAX_LINK_HOPS = 40


class Kind(Enum):
    FILE = "file"
    FOLDER = "folder"
    SYMLINK = "symlink"
    SUBMODULE = "submodule"


class Tree(ABC):
    """A set of files. Only `resolve`, `document` and `text` follow symlinks, and never out of the tree."""

    @abstractmethod
    def kind(self, path: str) -> Kind | None: ...

    @abstractmethod
    def children(self, folder: str) -> Sequence[str]:
        """Return the sorted names in a folder; empty where there is no such folder."""

    @abstractmethod
    def files(self, folder: str = paths.ROOT) -> Sequence[str]:
        """Return the sorted paths of everything but folders, at any depth under `folder`."""

    @abstractmethod
    def read(self, path: str) -> bytes:
        """Return a file's bytes, or a symlink's target. Look at `size` first, or use `document`."""

    @abstractmethod
    def size(self, path: str) -> int: ...

    @abstractmethod
    def blob_id(self, path: str) -> str: ...

    def sizes(self, files: Sequence[str]) -> list[int]:
        return [self.size(path) for path in files]

    def files_named(self, name: str) -> Sequence[str]:
        """Return those of `files` with this lower-case name, in any letter case."""
        return [path for path in self.files() if f"/{path[-len(name) - 1 :]}".lower().endswith(f"/{name}")]

    def is_tracked(self, path: str) -> bool:
        return self.kind(path) is not None

    def ignored(self, patterns: Sequence[str]) -> Sequence[str]:
        """Return the untracked files that git ignores and that may match the patterns. A commit has none."""
        return ()

    def resolve(self, path: str) -> str | None:
        """Return where `path` leads, or None if that is nowhere or outside the tree."""
        if path.startswith("/"):
            return None
        done: list[str] = []
        pending = path.split("/")[::-1]
        hops = 0
        while pending:
            part = pending.pop()
            if part in ("", "."):
                continue
            if part == "..":
                if not done:
                    return None
                done.pop()
                continue
            here = "/".join([*done, part])
            kind = self.kind(here)
            if kind is None:
                return None
            if kind is not Kind.SYMLINK:
                done.append(part)
                continue
            target = self.read(here).decode(errors="surrogateescape")
            hops += 1
            if target.startswith("/") or hops > _MAX_LINK_HOPS:
                return None
            pending.extend(target.split("/")[::-1])
        return "/".join(done) or paths.ROOT

    def document(self, path: str) -> bytes:
        """Return the bytes of a Markdown, YAML or other small file. Raises Unreadable."""
        target = self.resolve(path)
        if target is None and self.kind(path) is Kind.SYMLINK:
            hint = "Point the link at a file in the repository, or replace it with the file."
            raise Unreadable(Cause.MISSING, "the symlink leads to no file in the repository", hint)
        if target is None:
            raise Unreadable(Cause.MISSING, "there is no such file", "Add the file, or correct its name.")
        if self.kind(target) is not Kind.FILE:
            raise Unreadable(Cause.MISSING, "it is not a regular file", "Replace it with a file.")
        if (size := self.size(target)) > MAX_DOCUMENT_BYTES:
            raise too_large("the file", size, MAX_DOCUMENT_BYTES)
        return self.read(target)

    def text(self, path: str) -> str:
        """Return a small file's text, with LF line ends and no BOM. Raises Unreadable."""
        return decode(self.document(path))
