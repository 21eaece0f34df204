"""Setting the `effectiveness:` block of a Markdown file's frontmatter, and no other byte."""

import re
import sys
from collections.abc import Iterator, Mapping

import yaml

from gatebook.formats import frontmatter
from gatebook.formats import yaml as reader
from gatebook.formats.errors import Cause, Unreadable

KEY = "effectiveness"
# As the frontmatter reader, but on text that still has its BOM and line ends.
_FRONTMATTER = re.compile(r"\ufeff?---[ \t]*(\r?\n)(.*?)^---[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_HINT = f"Write the block as `{KEY}:` with plain values under it."
# Where to cut, and what to put there.
_Edit = tuple[int, int, str]


def updated(page: str, task: str, outcome: str, iterations: int) -> str:
    """Raises Unreadable, rather than change what any other key means."""
    found = _FRONTMATTER.match(page)
    if not found:
        hint = "Start the file with a YAML block between two `---` lines."
        raise Unreadable(Cause.MISSING, "it has no frontmatter", hint, 1)
    newline, text = found.groups()
    document = reader.load(text, frontmatter.FIRST_LINE)
    before = {} if document.root is None else document.value
    if not isinstance(before, dict) or not isinstance(before.get(KEY), dict | None):
        raise Unreadable(
            Cause.SYNTAX, f"the frontmatter or its `{KEY}` is no mapping", _HINT, document.line(KEY)
        )
    written = {"last-task": _quoted(task), "outcome": outcome, "iterations": str(iterations)}
    for start, end, new in sorted(_edits(text, document, written, newline), reverse=True):
        text = text[:start] + new + text[end:]
    values = {"last-task": task, "outcome": outcome, "iterations": iterations}
    if not _reads_as(text, before | {KEY: (before.get(KEY) or {}) | values}):
        message = f"`{KEY}` cannot be set without changing another key"
        raise Unreadable(Cause.SYNTAX, message, _HINT, document.line(KEY))
    return page[: found.start(2)] + text + page[found.end(2) :]


def _quoted(task: str) -> str:
    """One line, with no `---` in it: many tools cut the frontmatter off at the first that they see."""
    line = yaml.dump(task, default_style='"', allow_unicode=True, width=sys.maxsize).rstrip("\n")
    return re.sub("(?<=--)-", r"\\x2D", line)


def _reads_as(text: str, expected: object) -> bool:
    try:
        return reader.load(text).value == expected
    except (Unreadable, RecursionError):
        return False


def _edits(text: str, document: reader.Document, written: Mapping[str, str], newline: str) -> Iterator[_Edit]:
    root = document.root
    key, block = document.pairs(root).get(KEY, (None, None))
    present = document.pairs(block)
    for name in written.keys() & present.keys():
        yield _replacing(text, present[name][1], written[name])
    missing = [f"{name}: {value}" for name, value in written.items() if name not in present]
    if not missing:
        return
    indent = " " * _column(root)
    if isinstance(block, yaml.MappingNode):
        yield _adding(text, block, missing, newline)
    elif isinstance(root, yaml.MappingNode) and root.flow_style:
        inline = "{" + ", ".join(missing) + "}"
        yield _replacing(text, block, inline) if block else _adding(text, root, [f"{KEY}: {inline}"], newline)
    elif key and block:
        if block.start_mark.index < block.end_mark.index:
            yield len(text[: block.start_mark.index].rstrip(" \t")), block.end_mark.index, ""
        yield _lines_after(text, block.end_mark.index, [f"{indent}  {pair}" for pair in missing], newline)
    else:
        lines = [f"{KEY}:", *(f"  {pair}" for pair in missing)]
        yield len(text), len(text), "".join(indent + line + newline for line in lines)


def _replacing(text: str, node: yaml.Node, value: str) -> _Edit:
    start, end = node.start_mark.index, _end(text, node)
    return start, end, value if start < end else f" {value}"


def _adding(text: str, mapping: yaml.MappingNode, pairs: list[str], newline: str) -> _Edit:
    last = _end(text, mapping.value[-1][1]) if mapping.value else mapping.end_mark.index - 1
    if mapping.flow_style:
        return last, last, ", " * bool(mapping.value) + ", ".join(pairs)
    return _lines_after(text, last, [" " * _column(mapping) + pair for pair in pairs], newline)


def _lines_after(text: str, position: int, lines: list[str], newline: str) -> _Edit:
    next_line = text.find("\n", position) + 1 or len(text)
    return next_line, next_line, "".join(line + newline for line in lines)


def _column(mapping: yaml.Node | None) -> int:
    return int(mapping.value[0][0].start_mark.column) if mapping and mapping.value else 0


def _end(text: str, node: yaml.Node) -> int:
    """Where a value's own text stops. The parser's mark takes in the lines that follow a block."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end(text, node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return max(len(text[: node.end_mark.index].rstrip()), int(node.start_mark.index))
