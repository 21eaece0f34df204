"""Reading a ledger as one run of rows, from its archives, its JSONL file and its record files.

Rows in a JSONL file keep their order, and records take their places among them by time. A record whose row
is in such a file too has been rolled up, and counts once. Equal rows in one layout each count.
"""

import heapq
import io
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from typing import BinaryIO, NamedTuple

from gatebook.formats import jsonl
from gatebook.formats.jsonl import Line
from gatebook.git.tree import Kind, Tree
from gatebook.rows import records
from gatebook.rows.search import Search, newest_first
from gatebook.rows.settings import LedgerEntry, archives_of
from gatebook.rows.store import content

_FILES_PER_SEARCH = 200


class LedgerLine(NamedTuple):
    path: str
    line: Line

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line.number}"


class Reader(ABC):
    """One ledger. A `search` narrows its lines to those that pass, and a few others."""

    def __init__(self, path: str, entries: Sequence[LedgerEntry] = ()) -> None:
        """Take the ledger's JSONL file, and the policy's entries if its archives are to be read too."""
        self.path = path
        self.folder = records.folder_of(path)
        self._entries = entries
        self._times = records.RowTimes(path)

    @cached_property
    def files(self) -> list[str]:
        """Return the archives and then the JSONL file, which is oldest first."""
        archives = archives_of(self._entries, self.path, self._listing)
        return list(filter(self._exists, (*sorted(archives - {self.path}), self.path)))

    def lines(self, search: Search | None = None) -> Iterator[LedgerLine]:
        """Return the lines, oldest first."""
        return self.interleaved(self._lines_of_files(search), self.pending(search))

    def newest_first(self, search: Search | None = None) -> Iterator[tuple[str, bytes]]:
        """Yield each line's file and text. A JSONL file is read only as far back as they are asked for."""
        # Records are read first, so that a rollup in between cannot hide one.
        split = self._timed_records(search, None)
        rest = self._texts_from_end(search)
        if not split:
            yield from rest
            return
        timed = ((self._times.of(file, text), file, 0, text) for file, text in rest)
        # For each record's row: how many more of its copies have come from records than from JSONL files.
        surplus = {text: 0 for _, _, _, text in split}
        for _, file, number, text in heapq.merge(reversed(split), timed, key=_first, reverse=True):
            if text in surplus:
                step = 1 if number else -1
                surplus[text] += step
                if surplus[text] * step <= 0:
                    continue
            yield file, text

    def records(self, search: Search | None = None, names: Collection[str] | None = None) -> list[LedgerLine]:
        """Return the lines of the record files, or of those with these names, oldest first."""
        found = self._timed_records(search, names)
        return [LedgerLine(path, Line(number, text)) for _, path, number, text in found]

    def pending(self, search: Search | None = None) -> list[LedgerLine]:
        """Return the lines of the records that are not rolled up yet, oldest first."""
        found = self.records(search)
        return without_copies(found, self.copies({entry.line.text for entry in found}))

    def copies(self, texts: Collection[bytes]) -> Counter[bytes]:
        """Return how often each of the lines stands in the JSONL file and its archives."""
        counts: Counter[bytes] = Counter()
        for data in map(self._read, self.files if texts else ()):
            if found := jsonl.find_lines(data, texts):
                counts.update(filter(found.__contains__, jsonl.texts(data)))
        return counts

    def interleaved(self, lines: Iterable[LedgerLine], split: Sequence[LedgerLine]) -> Iterator[LedgerLine]:
        """Return some lines of the JSONL files and some of the records, each oldest first, as one run."""
        return heapq.merge(lines, split, key=self.time_of) if split else iter(lines)

    def time_of(self, entry: LedgerLine) -> datetime:
        return self._times.of(entry.path, entry.line.text)

    def is_archive(self, file: str) -> bool:
        """Return whether one of its files is an archive, which may also hold other ledgers' rows."""
        return file != self.path and records.ledger_of(file) != self.path

    def _timed_records(
        self, search: Search | None, names: Collection[str] | None
    ) -> list[tuple[datetime, str, int, bytes]]:
        found = self._record_files(names) if self.path in records.LEDGERS else {}
        timed = []
        for name in _passing(found, search) if search and found else found:
            path = f"{self.folder}/{name}"
            for number, text in _lines_of_record(found[name]):
                timed.append((self._times.of(path, text), path, number, text))
        return sorted(timed)

    def _lines_of_files(self, search: Search | None) -> Iterator[LedgerLine]:
        for file in self.files:
            data = self._read(file)
            yield from (LedgerLine(file, line) for line in (search.lines if search else jsonl.lines)(data))

    def _texts_from_end(self, search: Search | None) -> Iterator[tuple[str, bytes]]:
        for file in reversed(self.files):
            with self._open(file) as opened:
                yield from ((file, text) for text in newest_first(opened, search))

    def _read(self, file: str) -> bytes:
        with self._open(file) as opened:
            return opened.read()

    @abstractmethod
    def _listing(self, folder: str) -> Iterable[str]:
        """Return the paths of the files at any depth under a folder."""

    @abstractmethod
    def _exists(self, file: str) -> bool: ...

    @abstractmethod
    def _open(self, file: str) -> AbstractContextManager[BinaryIO]: ...

    @abstractmethod
    def _record_files(self, names: Collection[str] | None) -> Mapping[str, bytes]:
        """Return the bytes of the record files, or of those with these names, by name."""


class TreeReader(Reader):
    """A ledger in a commit, the index or the working tree."""

    def __init__(self, tree: Tree, path: str, entries: Sequence[LedgerEntry] = ()) -> None:
        super().__init__(path, entries)
        self.tree = tree

    def record_ids(self) -> Mapping[str, str]:
        """Return the blob id of each record file, by name."""
        return self.tree.blob_ids(self.folder, records.SUFFIX) if self.path in records.LEDGERS else {}

    def _listing(self, folder: str) -> Iterable[str]:
        return self.tree.files(folder)

    def _exists(self, file: str) -> bool:
        return self.tree.kind(file) is Kind.FILE

    def _open(self, file: str) -> AbstractContextManager[BinaryIO]:
        return io.BytesIO(content(self.tree, file))

    def _record_files(self, names: Collection[str] | None) -> Mapping[str, bytes]:
        wanted = self.tree.file_names(self.folder, records.SUFFIX) if names is None else names
        return self.tree.read_many(self.folder, wanted, records.MAX_BYTES)


def without_copies(split: Iterable[LedgerLine], copies: Mapping[bytes, int]) -> list[LedgerLine]:
    """Return the records' lines, less one for each copy of its row that stands elsewhere."""
    left, kept = dict(copies), []
    for entry in split:
        if left.get(entry.line.text, 0) > 0:
            left[entry.line.text] -= 1
        else:
            kept.append(entry)
    return kept


def _first(timed: tuple[datetime, str, int, bytes]) -> datetime:
    return timed[0]


def _passing(files: Mapping[str, bytes], search: Search) -> Iterator[str]:
    """Yield the files that have a line which passes. One search of many files is far quicker than many."""
    names, contents = list(files), list(files.values())
    for first in range(0, len(names), _FILES_PER_SEARCH):
        batch = contents[first : first + _FILES_PER_SEARCH]
        if spans := list(search.line_spans(b"\n".join(batch))):
            ends = list(accumulate(len(data) + 1 for data in batch))
            yield from {names[first + bisect_right(ends, start)] for start, _ in spans}


def _lines_of_record(data: bytes) -> Iterable[tuple[int, bytes]]:
    is_plain = data[:1] == b"{" and data.find(b"\n") == len(data) - 1 and data[-2:] == b"}\n"
    return [(1, data[:-1])] if is_plain else jsonl.lines(data)
