"""Markdown as a flat run of blocks that know their lines. Comments and struck-out text are left out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import pyromark

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_TASKLISTS | pyromark.Options.ENABLE_STRIKETHROUGH
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# Only real tags go: in prose, `<name>` is a blank to fill in.
_TAG = re.compile(
    r"</?(?:a|b|br|center|code|details|div|em|h[1-6]|hr|i|img|kbd|li|ol|p|span|strong|su[bp]|summary"
    r"|table|tbody|thead|t[dhr]|ul?)(?:\s[^<>]{0,500})?/?>",
    re.IGNORECASE,
)
_ITEM_NUMBER = re.compile(rb"[ \t]{0,8}(\d{1,9})[.)]")
CELL_BREAK = " | "


class Shape(Enum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    ITEM = "item"
    HEADER_ROW = "header row"
    ROW = "row"
    FENCE = "fence"
    INDENTED = "indented"


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    # Without emphasis marks or link targets. Inline code keeps its backticks.
    text: str
    # The bold text that opens the line, if any.
    bold: str = ""


@dataclass(frozen=True, slots=True)
class Block:
    shape: Shape
    lines: tuple[Line, ...]
    # A heading's level.
    level: int = 0
    # How many lists enclose it.
    depth: int = 0
    # The number written before an item of an ordered list.
    number: int | None = None

    @property
    def line(self) -> int:
        return self.lines[0].number

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)


def read(text: str, first_line: int = 1) -> list[Block]:
    """Return the blocks of decoded Markdown that starts on `first_line` of its file.

    None of them is blank.
    """
    reader = _Reader(text.encode(), first_line)
    for event, span in pyromark.events_with_range(text, options=_OPTIONS):
        name, value = _unpack(event)
        if name == "Start":
            reader.start(*_unpack(value), span["start"])
        elif name == "End":
            reader.end(_unpack(value)[0])
        else:
            reader.inline(name, value, span["start"])
    return reader.blocks


def _unpack(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


@dataclass
class _PartialLine:
    number: int
    pieces: list[str] = field(default_factory=list)
    bold: list[str] = field(default_factory=list)
    is_all_bold: bool = True


class _Reader:
    def __init__(self, source: bytes, first_line: int) -> None:
        self.source = source
        self.blocks: list[Block] = []
        self.offset, self.line = 0, first_line
        self.shape, self.level, self.depth = Shape.PARAGRAPH, 0, 0
        self.number: int | None = None
        self.partial_lines: list[_PartialLine] = []
        self.open = {"Strong": 0, "Strikethrough": 0, "HtmlBlock": 0}

    def start(self, tag: str, value: Any, offset: int) -> None:
        if tag in self.open:
            self.open[tag] += 1
        elif tag == "List":
            self.close()
            self.depth += 1
        elif tag == "Item":
            self.close(Shape.ITEM)
            written = _ITEM_NUMBER.match(self.source, offset)
            self.number = int(written[1]) if written else None
        elif tag == "Heading":
            self.close(Shape.HEADING)
            self.level = int(value["level"][1])
        elif tag == "CodeBlock":
            self.close(Shape.INDENTED if value == "Indented" else Shape.FENCE)
        elif tag in ("TableHead", "TableRow"):
            self.close(Shape.ROW if tag == "TableRow" else Shape.HEADER_ROW)
        elif tag == "TableCell" and self.partial_lines:
            self.add(CELL_BREAK, offset)
        if tag in ("Paragraph", "HtmlBlock") and self.partial_lines:
            self.close()

    def end(self, tag: str) -> None:
        if tag in ("Paragraph", "Item", "Heading", "CodeBlock", "TableHead", "TableRow", "HtmlBlock"):
            self.close()
        if tag in self.open:
            self.open[tag] -= 1
        elif tag == "List":
            self.depth -= 1

    def inline(self, name: str, value: Any, offset: int) -> None:
        if self.open["Strikethrough"]:
            return
        if name == "Code":
            self.add(f"`{value}`", offset)
        elif name == "InlineHtml":
            self.add(_TAG.sub(" ", _COMMENT.sub("", value)), offset)
        elif name == "Html" or (name == "Text" and self.shape in (Shape.FENCE, Shape.INDENTED)):
            for piece in value.encode().splitlines(keepends=True):
                self.add(piece.decode(), offset)
                offset += len(piece)
        elif name == "Text":
            self.add(value, offset)

    def add(self, text: str, offset: int) -> None:
        if offset > self.offset:
            self.line += self.source.count(b"\n", self.offset, offset)
            self.offset = offset
        if not self.partial_lines or self.partial_lines[-1].number != self.line:
            self.partial_lines.append(_PartialLine(self.line))
        partial = self.partial_lines[-1]
        partial.pieces.append(text)
        partial.is_all_bold &= bool(self.open["Strong"]) or not text.strip()
        if partial.is_all_bold:
            partial.bold.append(text)

    def close(self, following: Shape = Shape.PARAGRAPH) -> None:
        if lines := tuple(line for line in self.lines() if line.text):
            self.blocks.append(Block(self.shape, lines, self.level, self.depth, self.number))
        self.shape, self.level, self.number, self.partial_lines = following, 0, None, []

    def lines(self) -> Iterator[Line]:
        texts = [" ".join("".join(partial.pieces).split()) for partial in self.partial_lines]
        if self.open["HtmlBlock"] and texts:
            shown = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), "\n".join(texts))
            texts = [_TAG.sub(" ", text).strip() for text in shown.split("\n")]
        for partial, text in zip(self.partial_lines, texts, strict=True):
            yield Line(partial.number, text, " ".join("".join(partial.bold).split()))
