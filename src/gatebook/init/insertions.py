"""Additions to a YAML file that only insert, and so leave every byte that was there.

Each tries the places where YAML's styles allow one, and keeps the first that reads back as meant.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gatebook.formats import yaml
from gatebook.formats.errors import Unreadable

_BOM = "\ufeff"
_DASH = re.compile(r"^( *)(- +)(?=\S)", re.MULTILINE)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
Insertion = tuple[int, str]


class Style(NamedTuple):
    # What stands before a list's dashes, from the column of its key.
    indent: str = "  "
    dash: str = "- "


def flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {flow(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    # With no digit in front, the only other things that YAML could read it as are these words.
    is_plain = isinstance(value, str) and re.fullmatch(
        r"(\.?[A-Za-z/]|[0-9a-f]{40}$)([\w./@ -]|:/)*(?<! )", value
    )
    is_word = is_plain and re.fullmatch(r"(?i)y|n|yes|no|on|off|true|false|null|\.inf|\.nan|[\de]+", value)
    return value if is_plain and not is_word else json.dumps(value, ensure_ascii=False)


def block(mapping: Mapping[str, Any], style: Style) -> Iterator[str]:
    for key, value in mapping.items():
        if isinstance(value, list) and (key == "ledgers" or isinstance(value[0], dict)):
            yield f"{key}:"
            yield from _items(value, style)
        else:
            yield f"{key}: {flow(value)}"


def with_items(text: str, key: str, items: Sequence[Any]) -> str | None:
    """More items in the list under a top-level key. None where that cannot be done safely."""
    document = yaml.load(text)
    data: Any = document.value or {}
    if not isinstance(data, dict) or key not in data:
        return with_key(text, key, list(items))
    old = [] if data[key] is None else data[key]
    if not isinstance(old, list):
        return None
    meanings = [data | {key: [*old, *items]}, data | {key: [*items, *old]}]
    return _first_that_means(text, _item_places(text.removeprefix(_BOM), document, key, items), meanings)


def with_key(text: str, key: str, value: Any) -> str | None:
    """One more top-level key. None where that cannot be done safely."""
    document = yaml.load(text)
    data, body = document.value or {}, text.removeprefix(_BOM)
    if not isinstance(data, dict) or key in data:
        return None
    places = [_lines_at(body, len(body), list(block({key: value}, Style())))]
    if document.root:
        places += _flow_places(body, document.root, flow({key: value})[1:-1])
    return _first_that_means(text, iter(places), [data | {key: value}])


def _items(items: Sequence[Any], style: Style) -> Iterator[str]:
    for item in items:
        first, *rest = block(item, style) if isinstance(item, dict) else [flow(item)]
        yield style.indent + style.dash + first
        yield from (style.indent + " " * len(style.dash) + line for line in rest)


def _item_places(text: str, document: yaml.Document, key: str, items: Sequence[Any]) -> Iterator[Insertion]:
    pair = document.pairs(document.root).get(key)
    if pair is None:  # it is merged in from an anchor
        return
    name, node = pair
    yield from _flow_places(text, node, flow(list(items))[1:-1])
    start = text.find("\n", name.end_mark.index) + 1 or len(text)
    dash = _DASH.search(text, start, max(start, node.end_mark.index))
    lines = list(_items(items, Style(dash[1], dash[2]) if dash else Style()))
    # The parser's end of a list takes in the comments above the next key.
    end = node.end_mark.index
    filled = (line for line in _LINE.finditer(text, start, max(start, end)) if line[0].strip()[:1] not in "#")
    for place in max((line.end() for line in filled), default=start), end, start:
        yield _lines_at(text, place, lines)


def _flow_places(text: str, node: Any, addition: str) -> Iterator[Insertion]:
    if getattr(node, "flow_style", False) and node.value:
        last = node.value[-1]
        yield (last[1] if isinstance(last, tuple) else last).end_mark.index, f", {addition}"
    elif getattr(node, "flow_style", False):
        yield node.end_mark.index - 1, addition


def _lines_at(text: str, place: int, lines: Sequence[str]) -> Insertion:
    end = line_end(text)
    opening = end if place and text[place - 1] != "\n" else ""
    return place, opening + "".join(line + end for line in lines)


def line_end(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def _first_that_means(text: str, places: Iterator[Insertion], meanings: Sequence[object]) -> str | None:
    for place, addition in places:
        at = place + text.startswith(_BOM)
        edited = text[:at] + addition + text[at:]
        try:
            if yaml.load(edited).value in meanings:
                return edited
        except Unreadable:
            continue
    return None
