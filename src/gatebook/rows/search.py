"""Finding the lines that may have some values of a `unique` field, without parsing the others."""

import json
import re
from collections.abc import Iterator, Set

from gatebook.formats import jsonl
from gatebook.formats.jsonl import Line

# A string with no escape, or a whole number in digits. No value has two such spellings.
_PLAIN_VALUE = rb'"[^"\\\n]*+"|(?:0|-?[1-9][0-9]{0,99}+)(?![0-9.eE])'


class Sieve:
    """A line passes if the field has one of the keys in its plain spelling, or any value in another."""

    def __init__(self, field: str, keys: Set[str]) -> None:
        self.keys = keys
        names = b"|".join(map(_any_spelling, {field, field.rpartition(".")[2]}))
        self._values = re.compile(rb'"(?=(?:%b)"[ \t\r]*+:[ \t\r]*+(%b|))' % (names, _PLAIN_VALUE))
        self._wanted = {b"", *(_encoded(json.dumps(json.loads(key), ensure_ascii=False)) for key in keys)}

    def lines(self, data: bytes) -> Iterator[Line]:
        number = 1
        for chunk in jsonl.chunks(data):
            if self._passes(chunk):
                yield from (line for line in jsonl.lines(chunk, number) if self._passes(line.text))
            number += chunk.count(b"\n")

    def _passes(self, text: bytes) -> bool:
        return not self._wanted.isdisjoint(self._values.findall(text))


def _any_spelling(name: str) -> bytes:
    """JSON may write any character as an escape, and one beyond U+FFFF as two."""
    return b"".join(
        rb"(?:%b|\\[^u]|(?:\\u....){%d})" % (re.escape(_encoded(letter)), 1 + (letter > "\uffff"))
        for letter in name
    )


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
