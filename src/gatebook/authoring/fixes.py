"""Safe repairs to the working tree."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gatebook.authoring import files
from gatebook.engine import run
from gatebook.gates import ledger
from gatebook.gates.base import Progress
from gatebook.gates.ledger.restoration import restorations
from gatebook.gates.ledger.store import content
from gatebook.git.change import Change
from gatebook.model import CannotCheck
from gatebook.readers import jsonl


@dataclass(frozen=True)
class Fix:
    path: str
    old: bytes
    new: bytes
    # What it does, such as "restore 2 rows".
    summary: str

    def diff(self) -> str:
        old, new = (data.decode(errors="replace").split("\n") for data in (self.old, self.new))
        lines = difflib.unified_diff(old, new, f"a/{self.path}", f"b/{self.path}", lineterm="")
        return "".join(f"{line}\n" for line in lines)


def plan(change: Change, progress: Progress) -> Iterator[Fix]:
    job, subjects = run.job_for(ledger.GATE, change, progress)
    for path, new in sorted(restorations(job, subjects).items()):
        old = content(change.head, path)
        before, after = ({line.text for line in jsonl.lines(data)} for data in (old, new))
        back, undone = len(after - before), len(before - after)
        summary = f"{back:,} restored, {undone:,} of them over an edit" if undone else f"{back:,} restored"
        yield Fix(path, old, new, f"rows: {summary}" if back else "rows put back in order")


def apply(fix: Fix, change: Change, root: Path, backups: Path | None) -> None:
    """Write the repair. What it replaces may be in no commit, so a copy goes under `backups`."""
    target = root / fix.path
    if not target.parent.resolve().is_relative_to(root):
        raise CannotCheck(
            f"{fix.path} leads out of the repository", "Replace the symlink above it with a folder."
        )
    if backups and fix.old:
        files.write(backups / fix.path, fix.old)
    if content(change.head, fix.path) != fix.old and not target.is_symlink():
        raise CannotCheck(
            f"{fix.path} changed while it was being repaired", "Stop its writer and run this again."
        )
    files.write(target, fix.new)
