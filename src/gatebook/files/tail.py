"""Opening a ledger on disk, to read it from its end."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gatebook.formats import jsonl
from gatebook.formats.errors import MAX_LEDGER_BYTES, too_large
from gatebook.model import CannotCheck
from gatebook.rows.search import Search, newest_first


def rows(path: Path, search: Search | None = None) -> Iterator[jsonl.Row]:
    """Return the rows among `lines`, without the torn lines."""
    return filter(None, map(jsonl.lenient, lines(path, search)))


def lines(path: Path, search: Search | None = None) -> Iterator[bytes]:
    """Yield the ledger's lines, or those that pass a search, newest first."""
    with opened(path) as file:
        yield from newest_first(file, search)


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Open a ledger for reading, or raise CannotCheck. One that is not there is empty."""
    try:
        if not path.exists():
            yield io.BytesIO()
            return
        if not path.is_file():
            raise CannotCheck(f"{path} is not a file", "Move it away, so that the ledger can be there.")
        with path.open("rb") as file:
            refuse_oversize(str(path), os.fstat(file.fileno()).st_size)
            yield file
    except OSError as error:
        raise CannotCheck(f"cannot read {path}: {error.strerror}", "Make it readable.") from None


def refuse_oversize(name: str, size: int) -> None:
    """Raise CannotCheck for a ledger too large for the gates, so that none is read or appended to."""
    if size > MAX_LEDGER_BYTES:
        cure = "Move its oldest rows to the `archive` that the policy names for it."
        raise CannotCheck(too_large(name, size, MAX_LEDGER_BYTES).message, cure)
