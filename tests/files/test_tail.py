"""Reading a ledger from its end gives the rows that reading it from its start does."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from gatebook.files.tail import DiskReader
from gatebook.formats import jsonl
from gatebook.rows import search
from gatebook.rows.search import Search

NAMES = st.sampled_from(["reviewer", "Reviewer", "planner", "prüfer", "a b", 'q"uote'])
ROWS = st.lists(st.tuples(NAMES, st.integers(0, 90), st.booleans(), st.sampled_from(["\n", "\r\n", "\n\n"])))


def read(path, wanted=None):
    found = DiskReader(path.parent, path.name).newest_first(wanted)
    return filter(None, (jsonl.lenient(text) for _, text in found))


@settings(max_examples=60)
@given(rows=ROWS, wanted=NAMES, block=st.integers(1, 200), ends_bare=st.booleans())
def test_any_block_size_finds_every_row(tmp_path_factory, rows, wanted, block, ends_bare):
    expected = [{"agent": name, "pad": "x" * size} for name, size, _, _ in rows]
    text = "".join(
        json.dumps(row, ensure_ascii=a) + end for row, (_, _, a, end) in zip(expected, rows, strict=True)
    )
    path = tmp_path_factory.getbasetemp() / "tail.jsonl"
    path.write_bytes((text.rstrip() if ends_bare else text).encode())
    original, search._BLOCK_BYTES = search._BLOCK_BYTES, block
    try:
        everything, narrowed = list(read(path)), list(read(path, Search("agent", {wanted})))
    finally:
        search._BLOCK_BYTES = original
    assert everything == expected[::-1]
    assert [row for row in narrowed if row["agent"] == wanted] == [
        r for r in everything if r["agent"] == wanted
    ]


def test_a_name_written_with_escapes_is_found(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text('{"agent": "\\u0072eviewer"}\n{"agent": "planner"}\n')
    assert list(read(path, Search("agent", {"reviewer"}))) == [{"agent": "reviewer"}]


def test_torn_lines_a_bom_and_a_missing_file(tmp_path):
    path = tmp_path / "rows.jsonl"
    assert list(read(path)) == []
    path.write_bytes(b'\xef\xbb\xbf{"n": 1}\n{"n": \n{"n": 3}\n{"n"')
    assert list(read(path)) == [{"n": 3}, {"n": 1}]
