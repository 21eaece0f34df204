"""Lists, sets and maps of a million lines. Python's own take 100 bytes or more for each, and these 20."""

import io
import operator
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, compress, count

from gatebook.gates.ledger.spans import Span
from gatebook.readers import jsonl
from gatebook.readers.jsonl import Line

ABSENT = -1


def integers(values: Iterable[int] = ()) -> "array[int]":
    return array("i", values)


def filled(value: int, length: int) -> "array[int]":
    return integers([value]) * length


class Lines:
    """Lines as places in one buffer. They are found by their texts, at the position of the first copy."""

    def __init__(self, lines: Iterable[Line] = ()) -> None:
        self._numbers, self._starts, self._ends = integers(), array("Q"), array("Q")
        buffer = io.BytesIO()
        for number, text in lines:
            self._note(number, buffer.tell(), buffer.write(text))
        self._data = buffer.getvalue()

    @classmethod
    def at(cls, data: bytes, places: Iterable[tuple[int, int, bytes]]) -> "Lines":
        """Read where they lie. A place is a line's number, its offset, and the line as it is written."""
        lines = cls()
        lines._data, lines._starts, lines._ends = data, integers(), integers()
        for number, start, raw in places:
            if (text := jsonl.bare(raw)).strip():
                lines._note(number, start + len(raw.rstrip(b"\r\n")) - len(text), len(text))
        return lines

    @classmethod
    def of(cls, span: Span) -> "Lines":
        starts = accumulate((len(raw) + 1 for raw in span.raw_lines()), initial=span.start)
        return cls.at(span.data, zip(count(span.first_number), starts, span.raw_lines(), strict=False))

    @classmethod
    def of_texts(cls, texts: Iterable[bytes]) -> "Lines":
        return cls(map(Line, count(1), texts))

    @classmethod
    def joined(cls, parts: Iterable["Lines"]) -> "Lines":
        present = [part for part in parts if part]
        return present[0] if len(present) == 1 else cls(chain.from_iterable(present))

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, position: int) -> Line:
        return Line(self._numbers[position], self.text(position))

    def __iter__(self) -> Iterator[Line]:
        return map(Line, self._numbers, self.texts())

    def __contains__(self, line: object) -> bool:
        return isinstance(line, Line) and self.has(line.text) and self[self.position(line.text)] == line

    def text(self, position: int) -> bytes:
        return self._data[self._starts[position] : self._ends[position]]

    def texts(self) -> Iterator[bytes]:
        return map(self._data.__getitem__, map(slice, self._starts, self._ends))

    def distinct_texts(self) -> Iterator[bytes]:
        return (text for position, text in enumerate(self.texts()) if self.position(text) == position)

    def position(self, text: bytes) -> int:
        slots = self._slots
        return slots[self._slot(slots, text)]

    def has(self, text: bytes) -> bool:
        return self.position(text) != ABSENT

    def positions_in(self, data: bytes) -> Iterator[int]:
        """Of those lines that a file has, perhaps once for each of its copies."""
        texts: Iterable[bytes] = Span.whole(data).texts()
        if len(self) <= jsonl.FEW_LINES:
            # A few that stand in their usual form are found without splitting the file.
            plain = {text for text in self.texts() if _stands_plainly(text, data)}
            texts = plain | jsonl.held(data, set(self.texts()) - plain)
        return (at for at in map(self.position, texts) if at != ABSENT)

    def pick(self, positions: Iterable[int]) -> "Lines":
        chosen = integers(positions)
        if 2 * sum(self._ends[at] - self._starts[at] for at in chosen) < len(self._data):
            return Lines(map(self.__getitem__, chosen))  # so few must not keep a large buffer alive
        if len(chosen) == len(self) and all(map(operator.eq, chosen, count())):
            return self
        part = Lines()
        part._data = self._data
        part._numbers, part._starts, part._ends = (
            array(column.typecode, map(column.__getitem__, chosen))
            for column in (self._numbers, self._starts, self._ends)
        )
        return part

    def where(self, is_wanted: Callable[[bytes], object]) -> "Lines":
        return self.pick(compress(count(), map(is_wanted, self.texts())))

    def without(self, others: "Lines | Collection[bytes]") -> "Lines":
        if others is self:
            return NO_LINES
        has = others.has if isinstance(others, Lines) else others.__contains__
        return self.where(lambda text: not has(text)) if others else self

    def held_in(self, files: Iterable[bytes]) -> "Lines":
        """One copy of each line that any of the files has."""
        is_held = bytearray(len(self))
        # Each file is let go before the next is read.
        for position in chain.from_iterable(map(self.positions_in, files if self else ())):
            is_held[position] = True
        return self.pick(compress(count(), is_held))

    def _note(self, number: int, start: int, size: int) -> None:
        self._numbers.append(number)
        self._starts.append(start)
        self._ends.append(start + size)

    @cached_property
    def _slots(self) -> "array[int]":
        """A hash table of positions, at most half full."""
        slots = filled(ABSENT, 2 * len(self) + 1)
        for position, text in enumerate(self.texts()):
            if slots[slot := self._slot(slots, text)] == ABSENT:
                slots[slot] = position
        return slots

    def _slot(self, slots: Sequence[int], text: bytes) -> int:
        slot = hash(text) % len(slots)
        while (at := slots[slot]) != ABSENT and self._data[self._starts[at] : self._ends[at]] != text:
            slot -= 1  # a negative index wraps around
        return slot


def _stands_plainly(text: bytes, data: bytes) -> bool:
    return text == jsonl.bare(text) and b"\n%b\n" % text in data


NO_LINES = Lines()


class Links(Mapping[bytes, bytes]):
    """From the texts of some lines to those of others."""

    def __init__(self, keys: Lines, values: Lines, targets: Sequence[int]) -> None:
        """`targets` has, for each key, the position of its value, or ABSENT."""
        linked = integers(at for at, target in enumerate(targets) if target != ABSENT)
        self._keys = keys.pick(linked)
        self._values = values.pick(map(targets.__getitem__, linked))

    def __getitem__(self, key: bytes) -> bytes:
        if (position := self._keys.position(key)) == ABSENT:
            raise KeyError(key)
        return self._values.text(position)

    def __iter__(self) -> Iterator[bytes]:
        return self._keys.texts()

    def __len__(self) -> int:
        return len(self._keys)

    def among(self, keys: Lines) -> "Links":
        return Links(keys, self._values, integers(map(self._keys.position, keys.texts())))


NO_LINKS = Links(NO_LINES, NO_LINES, ())
