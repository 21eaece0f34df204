"""A ledger on disk, from its last row to its first: lazily, and in bounded memory."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from gatebook.formats import jsonl
from gatebook.formats.errors import MAX_LEDGER_BYTES, MAX_ROW_BYTES, too_large
from gatebook.model import CannotCheck

_BLOCK_BYTES = 1 << 18
# JSON writes these characters as themselves or as \u00XX, and in no other way.
_PLAIN_RUN = re.compile(r"[A-Za-z0-9_.:-]+")


class _Clue:
    """What every line that holds a value has in it, in lower case. Other lines may have it too."""

    def __init__(self, value: str) -> None:
        run = max(_PLAIN_RUN.findall(value), key=len, default="")
        self._text = run.lower().encode()
        codes = sorted({b"%02x" % code for code in (run.lower() + run.upper()).encode()})
        self._escape = re.compile(rb"\\u00(?:%b)" % b"|".join(codes))

    def is_in(self, lowered: bytes) -> bool:
        return self._text in lowered or (b"\\" in lowered and bool(self._escape.search(lowered)))


def rows(path: Path, holding: Iterable[str] = ()) -> Iterator[jsonl.Row]:
    """The rows, newest first, without torn lines. A file that is not there has none.

    `holding` leaves out lines that cannot hold all of these strings, in any letter case. It only saves
    time: the caller still has to compare the fields.
    """
    return filter(None, map(jsonl.lenient, lines(path, holding)))


def lines(path: Path, holding: Iterable[str] = ()) -> Iterator[bytes]:
    """As `rows`, but unparsed, and so with the torn lines."""
    clues = [_Clue(value) for value in holding]

    def may_hold(data: bytes) -> bool:
        lowered = data.lower()
        return all(clue.is_in(lowered) for clue in clues)

    try:
        if path.exists() and not path.is_file():
            raise CannotCheck(f"{path} is not a file", "Move it away, so that the ledger can be there.")
        with path.open("rb") as file:
            refuse_oversize(str(path), os.fstat(file.fileno()).st_size)
            for block in _blocks(file):
                if not clues or may_hold(block):
                    found = reversed(block.split(b"\n"))
                    yield from filter(None, map(jsonl.bare, filter(may_hold, found) if clues else found))
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        raise CannotCheck(f"cannot read {path}: {error.strerror}", "Make it readable.") from None


def refuse_oversize(name: str, size: int) -> None:
    """No gate reads such a ledger, so nothing is drawn from it or added to it."""
    if size > MAX_LEDGER_BYTES:
        cure = "Move its oldest rows to the `archive` that the policy names for it."
        raise CannotCheck(too_large(name, size, MAX_LEDGER_BYTES).message, cure)


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    """Runs of whole lines, from the end. A line far over the limit of a row is left out."""
    end = file.seek(0, os.SEEK_END)
    # The end of a line whose start is not read yet; None once it is too long to keep.
    rest: bytes | None = b""
    while end:
        start = file.seek(max(end - _BLOCK_BYTES, 0))
        block, end = file.read(end - start), start
        if rest is None and b"\n" not in block:
            continue
        block = block.rpartition(b"\n")[0] if rest is None else block + rest
        rest, _, whole = block.partition(b"\n")
        yield whole
        if len(rest) > MAX_ROW_BYTES + _BLOCK_BYTES:
            rest = None
    yield rest or b""
