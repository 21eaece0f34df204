"""Appending to a ledger: locked, and whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock, Timeout

from gatebook.model import CannotCheck

_LOCK_SECONDS = 60


def append(root: Path, ledger: str, rows: Iterable[bytes], lock_folder: Path) -> None:
    path = root / ledger
    if path.resolve() != root.resolve() / ledger:
        raise CannotCheck(f"{ledger} is behind a symlink", "Replace the link with a real file or folder.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock_folder.mkdir(parents=True, exist_ok=True)
        with FileLock(lock_folder / "append.lock", timeout=_LOCK_SECONDS):
            _write(path, b"".join(row + b"\n" for row in rows))
    except Timeout:
        raise CannotCheck(
            f"another gatebook is still writing {ledger}", "Try again when it has ended."
        ) from None
    except OSError as error:
        cure = "Make sure that it is writable and that the disk has room. The file is as it was."
        raise CannotCheck(f"cannot append to {ledger}: {error.strerror}", cure) from None


def _write(path: Path, data: bytes) -> None:
    with path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        remaining = memoryview(data if file.read(1) in (b"", b"\n") else b"\n" + data)
        try:
            while remaining:
                remaining = remaining[file.write(remaining) :]
            os.fsync(file.fileno())
        except BaseException:
            file.truncate(size)
            raise
