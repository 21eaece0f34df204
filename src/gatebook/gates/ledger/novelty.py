"""Which lines of a ledger its parents lack. Of several copies of a line, the last are the new ones."""

from collections.abc import Iterable, Iterator

from gatebook.gates.ledger import spans
from gatebook.gates.ledger.packed import ABSENT, Lines, filled
from gatebook.gates.ledger.spans import Span
from gatebook.readers import jsonl
from gatebook.readers.jsonl import Line


class _Spares:
    """How many copies of each of some lines are known elsewhere."""

    def __init__(self, among: Span) -> None:
        self._lines = Lines.of(among)
        self._counts = filled(0, len(self._lines))

    def add(self, text: bytes, amount: int = 1) -> int:
        """Returns the sum."""
        if (position := self._lines.position(text)) == ABSENT:
            return amount
        self._counts[position] += amount
        return self._counts[position]


class NewLines:
    """One byte for each line, since all of a million may be new."""

    def __init__(self, data: bytes, parents: Iterable[Iterable[bytes]]) -> None:
        """Each parent is the content of its files that rows may have come from, the likeliest first."""
        self.data = data
        self._is_new = bytearray(b"\1") * (jsonl.line_count(data) + 1)
        # No new line stands before this offset.
        self._start = 0
        for files in parents:
            self._inherit(files)

    def __contains__(self, number: object) -> bool:
        return isinstance(number, int) and bool(self._is_new[number])

    def __iter__(self) -> Iterator[Line]:
        return (
            line for line in Span.from_offset(self.data, self._start).lines() if self._is_new[line.number]
        )

    def discount(self, texts: Iterable[bytes]) -> None:
        """Each of the texts makes one new copy of it old."""
        spare = None
        for text in texts if any(self) else ():
            spare = spare or _Spares(Span.from_offset(self.data, self._start))
            spare.add(text)
        self._spend(spare, self)

    def _inherit(self, files: Iterable[bytes]) -> None:
        spare, start = None, 0
        for file in files:
            shared = 0 if start else spans.common_start(file, self.data)
            start += shared
            if start == len(self.data):
                break
            for text in Span.from_offset(file, shared).texts():
                spare = spare or _Spares(Span.from_offset(self.data, start))
                spare.add(text)
        rest = Span.from_offset(self.data, start)
        first = rest.first_number
        self._is_new[:first] = bytes(first)
        self._start = max(self._start, start)
        self._spend(spare, rest.lines())

    def _spend(self, spare: _Spares | None, lines: Iterable[Line]) -> None:
        if spare is None:
            return
        for line in lines:
            if spare.add(line.text, -1) >= 0:
                self._is_new[line.number] = False
