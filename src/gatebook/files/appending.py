"""Appending to ledgers and notes under one lock: whole or not at all, even when the writer is killed."""

import hashlib
import json
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gatebook.files import tail
from gatebook.model import CannotCheck
from gatebook.rows import records
from gatebook.wording import shell_word

_TIMEOUT_SECONDS = 60
_POLL_SECONDS = 0.01
_ENDING_BYTES = 4096


class _Addition(NamedTuple):
    path: str
    # The size of the file before, and a digest of how it ended, which tells it from another branch's.
    offset: int
    ending: str
    data: bytes


@contextmanager
def locked(folder: Path, lock_file: Path) -> Iterator[None]:
    """Hold the lock on writing in a folder, or raise CannotCheck after a minute's wait."""
    from filelock import FileLock

    # The file stays behind, and the next writer may be another user, as it is outside a container.
    lock = FileLock(lock_file, timeout=_TIMEOUT_SECONDS, mode=0o666)
    try:
        lock.acquire(poll_interval=_POLL_SECONDS)
    except TimeoutError:
        cause = f"another process has been writing in {folder} for {_TIMEOUT_SECONDS} seconds"
        raise CannotCheck(cause, "Try again when it has ended. Nothing was written.") from None
    except OSError as error:
        raise CannotCheck(f"cannot lock {folder}: {error.strerror}", f"Make {lock_file} writable.") from None
    try:
        yield
    finally:
        lock.release()


class Writer:
    """Appends to a project's files, by paths from its root. `Project.writing` makes it and holds the lock.

    A record's file is never appended to: it appears whole, or not at all.
    """

    def __init__(self, root: Path, journal_file: Path, is_left_out: Callable[[str], bool]) -> None:
        self._root = root
        self._journal = journal_file
        self._is_left_out = is_left_out
        self._begun: list[_Addition] = []
        self._created: list[Path] = []

    def append(self, path: str, lines: Iterable[bytes]) -> None:
        """Append lines, which are given without their line ends."""
        self.append_all({path: lines})

    def append_all(self, lines_by_path: Mapping[str, Iterable[bytes]]) -> None:
        """Append to several files as one step: if this process is killed, the next writer finishes it."""
        texts = {path: b"".join(line + b"\n" for line in lines) for path, lines in lines_by_path.items()}
        additions = [self._plan(path, text) for path, text in texts.items() if text]
        with _write_errors(f"keep a journal in {self._journal.parent}"):
            _save_journal(self._journal, additions)
        for addition in additions:
            self._begun.append(addition)
            self._write(addition.path, addition.data)

    def keep(self) -> None:
        """Keep what has been written so far, even if the writer fails later."""
        self._begun.clear()
        self._created.clear()
        self.close()

    def finish_interrupted(self) -> list[str]:
        """Complete what a killed writer began, and return the files' paths. It only ever adds bytes."""
        with _write_errors(f"finish the write that {self._journal} holds"):
            found = [(addition, self._written_so_far(addition)) for addition in _load_journal(self._journal)]
            for addition, _ in found:
                if records.ledger_of(addition.path):
                    _draft_of(self._root / addition.path).unlink(missing_ok=True)
            # With no trace of it in any file, it never began, or the user has discarded it.
            began = any(written and addition.data.startswith(written) for addition, written in found)
            unfinished = [
                (addition, written) for addition, written in found if began and written != addition.data
            ]
            for addition, written in unfinished:
                if records.ledger_of(addition.path):
                    if not os.path.lexists(self._root / addition.path):
                        self._write(addition.path, addition.data)
                elif written is not None and addition.data.startswith(written):
                    self._write(addition.path, addition.data[len(written) :])
                elif (text := addition.data.lstrip(b"\n")) not in self._read(addition.path, 0, -1):
                    self._write(addition.path, self._plan(addition.path, text).data)
        self._created.clear()
        self.close()
        return [addition.path for addition, _ in unfinished]

    def undo(self) -> None:
        """Take back this writer's bytes, unless a program that ignores the lock has written after them."""
        for addition in reversed(self._begun):
            with suppress(OSError):
                written = self._read(addition.path, addition.offset, len(addition.data) + 1)
                if records.ledger_of(addition.path):
                    _draft_of(self._root / addition.path).unlink(missing_ok=True)
                    (self._root / addition.path).unlink()
                elif written and addition.data.startswith(written):
                    os.truncate(self._root / addition.path, addition.offset)
        for made in reversed(self._created):
            with suppress(OSError):
                if made.is_dir():
                    made.rmdir()
                elif not made.stat().st_size:
                    made.unlink()

    def close(self) -> None:
        with suppress(OSError):
            self._journal.unlink()

    def _plan(self, path: str, text: bytes) -> _Addition:
        with _write_errors(f"append to {path}"):
            target = self._target(path)
            holder = Path(path).parent.as_posix() if records.ledger_of(path) else path
            if not (self._root / holder).exists() and self._is_left_out(holder):
                folder = shell_word(Path(holder).parent.as_posix())
                cure = f"Run `git sparse-checkout add {folder}`, so that its rows stay."
                raise CannotCheck(f"{path} is outside this sparse checkout", cure)
            size = target.stat().st_size if target.exists() else 0
            tail.refuse_oversize(path, size + len(text))
            ending = self._before(path, size)
        # Another program's unfinished line keeps its bytes, and must not swallow the new row.
        gap = b"" if ending[-1:] in (b"", b"\n") else b"\n"
        return _Addition(path, size, hashlib.sha256(ending).hexdigest(), gap + text)

    def _target(self, path: str) -> Path:
        target = self._root / path
        if os.path.realpath(target) != str(target) or not target.is_relative_to(self._root):
            cure = "Name a real file inside the project, with no link on the way."
            raise CannotCheck(f"{path} is behind a symlink, or outside the project", cure)
        if target.exists() and not target.is_file():
            raise CannotCheck(f"{path} is not a file", "Move it away, so that the ledger can be there.")
        # The system would let root write to it.
        if target.exists() and not target.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
            raise CannotCheck(f"cannot append to {path}: it is read-only", "Make it writable and try again.")
        return target

    def _write(self, path: str, data: bytes) -> None:
        with _write_errors(f"append to {path}"):
            target = self._target(path)
            self._created += [place for place in (*reversed(target.parents), target) if not place.exists()]
            target.parent.mkdir(parents=True, exist_ok=True)
            place = _draft_of(target) if records.ledger_of(path) else target
            with place.open("ab", buffering=0) as file:
                remaining = memoryview(data)
                while remaining:
                    remaining = remaining[file.write(remaining) :]
                os.fsync(file.fileno())
            if place != target:
                place.replace(target)

    def _written_so_far(self, addition: _Addition) -> bytes | None:
        """Return the bytes in the addition's place, or None if the file before that place has changed."""
        if hashlib.sha256(self._before(addition.path, addition.offset)).hexdigest() != addition.ending:
            return None
        return self._read(addition.path, addition.offset, len(addition.data))

    def _before(self, path: str, offset: int) -> bytes:
        return self._read(path, max(offset - _ENDING_BYTES, 0), min(offset, _ENDING_BYTES))

    def _read(self, path: str, start: int, size: int) -> bytes:
        if not (self._root / path).is_file():
            return b""
        with (self._root / path).open("rb") as file:
            file.seek(start)
            return file.read(size)


def _draft_of(record: Path) -> Path:
    return record.with_name(f".{record.name}.tmp")


def _save_journal(journal: Path, additions: Sequence[_Addition]) -> None:
    listed = [(path, offset, ending, data.hex()) for path, offset, ending, data in additions]
    journal.unlink(missing_ok=True)
    with open(journal, "x", encoding="ascii", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(json.dumps(listed))


def _load_journal(journal: Path) -> list[_Addition]:
    """Return the journal's additions: none if it is someone else's, or torn before its writer began."""
    try:
        if hasattr(os, "geteuid") and journal.lstat().st_uid != os.geteuid():
            return []
        listed = json.loads(journal.read_bytes())
        return [_Addition(path, offset, ending, bytes.fromhex(data)) for path, offset, ending, data in listed]
    except (FileNotFoundError, ValueError, TypeError):
        return []


@contextmanager
def _write_errors(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cure = "Make sure that it is writable and that the disk has room, and try again. No row was lost."
        raise CannotCheck(f"cannot {action}: {error.strerror}", cure) from None
