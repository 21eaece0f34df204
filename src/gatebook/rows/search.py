"""Finding a few rows in a large ledger without parsing the others, from its start or from its end."""

import io
import json
import re
from collections.abc import Callable, Iterator, Set
from itertools import compress
from typing import BinaryIO

from gatebook.formats import jsonl
from gatebook.formats.errors import MAX_ROW_BYTES
from gatebook.formats.jsonl import Line

_BLOCK_BYTES = 1 << 16
# A string, or a whole number in digits. Any other value matches as nothing.
_VALUE = rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"|(?:0|-?[1-9][0-9]{0,99}+)(?![0-9.eE])|'
_INTEGERS_AS_TEXT = json.JSONDecoder(parse_int=str)


class Search:
    """A filter that passes every line whose `field` has a wanted value, and a few others.

    It only saves time: the caller still parses each line and compares the field. A string or a whole number
    is wanted if `normalize` turns its text into one of `values`, a set that may shrink during the search.
    """

    def __init__(self, field: str, values: Set[str], normalize: Callable[[str], str] = str) -> None:
        self._values, self._normalize = values, normalize
        # A dotted field may be one key or nested keys.
        names = (re.escape(name.encode(errors="surrogatepass")) for name in {field, field.rpartition(".")[2]})
        self._field = re.compile(rb'"(?:%b)"[ \t\r]*+:[ \t\r]*+(%b)' % (b"|".join(names), _VALUE))
        self._escaped_key = re.compile(rb"\\(?:%b)" % b"|".join(map(_escapes, sorted(set(field)))))

    def lines(self, data: bytes) -> Iterator[Line]:
        """Return the lines that pass, oldest first."""
        return (line for line, _ in self.lines_with_ends(data))

    def lines_with_ends(self, data: bytes) -> Iterator[tuple[Line, int]]:
        """Yield each line that passes, with the offset at which the next line starts."""
        number, offset = 1, 0
        for block in jsonl.chunks(data):
            counted = 0
            for start, end in self.line_spans(block):
                number, counted = number + block.count(b"\n", counted, start), start
                yield Line(number, jsonl.bare(block[start:end])), offset + end
            number, offset = number + block.count(b"\n", counted), offset + len(block)

    def line_spans(self, block: bytes) -> Iterator[tuple[int, int]]:
        """Yield where each line that passes starts and ends, in a run of whole lines."""
        wanted = self._wanted(set(self._field.findall(block)))
        places = (
            [found.start() for found in self._field.finditer(block) if found[1] in wanted] if wanted else []
        )
        if b"\\" in block:
            places += (found.start() for found in self._escaped_key.finditer(block))
        end = 0
        for place in sorted(places):
            if place >= end:
                end = block.find(b"\n", place) + 1 or len(block)
                yield block.rfind(b"\n", 0, place) + 1, end

    def _wanted(self, literals: set[bytes]) -> set[bytes]:
        """Return those of the field's values, as JSON spells them, that are wanted or cannot be read."""
        readable = list(filter(None, literals))
        try:
            values = map(self._normalize, _INTEGERS_AS_TEXT.decode(f"[{b','.join(readable).decode()}]"))
        except ValueError:
            return literals
        return {*compress(readable, map(self._values.__contains__, values)), *literals & {b""}}


def newest_first(file: BinaryIO, search: Search | None = None) -> Iterator[bytes]:
    """Yield a ledger's lines from the last to the first, or those that pass a search, in bounded memory."""
    for block in _blocks_from_end(file):
        lines = (
            [block[start:end] for start, end in search.line_spans(block)] if search else block.split(b"\n")
        )
        yield from filter(None, map(jsonl.bare, reversed(lines)))


def _blocks_from_end(file: BinaryIO) -> Iterator[bytes]:
    """Yield runs of whole lines. A line far over the limit of a row is left out."""
    end = file.seek(0, io.SEEK_END)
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


def _escapes(letter: str) -> bytes:
    """Return a pattern for what follows the backslash in each of JSON's escapes for a letter."""
    code = letter.encode("utf-16-be", "surrogatepass")[:2].hex()
    short = "/" if letter == "/" else json.dumps(letter, ensure_ascii=False)[2:-1]
    return (f"u(?i:{code})|{re.escape(short)}" if short else f"u(?i:{code})").encode()
