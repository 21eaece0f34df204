from hypothesis import given
from hypothesis import strategies as st

from gatebook.formats.mentions import Form, Mention, mentions


def without_prose(text, first_line=1):
    return [mention for mention in mentions(text, first_line) if mention.form is not Form.PROSE]


def test_links_images_and_spans():
    text = "中文 [a](<x y.md>) `code`\n![b](b.png 'title')\n\n[c][1] <jo@example.com> [^n]\n\n"
    text += "[1]: c.md\n\n[^n]: n.md\n"
    assert without_prose(text, 10) == [
        Mention(Form.LINK, "x y.md", 10),
        Mention(Form.SPAN, "code", 10),
        Mention(Form.LINK, "b.png", 11),
        Mention(Form.LINK, "c.md", 13),
        Mention(Form.LINK, "mailto:jo@example.com", 13),
    ]


def test_a_block_knows_what_introduces_it():
    text = "## Set up\n\n1. Then run:\n\n   ```Bash title=x\n   one\n   [a](b.md)\n   ```\n\nOr:\n\n    two\n"
    assert without_prose(text) == [
        Mention(Form.BLOCK, "one\n[a](b.md)\n", 6, "bash", "Set up", "1. Then run:"),
        Mention(Form.BLOCK, "two\n", 12, "", "Set up", "Or:"),
    ]


def test_prose_comes_line_by_line_and_comments_are_left_out():
    assert list(mentions("a_b [c\nd\n\n<!-- [e](f.md) -->\n")) == [
        Mention(Form.PROSE, "a_b [c", 1),
        Mention(Form.PROSE, "d", 2),
    ]


FILLERS = [
    "é😀",
    "# 中",
    "```\n[x](no)\n```",
    "> q\n> r",
    "- a\n- b",
    "|a|\n|-|\n|b|",
    "***",
    "a\u2028b",
    "T\n==",
]


@given(st.lists(st.sampled_from([*FILLERS, "ü [x](here)"])))
def test_each_link_is_found_on_its_line(blocks):
    text = "\n\n".join(blocks)
    expected = [number for number, line in enumerate(text.split("\n"), 1) if "(here)" in line]
    assert [mention.line for mention in mentions(text) if mention.form is Form.LINK] == expected


@given(st.text("[]()`#>-*|\n \té!<:^"))
def test_lines_never_go_back_or_past_the_end(text):
    lines = [1, *(mention.line for mention in mentions(text)), text.count("\n") + 1]
    assert lines == sorted(lines)
