"""What a writer is about to append, noted first so that the next one can finish if it is killed."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Addition(NamedTuple):
    path: str
    # The size of the file before, and a digest of how it ended, which tells it from another branch's.
    offset: int
    ending: str
    data: bytes


def save(journal: Path, additions: Sequence[Addition]) -> None:
    listed = [(path, offset, ending, data.hex()) for path, offset, ending, data in additions]
    journal.unlink(missing_ok=True)
    with open(journal, "x", encoding="ascii", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(json.dumps(listed))


def load(journal: Path) -> list[Addition]:
    """Nothing if the journal is torn, since then its writer had not begun, or if it is someone else's."""
    try:
        if hasattr(os, "geteuid") and journal.lstat().st_uid != os.geteuid():
            return []
        listed = json.loads(journal.read_bytes())
        return [Addition(path, offset, ending, bytes.fromhex(data)) for path, offset, ending, data in listed]
    except (FileNotFoundError, ValueError, TypeError):
        return []
