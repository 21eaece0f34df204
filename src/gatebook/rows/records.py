"""gatebook's own records in the split layout: one row in each file, so that no two branches conflict.

The folder `.gatebook/NAME/` and the file `.gatebook/NAME.jsonl` are one ledger, whatever the policy's layout.
A file's name is its author's word, so it never decides whether a row is read.
"""

import os
import re
from datetime import UTC, datetime

from gatebook.formats import jsonl
from gatebook.formats.errors import MAX_ROW_BYTES

# Each ledger, with the field that holds a row's time.
_TIME_FIELDS = {
    "effectiveness": "ts",
    "predictions": "predictedAt",
    "calibration": "completedAt",
    "reflections": "ts",
    "waivers": "ts",
}
LEDGERS = tuple(f".gatebook/{name}.jsonl" for name in _TIME_FIELDS)
FOLDERS = {f".gatebook/{name}": f".gatebook/{name}.jsonl" for name in _TIME_FIELDS}
# Matches every record file, and a few others.
PATTERN = ".gatebook/*/*.json"
SUFFIX = ".json"
# The largest row, with a BOM and CRLF.
MAX_BYTES = MAX_ROW_BYTES + 5
# A row with no time is older than any other.
NO_TIME = datetime.min.replace(tzinfo=UTC)
_RECORD = re.compile(rf"\.gatebook/({'|'.join(_TIME_FIELDS)})/[^/]*\.json")


def ledger_of(path: str) -> str | None:
    """Return the ledger that a record file belongs to, or None for any other path."""
    found = _RECORD.fullmatch(path)
    return f".gatebook/{found[1]}.jsonl" if found else None


def as_ledger(path: str) -> str:
    """Return the ledger that a record file belongs to, and any other path as it is."""
    return ledger_of(path) or path


def folder_of(ledger: str) -> str:
    return ledger.removesuffix(".jsonl")


def new_path(ledger: str) -> str:
    """Return a path for a record that is written now. It sorts by time, and no other writer picks it."""
    return f"{folder_of(ledger)}/{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{os.urandom(8).hex()}{SUFFIX}"


class RowTimes:
    """Reads the times of one ledger's rows."""

    def __init__(self, ledger: str) -> None:
        self._field = _TIME_FIELDS.get(folder_of(ledger).rpartition("/")[2], "ts")
        self._values = re.compile(rb'"%b"[ \t]*+:[ \t]*+"([^"\\]*+)"' % self._field.encode()).findall

    def of(self, path: str, text: bytes) -> datetime:
        """Return the time that a row states, or else the one that its file's name starts with."""
        # Parsing a row takes several times as long, and is needed only if the field is nested or escaped.
        found = self._values(text)
        stated = found[0].decode("latin-1") if len(found) == 1 else self._parsed(text)
        return _time(stated) or _time(path.rpartition("/")[2].partition("-")[0]) or NO_TIME

    def _parsed(self, text: bytes) -> str:
        return str((jsonl.lenient(text) or {}).get(self._field))


def _time(text: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
