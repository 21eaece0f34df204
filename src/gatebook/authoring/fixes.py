"""Safe repairs to the working tree."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gatebook.authoring import files, tail
from gatebook.engine import run
from gatebook.gates import ledger
from gatebook.gates.base import Progress, no_progress
from gatebook.gates.ledger.restoration import restorations
from gatebook.gates.ledger.store import content
from gatebook.git.change import Change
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


def for_ledgers(change: Change, root: Path, progress: Progress) -> Iterator[Fix]:
    job, subjects = run.job_for(ledger.GATE, change, progress)
    for path in subjects:
        if change.head.kind(path) is Kind.FILE:
            tail.refuse_oversize(path, change.head.size(path))
    stamps = {path: _stamp(root / path) for path in subjects}
    for path, new in sorted(restorations(job, subjects).items()):
        raw, old = on_disk(root, path), content(change.head, path)
        if path in stamps and stamps[path] != _stamp(root / path):
            raise _changed_meanwhile(path)
        if raw != old and raw.replace(b"\r\n", b"\n") == old:  # checked out under autocrlf
            new = new.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
        before, after = ({line.text for line in jsonl.lines(data)} for data in (old, new))
        back, undone = len(after - before), len(before - after)
        summary = f"{back:,} restored, {undone:,} of them over an edit" if undone else f"{back:,} restored"
        yield Fix(path, raw, new, f"rows: {summary}" if back else "rows put back in order")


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
        files.write(backups / fix.path, fix.old)
    if on_disk(root, fix.path) != fix.old:
        raise _changed_meanwhile(fix.path)
    if fix.new_path:
        target = _rename(target, root / fix.new_path)
    if fix.new != fix.old or not fix.new_path:
        files.write(target, fix.new)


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
