"""Reading a ledger on disk, from its end."""

import io
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

from gatebook.formats.errors import MAX_LEDGER_BYTES, too_large
from gatebook.git.tree import read_from_disk
from gatebook.model import CannotCheck
from gatebook.rows import records
from gatebook.rows.reader import Reader
from gatebook.rows.settings import LedgerEntry


class DiskReader(Reader):
    """A ledger as it is on disk, whether or not git knows its files. Raises CannotCheck."""

    def __init__(self, root: Path, path: str, entries: Sequence[LedgerEntry] = ()) -> None:
        super().__init__(path, entries)
        self._root = root

    def _listing(self, folder: str) -> Iterable[str]:
        found = (self._root / folder).rglob("*")
        return (file.relative_to(self._root).as_posix() for file in found if file.is_file())

    def _exists(self, file: str) -> bool:
        return True  # `opened` knows what to make of anything else

    def _open(self, file: str) -> AbstractContextManager[BinaryIO]:
        return opened(self._root / file)

    def _record_files(self, names: Collection[str] | None) -> Mapping[str, bytes]:
        folder = self._root / self.folder
        try:
            if folder.is_symlink() or not folder.is_dir():
                return {}
            with os.scandir(folder) as entries:
                regular = [entry.name for entry in entries if entry.is_file(follow_symlinks=False)]
            wanted = (n for n in regular if n.endswith(records.SUFFIX) and (names is None or n in names))
            return read_from_disk(folder, wanted, records.MAX_BYTES)
        except OSError as error:
            cause = f"cannot read {folder / (error.filename or '')}: {error.strerror}"
            raise CannotCheck(cause, "Make it readable.") from None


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
