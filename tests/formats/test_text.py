import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatebook.formats.errors import Cause, Unreadable
from gatebook.formats.text import decode, quoted

LINES = st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\n\0\ufeff")))


@given(LINES, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_line_ends_and_a_bom_make_no_difference(lines, end, encoding):
    assert decode(end.join(lines).encode(encoding)) == "\n".join(lines)


@pytest.mark.parametrize(
    ("data", "line", "message"),
    [
        ("a\r\nb\r\ncafé".encode("latin-1"), 3, "byte 0xe9 is not valid UTF-8"),
        ("---\n".encode("utf-16") + b"\n", 1, "the file is UTF-16, not UTF-8"),
        ("---\n".encode("utf-16-le"), 1, "the file is UTF-16, not UTF-8"),
        ("---\n".encode("utf-16-be"), 1, "the file is UTF-16, not UTF-8"),
    ],
)
def test_other_encodings_are_named(data, line, message):
    with pytest.raises(Unreadable) as caught:
        decode(data)
    assert (caught.value.cause, caught.value.line, caught.value.message) == (Cause.ENCODING, line, message)


@pytest.mark.parametrize(
    ("text", "shown"),
    [("é", "`é`"), ("a\n\u200bb", "`a\\n\\u200bb`"), ("a`b", "`` a`b ``"), ("x" * 99, f"`{'x' * 77}...`")],
)
def test_quoted(text, shown):
    assert quoted(text) == shown
