"""Where each value lies in frontmatter that a parser may refuse. Indentation is the only guide."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_KEY = r"""(?:[^\s:#'"\[\]{}*&!|>@`%,](?:[^:#\n]|:(?=\S)|(?<=\S)#)*+|"[^"\n]*+"|'[^'\n]*+')"""
_HEAD = re.compile(rf"(?P<lead> *+(?P<bullets>(?:-(?: ++|$))*+))(?:(?P<key>{_KEY}):(?:[ \t]++|$))?", re.M)
# An anchor, a tag or a comment: the value itself, if any, is on the lines below.
_NO_VALUE = re.compile(r"(?:(?:&[\w-]++|!!\w++)(?:[ \t]++|$))*+(?:#.*)?")
_FIELD_NAME = re.compile(r"[a-z_][\w.-]*+")


@dataclass(frozen=True)
class Line:
    start: int
    text: str
    indent: int
    is_item: bool
    key: str | None
    key_column: int
    value_column: int

    @classmethod
    def at(cls, start: int, text: str) -> "Line":
        head = _HEAD.match(text)
        assert head is not None
        key = head["key"] and head["key"].strip("\"' ")
        return cls(
            start, text, head.start("bullets"), bool(head["bullets"]), key, head.end("lead"), head.end()
        )

    @property
    def value(self) -> str:
        return self.text[self.value_column :].strip(" \t")

    @property
    def is_comment(self) -> bool:
        return self.text.lstrip().startswith("#")

    @property
    def is_field(self) -> bool:
        """Whether its key reads as a field's name, and not as words that lead up to a colon."""
        return bool(self.key and _FIELD_NAME.fullmatch(self.key))

    @property
    def is_description(self) -> bool:
        return self.key == "description" and not self.is_item and self.indent == 0

    @property
    def holds_prose(self) -> bool:
        return self.key in ("description", "when_to_use", "compatibility")


@dataclass(frozen=True)
class Entry:
    """A key or a list item that has a value of its own, which is `block[start:end]`."""

    head: Line
    start: int
    end: int
    # The value's lines after its first.
    rest: tuple[Line, ...]


def entries(block: str) -> Iterator[Entry]:
    lines = list(_lines(block))
    index = 0
    while index < len(lines):
        head = lines[index]
        index += 1
        if head.key is None and not head.is_item:
            continue
        following = lines[index] if index < len(lines) else None
        is_sentence = head.is_item and not head.is_field and not _has_sibling(head, following)
        # In `- Note: see: this`, the whole item is the text.
        is_whole_item = head.key is None or is_sentence
        owner = head.text.rfind("-", 0, head.key_column) if is_whole_item else head.key_column
        first, column = head, head.key_column if is_whole_item else head.value_column
        is_continued = following is not None and following.indent > owner
        if _NO_VALUE.fullmatch(head.value) and (is_continued or not _is_hashtag(head)):
            if following is None or not is_continued or head.value or not _is_text(following, head):
                continue
            first, column = following, following.indent
            index += 1
        stop = index
        while stop < len(lines) and lines[stop].indent > owner:
            stop += 1
        rest, index = lines[index:stop], stop
        while rest and rest[-1].is_comment:
            rest.pop()
        last = rest[-1] if rest else first
        yield Entry(head, first.start + column, last.start + len(last.text.rstrip(" \t")), tuple(rest))


def _lines(block: str) -> Iterator[Line]:
    for found in re.finditer(".+", block):
        if found[0].strip(" \t"):
            yield Line.at(found.start(), found[0])


def _has_sibling(head: Line, following: Line | None) -> bool:
    return following is not None and following.key is not None and following.indent == head.key_column


def _is_hashtag(head: Line) -> bool:
    return head.is_description and bool(re.match(r"#\w", head.value))


def _is_text(line: Line, head: Line) -> bool:
    """Whether the line below a bare key starts a piece of text, and not a map or a list."""
    if line.is_item or line.is_comment:
        return False
    return line.key is None or (head.is_description and not line.is_field)
