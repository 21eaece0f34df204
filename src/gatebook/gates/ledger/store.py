"""A ledger's rows at any commit, wherever renames and archives have put them."""

from collections.abc import Iterator

from gatebook.gates.ledger.discovery import LedgerJob
from gatebook.gates.ledger.packed import Lines
from gatebook.gates.ledger.settings import LedgerEntry
from gatebook.git.tree import Kind, Tree
from gatebook.readers.errors import MAX_LEDGER_BYTES

LFS_POINTER = b"version https://git-lfs"


def content(tree: Tree, path: str | None) -> bytes:
    """Empty for what is no ledger file: nothing, a symlink, or a file over the limit."""
    readable = path and tree.kind(path) is Kind.FILE and tree.size(path) <= MAX_LEDGER_BYTES
    return tree.read(path) if path and readable else b""


def stand_in(kind: Kind | None, data: bytes) -> str | None:
    """What stands where a ledger's rows should be, if something does."""
    if kind in (Kind.SYMLINK, Kind.SUBMODULE):
        return f"a {kind.value}"
    return "a Git LFS pointer" if data.startswith(LFS_POINTER) else None


class Store:
    def __init__(self, job: LedgerJob) -> None:
        self._job = job
        self._entries: dict[str, list[LedgerEntry]] = {}
        self._names: dict[str, set[str]] = {}
        self._kin: dict[str, set[str]] = {}

    def entries(self, path: str) -> list[LedgerEntry]:
        """The entries that make `path` a ledger."""
        if path not in self._entries:
            self._entries[path] = [] if self._job.is_excluded(path) else self._job.settings.covering(path)
        return self._entries[path]

    def note_rename(self, old: str, new: str) -> None:
        joined = self.names(old) | self.names(new)
        self._names |= dict.fromkeys(joined, joined)
        self.note_rotation(old, new)

    def note_rotation(self, ledger: str, archive: str) -> None:
        joined = self.kin(ledger) | self.kin(archive)
        self._kin |= dict.fromkeys(joined, joined)

    def kin(self, path: str) -> set[str]:
        """The files between which the ledger's rows have been seen to move."""
        return self._kin.get(path, {path})

    def names(self, path: str) -> set[str]:
        """Every name that the ledger has had."""
        return self._names.get(path, {path})

    def archives(self, tree: Tree, path: str) -> list[str]:
        rotating = [entry for entry in self.entries(path) if entry.archive]
        files = (
            file for entry in rotating for file in tree.files(entry.archive_folder) if entry.archives(file)
        )
        return sorted({file for file in files if file != path and self.entries(file)})

    def contents(self, tree: Tree, path: str) -> Iterator[bytes]:
        """The ledger's files in `tree`, under any of its names and in its archives."""
        for file in {*self.kin(path), *self.archives(tree, path)}:
            yield content(tree, file)

    def held(self, tree: Tree, path: str, rows: Lines) -> Lines:
        return rows.held_in(self.contents(tree, path))
