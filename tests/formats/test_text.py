import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatebook.formats.errors import Cause, Unreadable
from gatebook.formats.text import decode, decode_utf8, has_bom, is_utf16, quoted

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
        ("café".encode("utf-16-le"), 1, "the file is UTF-16, not UTF-8"),
        ("---\n".encode("utf-32"), 1, "the file is UTF-16, not UTF-8"),
        ("\ufeffa\n".encode() + b"\xe9\n", 2, "byte 0xe9 is not valid UTF-8"),
    ],
)
def test_other_encodings_are_named(data, line, message):
    with pytest.raises(Unreadable) as caught:
        decode(data)
    assert (caught.value.cause, caught.value.line, caught.value.message) == (Cause.ENCODING, line, message)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-16"])
def test_utf16_is_read_unless_the_file_has_to_be_utf8(encoding):
    data = "\ufeffcafé".encode(encoding)
    assert decode(data) == "café"
    with pytest.raises(Unreadable, match="UTF-16, not UTF-8"):
        decode_utf8(data)


def test_invalid_bytes_and_line_ends_can_be_let_through():
    data = b"\xef\xbb\xbfa\xe9\r\nb"
    assert decode(data, "ignore") == "a\nb"
    assert decode(data, "replace", keep_line_ends=True) == "a\ufffd\r\nb"


@pytest.mark.parametrize(
    ("data", "utf16", "bom"),
    [
        (b"", False, False),
        (b"\0\0\0\0{}", False, False),
        ("{}".encode("utf-8-sig"), False, True),
        ("{}".encode("utf-16"), True, False),
        ("{}".encode("utf-16-be"), True, False),
    ],
)
def test_what_is_wrong_with_a_file_that_is_kept_as_bytes(data, utf16, bom):
    assert (is_utf16(data), has_bom(data)) == (utf16, bom)


@pytest.mark.parametrize(
    ("text", "shown"),
    [("é", "`é`"), ("a\n\u200bb", "`a\\n\\u200bb`"), ("a`b", "`` a`b ``"), ("x" * 99, f"`{'x' * 77}...`")],
)
def test_quoted(text, shown):
    assert quoted(text) == shown
