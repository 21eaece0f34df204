"""Which values need quotes. Where the author may have meant something other than text, none are added."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from gatebook.formats import yaml
from gatebook.formats.errors import Cause, Unreadable
from gatebook.skills.repairs_entries import Entry, entries

_ANCHOR = re.compile(r"(?<![^\s\[{,])&([\w-]++)")
_ALIAS = re.compile(r"(?:^|[\[{,:])\s*+\*([^\s,\]}]*+)")
_COMMENT = re.compile(r"(?<=[ \t])#")
_DIRECTIVE = re.compile(r"\s#\s*+(?:yamllint|noqa|prettier-ignore|cspell:|codespell:|pragma:|gitleaks:)")
_BLOCK_HEADER = re.compile(r"[|>][-+\d]{0,2}(?:\s|$)")
# Most lines of a broken block are like `model: fast` or `- Read`, and need no parser to clear them.
_PLAINLY_RIGHT = re.compile(r" *+(?:- |[a-z][\w-]{0,80}: )[A-Za-z][\w .,/()-]*+", re.ASCII)
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
# One item of a `[a, b]` list. Braces keep their commas, as in `*.{js,ts}`.
_ITEM = re.compile(rf"""\s*+({_QUOTED}|(?:[^,\[\]{{}}"'#]|\{{[^{{}}]*+\}})++)\s*+(?:,|\Z)""")


@dataclass(frozen=True)
class Quoting:
    """`block[start:end]` is to be written so that YAML reads it as `text`."""

    start: int
    end: int
    text: str
    field: str | None
    # YAML takes the value as it stands, but not for what was written.
    was_readable: bool = False

    @property
    def written(self) -> str:
        if '"' in self.text or "\\" in self.text:
            return "'" + self.text.replace("'", "''") + "'"
        return f'"{self.text}"'


def quotings(block: str) -> Iterator[Quoting]:
    anchors = set(_ANCHOR.findall(block))
    for entry in entries(block):
        if _PLAINLY_RIGHT.fullmatch(block, entry.head.start, entry.end):
            continue
        value = block[entry.start : entry.end]
        if _BLOCK_HEADER.match(value) or _uses_aliases(value, anchors) or _may_be_structure(entry, value):
            continue
        try:
            read = yaml.load(block[entry.head.start : entry.end]).value
        except Unreadable as fault:
            if fault.cause is Cause.SYNTAX:
                yield from _refused(entry, value)
            continue
        if entry.head.is_description and isinstance(read, dict) and _is_misread(value, read["description"]):
            yield Quoting(entry.start, entry.end, value, "description", was_readable=True)


def _uses_aliases(value: str, anchors: Collection[str]) -> bool:
    return value.startswith(("*", "[", "{")) and any(name in anchors for name in _ALIAS.findall(value))


def _may_be_structure(entry: Entry, value: str) -> bool:
    """Quotes round a field or an item that is only indented wrongly would swallow it."""
    if entry.head.holds_prose:
        return any(line.is_comment or (line.is_field and not line.is_item) for line in entry.rest)
    return value.startswith("- ") or any(line.is_comment or line.key or line.is_item for line in entry.rest)


def _is_misread(description: str, read: object) -> bool:
    if description.startswith(tuple("\"'[{&!")) or _DIRECTIVE.search(description):
        return False
    return isinstance(read, dict) or description.startswith("#") or bool(_COMMENT.search(description))


def _refused(entry: Entry, value: str) -> Iterator[Quoting]:
    head, start = entry.head, entry.start
    if not head.is_description and (comment := _COMMENT.search(value, _last_quote(value))):
        if "\n" in value[comment.start() :]:
            return
        value = value[: comment.start()].rstrip(" \t")
    if not value or (value[0] in "[{" and _is_unbalanced(value)):
        return
    text: str | None = value
    if value[0] in "\"'":
        text = _meant_by_quotes(value, head.holds_prose or head.is_item)
    elif value[0] + value[-1] == "[]" and not head.holds_prose and head.key != "argument-hint":
        yield from _items(value, start, head.key)
        return
    elif value[0] + value[-1] == "{}" and not head.holds_prose and ":" in value:
        return
    if text is not None:
        yield Quoting(start, start + len(value), text, head.key)


def _last_quote(value: str) -> int:
    """A `#` between quotes starts no comment."""
    return value.rfind(value[0]) if value.startswith(('"', "'")) else 0


def _is_unbalanced(value: str) -> bool:
    return value.count("[") != value.count("]") or value.count("{") != value.count("}")


def _meant_by_quotes(value: str, is_prose: bool) -> str | None:
    """The text of a value that starts with a quote: either the quotes wrap it, or they are part of it."""
    mark, inner = value[0], value[1:-1]
    is_escaped = '\\"' in inner if mark == '"' else "''" in inner
    if is_escaped or mark not in value[1:] or re.search(rf"{mark}\s++#", value):
        return None
    # In `"a" or "b"` the second quote closes the first; in `"say "b""` it opens another.
    closes_early = re.match(rf"[^{mark}]*+(?<=\S){mark}(?!\w)", inner)
    if value[-1] == mark and not (closes_early and inner.count(mark) % 2 == 0):
        return inner
    return value if is_prose and closes_early else None


def _items(value: str, start: int, field: str | None) -> list[Quoting]:
    """A list stays a list: only its items are quoted."""
    found, position, stop = [], 1, len(value[:-1].rstrip())
    while position < stop:
        item = _ITEM.match(value, position, stop)
        if item is None:
            return []
        text, position = item[1].rstrip(), item.end()
        try:
            yaml.load(f"[{text}]")
        except Unreadable:
            if text[0] in "\"'" or ": " in text:
                return []
            found.append(Quoting(start + item.start(1), start + item.start(1) + len(text), text, field))
    return found
