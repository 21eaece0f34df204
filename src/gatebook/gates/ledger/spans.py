"""Parts of a ledger, read where they lie: a copy of a large one would double its memory."""

from collections.abc import Iterator
from typing import NamedTuple

from gatebook.readers import jsonl
from gatebook.readers.jsonl import Line

_CHUNK = 1 << 16


class Span(NamedTuple):
    """The whole lines of `data[start:end]`."""

    data: bytes
    start: int
    end: int

    @classmethod
    def from_offset(cls, data: bytes, start: int) -> "Span":
        return cls(data, start, len(data))

    @classmethod
    def whole(cls, data: bytes) -> "Span":
        return cls(data, 0, len(data))

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def first_number(self) -> int:
        return self.data.count(b"\n", 0, self.start) + 1

    def has(self, part: bytes) -> bool:
        return self.data.find(part, self.start, self.end) >= 0

    def lines(self) -> Iterator[Line]:
        return (line for chunk, number in self.numbered_chunks() for line in jsonl.lines(chunk, number))

    def numbered_chunks(self) -> Iterator[tuple[bytes, int]]:
        """Runs of whole lines, each with the number of its first."""
        number = self.first_number if self.size else 0
        for chunk in self._chunks():
            yield chunk, number
            number += chunk.count(b"\n")

    def texts(self) -> Iterator[bytes]:
        """Those of `lines`, several times sooner."""
        for chunk in self._chunks():
            yield from filter(bytes.strip, map(jsonl.bare, chunk.split(b"\n")))

    def raw_lines(self) -> Iterator[bytes]:
        """Every line as it is written, but for its LF."""
        for chunk in self._chunks():
            yield from chunk.removesuffix(b"\n").split(b"\n")

    def _chunks(self) -> Iterator[bytes]:
        start = self.start
        while start < self.end:
            end = self.data.find(b"\n", start + _CHUNK, self.end) + 1 or self.end
            yield self.data[start:end]
            start = end


def common_start(old: bytes, new: bytes) -> int:
    """How many bytes of whole lines the two share at their starts."""
    return old.rfind(b"\n", 0, _shared(old, new, min(len(old), len(new)), from_end=False)) + 1


def differing(old: bytes, new: bytes) -> tuple[Span, Span]:
    """What is left of each, less the whole lines that they share at their starts, then at their ends."""
    start = common_start(old, new)
    tail = _shared(old, new, min(len(old), len(new)) - start, from_end=True)
    at_line_start = all(
        len(data) - tail == start or data[-tail - 1] == ord("\n") for data in (old, new) if tail
    )
    if not at_line_start:
        line_end = old.find(b"\n", len(old) - tail)
        tail = len(old) - line_end - 1 if line_end >= 0 else 0
    return Span(old, start, len(old) - tail), Span(new, start, len(new) - tail)


def _shared(old: bytes, new: bytes, limit: int, from_end: bool) -> int:
    def piece(data: bytes, offset: int, size: int) -> bytes:
        return (
            data[len(data) - offset - size : len(data) - offset] if from_end else data[offset : offset + size]
        )

    length, step = 0, _CHUNK
    while step:
        if length + step <= limit and piece(old, length, step) == piece(new, length, step):
            length += step
        else:
            step //= 2
    return length
