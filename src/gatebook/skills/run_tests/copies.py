"""Temporary copies of a tree, put back in order before each run."""

import os
import posixpath
import stat
import threading
from collections.abc import Callable

from gatebook.git import paths
from gatebook.git.tree import Kind, Tree

# A stale `.pyc` could stand in for a mutated file. The others are no names that git would check out.
_LEFT_OUT = {"__pycache__", ".git", "..", ".", ""}
# A tree does not say which files are executable.
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")
_Stamp = tuple[int, int, int, int, int]


class Snapshot:
    """The files, folders and links that a copy holds. Threads may share it, unlike a tree."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._lock = threading.Lock()
        wanted = [path for path in tree.files() if _LEFT_OUT.isdisjoint(path.split("/"))]
        self.files = [path for path in wanted if tree.kind(path) is Kind.FILE]
        # Asked for together, so that a partial clone fetches them together.
        tree.sizes(self.files)
        # Parents come before their children.
        self.folders = sorted({folder for path in wanted for folder in paths.ancestors(path)} - {paths.ROOT})
        # A link that leads out of the tree is left out; the others lead straight to their targets.
        targets = {path: tree.resolve(path) for path in wanted if tree.kind(path) is Kind.SYMLINK}
        self.links = {
            path: posixpath.relpath(f"/{target}", f"/{paths.parent(path)}")
            for path, target in targets.items()
            if target
        }

    def read(self, path: str) -> bytes:
        with self._lock:
            return self._tree.read(path)


class Copy:
    """A copy on disk. Only what a run has touched is written again, at one `lstat` for each file."""

    def __init__(self, snapshot: Snapshot, root: str) -> None:
        self.root = root
        self._snapshot = snapshot
        self._folders = [root, *(f"{root}/{folder}" for folder in snapshot.folders)]
        self._known = {*self._folders, *(f"{root}/{path}" for path in (*snapshot.files, *snapshot.links))}
        self._stamps: dict[str, _Stamp | None] = {}

    def restore(self, checkpoint: Callable[[], None]) -> None:
        """Make the copy equal to the snapshot. `checkpoint` is called between files, and may raise."""
        touched = [folder for folder in self._folders if self._restore_folder(folder)]
        for path in self._snapshot.files:
            if self._is_stale(location := f"{self.root}/{path}"):
                checkpoint()
                self.write(path, self._snapshot.read(path))
                self._stamps[location] = _stamp(location)
        for path, target in self._snapshot.links.items():
            if self._is_stale(location := f"{self.root}/{path}"):
                remove(location)
                os.symlink(target, location)
                self._stamps[location] = _stamp(location)
        self._stamps |= {folder: _stamp(folder) for folder in touched}

    def write(self, path: str, content: bytes) -> None:
        """Replace a file of a restored copy. It is made anew, so nothing is written through a link."""
        location = f"{self.root}/{path}"
        self._stamps.pop(location, None)
        remove(location)
        mode = 0o755 if content.startswith(_PROGRAM_STARTS) else 0o644
        with open(os.open(location, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)

    def _restore_folder(self, folder: str) -> bool:
        if not self._is_stale(folder):
            return False
        if os.path.islink(folder) or not os.path.isdir(folder):
            remove(folder)
            os.mkdir(folder)
        os.chmod(folder, 0o755)
        for name in os.listdir(folder):
            if f"{folder}/{name}" not in self._known:
                remove(f"{folder}/{name}")
        return True

    def _is_stale(self, location: str) -> bool:
        return location not in self._stamps or self._stamps[location] != _stamp(location)


def _stamp(location: str) -> _Stamp | None:
    try:
        found = os.lstat(location)
    except OSError:
        return None
    return found.st_ino, found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def remove(location: str) -> None:
    """Remove whatever is there, however deep or read-only, and follow no link."""
    try:
        is_folder = stat.S_ISDIR(os.lstat(location).st_mode)
    except FileNotFoundError:
        return
    if not is_folder:
        os.unlink(location)
        return
    os.chmod(location, 0o700)
    pending = [location]
    while pending:
        folder = pending.pop()
        for entry in list(os.scandir(folder)):
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
                continue
            os.chmod(entry.path, 0o700)
            # Moved to the top, so that no path outgrows the system's limit.
            moved = f"{location}/{os.urandom(8).hex()}"
            os.rename(entry.path, moved)
            pending.append(moved)
        if folder != location:
            os.rmdir(folder)
    os.rmdir(location)
