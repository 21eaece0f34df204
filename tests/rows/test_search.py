"""The search of a ledger's lines misses no row, however JSON spells it."""

from itertools import product

import pytest

from gatebook.formats import jsonl
from gatebook.rows.row_rules import UniqueKey
from gatebook.rows.search import Search

VALUES = [
    "1",
    "1.0",
    "1e0",
    "10",
    "0",
    "-0",
    "-0.0",
    '"1"',
    '"\\u0031"',
    '"é/"',
    '"\\u00E9\\/"',
    "[1]",
    "true",
]
NAMES = {
    "id": ['"id"', '"\\u0069d"'],
    "m.id": ['"m.id"', '"m\\u002Eid"', '"m": {"id"', '"m":{"i\\u0064"'],
    "😀/": ['"😀/"', '"\\ud83d\\ude00\\/"'],
}


@pytest.mark.parametrize("field", NAMES)
def test_the_search_passes_every_spelling_of_a_key(field):
    texts = [
        f'{{"n": 5, {name}{colon}{value}{"}" * name.count("{")}}}'.encode()
        for name, colon, value in product(NAMES[field], (":", " \t: "), VALUES)
    ]
    keys = [UniqueKey((field,)).of(jsonl.strict(text)) for text in texts]
    for key in set(keys):
        passed = {line.text for line in UniqueKey((field,)).search({key}).lines(b"\n".join(texts))}
        assert {text for text, own in zip(texts, keys, strict=True) if own == key} <= passed < set(texts)


def test_rows_with_other_values_are_left_out():
    data = (
        b'{"id": "A"}\r\n\n{"id": "b", "parent_id": null}\n{"id": "\\u00e9"}\n{"id": 7}\n{"id" : "\\u0041"}'
    )
    found = Search("id", {"a"}, str.lower).lines_with_ends(data)
    assert [(line.number, end) for line, end in found] == [(1, 13), (6, len(data))]


@pytest.mark.parametrize("broken", [b'"\\x"', b'"\xff"', b'"torn', b'"\0"'])
def test_a_broken_line_hides_no_other(broken):
    assert (2, b'{"id": 1}') in Search("id", {"1"}).lines(b'{"id": %b}\n{"id": 1}\n' % broken)
