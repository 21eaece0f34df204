import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatebook.formats import jsonl
from gatebook.formats.errors import Unreadable

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("line", "cause", "is_row"),
    [
        (b'{"a": "b', "torn", False),
        (b'{"a": 1,', "torn", False),
        (b'{"a": 1} {"a": 2}', "glued together at column 10", False),
        (b"<<<<<<< HEAD", "conflict marker", False),
        (b"=======", "conflict marker", False),
        (b'{"a": "caf\xe9"}', "not valid UTF-8", False),
        (b"[1]", "an array", False),
        (b"7", "a number", False),
        (b"{'a': 1}", "not JSON", False),
        (b"\0\0\0", "NUL", False),
        (b'{"a": -Infinity}', "`-Infinity` is not JSON", True),
        (b'{"a": {"b": 1, "b": 2}}', "`b` is there twice", True),
        (b'{"a": ' + b"9" * 5000 + b"}", "thousands of digits", True),
        (b'{"a":' + b"[" * 200 + b"]" * 200 + b"}", "nested more than 200", True),
        (b'{"a": "' + b"x" * 4 * 2**20 + b'"}', "limit of 4 MiB", True),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(line, cause, is_row):
    with pytest.raises(Unreadable, match=cause):
        jsonl.strict(line)
    assert jsonl.is_row(line) == is_row


def test_brackets_in_strings_are_not_nesting():
    assert jsonl.strict(json.dumps({"a": '\\"' + "[" * 500}).encode())
    assert jsonl.strict(b'{"a":' + b"[" * 199 + b"]" * 199 + b"}")


@given(
    st.lists(st.dictionaries(st.text(), VALUES, max_size=3), max_size=4),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_written_rows_are_read_back(rows, line_end):
    data = ("\ufeff" + line_end.join(json.dumps(row, ensure_ascii=False) for row in rows)).encode()
    assert [jsonl.strict(line.text) for line in jsonl.lines(data)] == rows


@given(st.binary(max_size=30) | st.text('{}[]":,\\ 0e.-aNn', max_size=12).map(str.encode))
def test_any_line_is_a_row_or_is_refused(line):
    try:
        row = jsonl.strict(line)
    except Unreadable as error:
        row = error.message and None
    assert row is None or row == jsonl.lenient(line)
