import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatebook.formats.outline import Shape, read


def shapes(text, first_line=1):
    return [(block.shape.value, block.line, block.text) for block in read(text, first_line)]


def test_blocks_know_their_lines_after_wide_characters():
    text = "# Café *menu*\n\n日本語\nwrapped\n\n- [x] `one`\n\n| a | b |\n|---|---|\n| 1 | 2 |\n"
    assert shapes(text, first_line=5) == [
        ("heading", 5, "Café menu"),
        ("paragraph", 7, "日本語 wrapped"),
        ("item", 10, "`one`"),
        ("header row", 12, "a | b"),
        ("row", 14, "1 | 2"),
    ]


def test_lists_keep_their_depth_and_written_numbers():
    blocks = read("3. three\n   - inner\n\n   more\n7. seven\n")
    assert [(block.shape, block.depth, block.number) for block in blocks] == [
        (Shape.ITEM, 1, 3),
        (Shape.ITEM, 2, None),
        (Shape.PARAGRAPH, 1, None),
        (Shape.ITEM, 1, 7),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<!-- one\n\n- two\n-->\nafter\n", [("paragraph", 5, "after")]),
        ("<!-- one\ntwo --> after\n", [("paragraph", 2, "after")]),
        ("a <!-- b --> ~~c~~ [d](e) <name>\n", [("paragraph", 1, "a d <name>")]),
        ("<details>\n<summary>Why</summary>\n</details>\n", [("paragraph", 2, "Why")]),
        (
            "```\n# no heading\n```\n\n    indented\n",
            [("fence", 2, "# no heading"), ("indented", 5, "indented")],
        ),
        ("-\n-\n\n#\n", []),
    ],
)
def test_what_a_reader_does_not_see_as_prose(text, expected):
    assert shapes(text) == expected


def test_bold_is_noted_only_where_it_opens_a_line():
    (block,) = read("**Status**: draft\nnot **this**\n")
    assert [line.bold for line in block.lines] == ["Status", ""]


MARKS = [
    "\n",
    "\n\n",
    "- ",
    "1. ",
    "# ",
    "> ",
    "    ",
    "```",
    "**",
    "~~",
    "|",
    "|-|",
    "<!--",
    "-->",
    "é ",
    "`",
]


@given(st.lists(st.sampled_from([*MARKS, None]), max_size=40))
def test_every_word_is_reported_on_or_before_its_own_line(pieces):
    text = "".join(piece or f" w{at}w " for at, piece in enumerate(pieces))
    source = text.split("\n")
    for line in (line for block in read(text) for line in block.lines):
        assert line.text
        # Inline code may run over several lines, and counts from its first.
        where = "\n".join(source[line.number - 1 :]) if "`" in line.text else source[line.number - 1]
        assert all(word in where for word in line.text.split() if word[0] == word[-1] == "w")
