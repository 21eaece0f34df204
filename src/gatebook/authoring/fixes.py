"""Safe repairs to the working tree."""

import errno
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import IO

from gatebook.authoring import files, tail
from gatebook.engine import run
from gatebook.engine.waivers import Waivers
from gatebook.gates import ledger
from gatebook.gates.base import Progress, no_progress
from gatebook.gates.ledger.restoration import Restoration
from gatebook.gates.ledger.store import content
from gatebook.git import conversion
from gatebook.git.change import Change
from gatebook.git.repository import Repository
from gatebook.git.tree import Kind
from gatebook.model import CannotCheck
from gatebook.readers import disk, jsonl
from gatebook.readers.errors import MAX_LEDGER_BYTES, Unreadable


@dataclass(frozen=True)
class Fix:
    path: str
    # The bytes on disk, whatever git would store; empty where there is no regular file.
    old: bytes
    new: bytes
    # What it does, such as "rows: 2 restored".
    summary: str
    new_path: str | None = None
    is_ledger: bool = False


def on_disk(root: Path, path: str) -> bytes:
    target = root / path
    try:
        return disk.read(target, MAX_LEDGER_BYTES) if target.is_file() and not target.is_symlink() else b""
    except Unreadable as error:
        raise CannotCheck(f"{path}: {error.message}", error.hint) from None
    except OSError as error:
        raise CannotCheck(
            f"cannot read {path}: {error.strerror}", "Make it readable and try again."
        ) from None


def for_ledgers(change: Change, repo: Repository, progress: Progress) -> Iterator[Fix]:
    job, subjects = run.job_for(ledger.GATE, change, progress)
    for path in subjects:
        if change.head.kind(path) is Kind.FILE:
            tail.refuse_oversize(path, change.head.size(path))
    if not (change.history and subjects):
        return
    stamps = {path: _stamp(repo.root / path) for path in subjects}
    restoration = Restoration(job, change.history, Waivers(change).cover)
    for path, new in sorted(restoration.contents(subjects).items()):
        raw, old = on_disk(repo.root, path), content(change.head, path)
        if path in stamps and stamps[path] != _stamp(repo.root / path):
            raise _changed_meanwhile(path)
        converted = new if raw and raw == old else conversion.checked_out(repo.git, path, new)
        yield Fix(path, raw, converted, _summary(old, new), is_ledger=True)


def _summary(old: bytes, new: bytes) -> str:
    before, after = (Counter(jsonl.texts(data)) for data in (old, new))
    back, gone = (after - before).total(), (before - after).total()
    if back and gone:
        return f"rows: {back:,} restored, and {gone:,} edited or doubled ones removed"
    if back or gone:
        return f"rows: {back:,} restored" if back else f"rows: {gone:,} that a merge brought back removed"
    return "rows put back in order"


def has_ledgers(change: Change) -> bool:
    return bool(run.job_for(ledger.GATE, change, no_progress)[1])


def apply(fix: Fix, root: Path, backups: Path | None) -> None:
    """Write the repair. What it replaces may be in no commit, so a copy goes under `backups`."""
    target = root / fix.path
    if not disk.real(target.parent).is_relative_to(root):
        raise CannotCheck(
            f"{fix.path} leads out of the repository", "Replace the symlink above it with a folder."
        )
    if backups and fix.old:
        files.write(_unused(backups / fix.path), fix.old)
    if fix.is_ledger and target.is_file() and not target.is_symlink():
        _rewrite_in_place(target, fix)
        return
    if on_disk(root, fix.path) != fix.old:
        raise _changed_meanwhile(fix.path)
    if fix.new_path:
        target = _rename(target, root / fix.new_path)
    if fix.new != fix.old or not fix.new_path:
        files.write(target, fix.new)


def _unused(path: Path) -> Path:
    """Return the first of PATH, PATH.2, PATH.3 and so on that is free."""
    names = chain([path], (path.with_name(f"{path.name}.{number}") for number in count(2)))
    return next(name for name in names if not os.path.lexists(name))


def _rewrite_in_place(target: Path, fix: Fix) -> None:
    """Change the same file, so that a logger that has it open goes on appending to it."""
    try:
        with target.open("r+b") as file, target.open("ab", buffering=0) as appending:
            if file.read(len(fix.old)) != fix.old:
                raise _changed_meanwhile(fix.path)
            # Room is taken with one append. What a logger writes then lies before it or after it.
            growth, end = len(fix.new) - len(fix.old), len(fix.old)
            if growth > 0:
                if appending.write(b"\n" * growth) != growth:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                end = appending.tell() - growth
            meanwhile = file.read(end - len(fix.old))
            file.seek(0)
            file.write(fix.new + meanwhile)
            file.flush()
            # To shrink it, each row that has arrived since moves up before the file is cut.
            while growth < 0 and (late := _read_from(file, end)):
                file.write(late)
                file.flush()
                end += len(late)
            if growth < 0:
                file.truncate()
            os.fsync(file.fileno())
    except OSError as error:
        cure = "Make it writable, or make room. A copy is in gatebook/before-fix in the git directory."
        raise CannotCheck(f"cannot write {fix.path}: {error.strerror}", cure) from None


def _read_from(file: IO[bytes], offset: int) -> bytes:
    position = file.tell()
    file.seek(offset)
    data = file.read()
    file.seek(position)
    return data


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None


def _changed_meanwhile(path: str) -> CannotCheck:
    return CannotCheck(f"{path} changed while it was being repaired", "Stop its writer and run this again.")


def _rename(source: Path, target: Path) -> Path:
    # By way of a third name: a disk that ignores case takes the two for one file, and may do nothing.
    aside = source.with_name(f".{source.name}.{os.getpid()}.moved")
    try:
        source.rename(aside)
        try:
            if os.path.lexists(target):
                raise CannotCheck(f"{target} is in the way of {source.name}", "Keep one of the two.")
            return aside.rename(target)
        except BaseException:
            aside.rename(source)
            raise
    except OSError as error:
        raise CannotCheck(f"cannot rename {source}: {error.strerror}", "Make its folder writable.") from None
