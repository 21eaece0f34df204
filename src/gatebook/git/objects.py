"""The object database, read through long-lived `git cat-file` processes."""

import contextlib
import hashlib
import os
import subprocess
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from gatebook.git.process import Git, decode
from gatebook.git.promisor import Promisor
from gatebook.git.tree import Kind
from gatebook.model import CannotCheck

_KINDS = {"40000": Kind.FOLDER, "040000": Kind.FOLDER, "120000": Kind.SYMLINK, "160000": Kind.SUBMODULE}
# Any pipe holds this many requests, so writing them all before reading cannot block.
_REQUESTS_PER_WRITE = 50


def blob_id(content: bytes | memoryview, algorithm: str = "sha1") -> str:
    """The id that git gives to a file with this content."""
    digest = hashlib.new(algorithm, b"blob %d\0" % len(content))
    digest.update(content)
    return digest.hexdigest()


class Entry(NamedTuple):
    kind: Kind
    id: str

    @classmethod
    def of(cls, mode: str, object_id: str) -> "Entry":
        return cls(_KINDS.get(mode, Kind.FILE), object_id)


def _missing(object_id: str) -> CannotCheck:
    return CannotCheck(
        f"the object {object_id} is missing from this clone, or damaged",
        "Check in a full clone, made without `--filter` or `--depth`; `git fsck` shows damage.",
    )


class Objects:
    def __init__(self, git: Git, algorithm: str, store: Path) -> None:
        self.git = git
        self._store = store
        self.algorithm = algorithm
        self.empty_tree = hashlib.new(algorithm, b"tree 0\0").hexdigest()
        self._folders: dict[str, Mapping[str, Entry]] = {self.empty_tree: {}}
        self._sizes: dict[str, int] = {}
        self._readers: dict[str, subprocess.Popen[bytes]] = {}
        self._process_id = os.getpid()

    @cached_property
    def promisor(self) -> Promisor | None:
        """None unless this is a partial clone."""
        return Promisor(self.git) if any(self._store.glob("pack/*.promisor")) else None

    def blob_id(self, content: bytes | memoryview) -> str:
        return blob_id(content, self.algorithm)

    def read(self, object_id: str) -> bytes:
        replies = self._ask("--batch", [object_id])
        content = replies.read(self._size_from(replies, object_id))
        if replies.read(1) != b"\n":
            raise _missing(object_id)
        return content

    def sizes(self, object_ids: Iterable[str]) -> list[int]:
        wanted = list(object_ids)
        unknown = [object_id for object_id in dict.fromkeys(wanted) if object_id not in self._sizes]
        if self.promisor:
            self.promisor.fetch(unknown)
        for start in range(0, len(unknown), _REQUESTS_PER_WRITE):
            batch = unknown[start : start + _REQUESTS_PER_WRITE]
            replies = self._ask("--batch-check", batch)
            self._sizes |= {object_id: self._size_from(replies, object_id) for object_id in batch}
        return [self._sizes[object_id] for object_id in wanted]

    def folder(self, tree_id: str) -> Mapping[str, Entry]:
        if tree_id not in self._folders:
            self._folders[tree_id] = self._parse_folder(self.read(tree_id))
        return self._folders[tree_id]

    def close(self) -> None:
        while self._readers:
            _, process = self._readers.popitem()
            with contextlib.suppress(BrokenPipeError), process:
                pass  # leaving the block closes the pipes, which ends git

    def _parse_folder(self, raw: bytes) -> dict[str, Entry]:
        entries, start = {}, 0
        id_bytes = len(self.empty_tree) // 2
        while start < len(raw):
            name_end = raw.index(b"\0", start)
            mode, _, name = decode(raw[start:name_end]).partition(" ")
            start = name_end + 1 + id_bytes
            entries[name] = Entry.of(mode, raw[name_end + 1 : start].hex())
        return entries

    def _ask(self, mode: str, object_ids: list[str]) -> IO[bytes]:
        if self._process_id != os.getpid():
            # A forked copy starts readers of its own: on its parent's pipes, replies would get mixed up.
            self._readers, self._process_id = {}, os.getpid()
        if mode not in self._readers:
            self._readers[mode] = self.git.start("cat-file", mode, stderr=subprocess.DEVNULL)
        process = self._readers[mode]
        assert process.stdin
        assert process.stdout
        with contextlib.suppress(BrokenPipeError):  # the empty reply tells of it
            process.stdin.write("".join(f"{object_id}\n" for object_id in object_ids).encode())
            process.stdin.flush()
        return process.stdout

    def _size_from(self, replies: IO[bytes], object_id: str) -> int:
        header = replies.readline().split()
        if len(header) != 3:
            self.close()  # later replies would be out of step
            raise _missing(object_id)
        return int(header[2])
