"""The ledgers' part of `gatebook rollup`: folding record files into their JSONL file."""

import os
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from gatebook.engine.project import Project
from gatebook.files import writing
from gatebook.files.appending import Writer
from gatebook.formats import jsonl, text
from gatebook.formats.errors import Unreadable
from gatebook.model import CannotCheck
from gatebook.rows import records
from gatebook.rows.reader import LedgerLine, without_copies

# Were a folder to go, git could take it for renamed, and then every open branch's new record would conflict.
_PLACEHOLDER = ".gitkeep"


@dataclass(frozen=True)
class Folding:
    ledger: str
    # The rows to append, oldest first.
    rows: list[bytes]
    # Their files, and those of the records that were rolled up before.
    files: list[str]
    # How many record files stay, and why those stay that cannot be folded.
    kept: int
    warnings: list[str]


def plan(project: Project, path: str, before: datetime | None) -> Folding:
    """Return what folding a ledger's records from before a time, or all, comes to. Raises CannotCheck."""
    ledger = project.ledger(path)
    folder = project.root / ledger.folder
    if text.real(folder) != folder or not folder.is_dir():
        return Folding(path, [], [], 0, [])
    found = ledger.records()
    counts = Counter(entry.path for entry in found)
    whole = [entry for entry in found if counts[entry.path] == 1 and _is_row(entry)]
    pending = without_copies(whole, ledger.copies({entry.line.text for entry in whole}))
    young = {entry.path for entry in pending if before and ledger.time_of(entry) >= before}
    files = [entry.path for entry in whole if entry.path not in young]
    if files and project.ignore_warnings([path]):
        cure = "Take it out of .gitignore: the records' rows have to be committed there."
        raise CannotCheck(f"git ignores {path}", cure)
    present = {f"{ledger.folder}/{name}" for name in os.listdir(folder) if name.endswith(records.SUFFIX)}
    warnings = [
        f"{file} is not one JSON object on one line, so it stays. `gatebook check` says more."
        for file in sorted(present.difference(entry.path for entry in whole))
    ]
    rows = [entry.line.text for entry in pending if entry.path not in young]
    return Folding(path, rows, files, len(present) - len(files), warnings)


def fold(project: Project, writer: Writer, folding: Folding) -> None:
    """Append the rows, and only then delete their files. A record that a kill leaves behind counts once."""
    if not folding.files:
        return
    writer.append(folding.ledger, folding.rows)
    writer.keep()
    placeholder = project.root / records.folder_of(folding.ledger) / _PLACEHOLDER
    if not os.path.lexists(placeholder):
        writing.write(placeholder, b"")
    for file in folding.files:
        writing.remove(project.root / file)


def _is_row(entry: LedgerLine) -> bool:
    try:
        jsonl.strict(entry.line.text)
    except Unreadable:
        return False
    return True
