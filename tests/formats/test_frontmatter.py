import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatebook.formats.errors import Unreadable
from gatebook.formats.frontmatter import Page, split


@pytest.mark.parametrize(
    ("text", "page"),
    [
        ("---\na: 1\n---\nbody\n", Page("a: 1\n", "body\n", 4)),
        ("--- \na: 1\n---\t", Page("a: 1\n", "", 4)),
        ("---\n---\nbody", Page("", "body", 3)),
        ("\n---\na: 1\n---\n", Page(None, "\n---\na: 1\n---\n", 1)),
        ("----\n", Page(None, "----\n", 1)),
        ("", Page(None, "", 1)),
    ],
)
def test_split(text, page):
    assert split(text) == page


def test_a_block_that_is_never_closed():
    with pytest.raises(Unreadable, match="never closed"):
        split("---\na: 1\n--- end\n")


@given(
    st.lists(st.sampled_from(["a: 1", "", " ---", "----", "a: --- b", "--- x", "\u2028---"])),
    st.text("-\na "),
)
def test_only_a_whole_line_closes_the_block(lines, body):
    block = "".join(line + "\n" for line in lines)
    assert split(f"---\n{block}---\n{body}") == Page(block, body, len(lines) + 3)
