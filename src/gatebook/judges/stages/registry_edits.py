"""Edits to the registry's text that leave every other byte as it is.

Each tries the places where YAML's styles put a value, and keeps the first edit that reads back as meant.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from yaml import MappingNode, Node, ScalarNode

from gatebook.formats import text as disk
from gatebook.formats import yaml
from gatebook.formats.errors import Unreadable
from gatebook.formats.text import decode_utf8
from gatebook.judges import registry
from gatebook.judges.layout import REGISTRY
from gatebook.judges.registry import Entry
from gatebook.model import CannotCheck

_BOM = "\ufeff"
_PLAIN = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w./-]*", re.IGNORECASE)
_ALIAS = re.compile(r"\s*:\s*(\*[^\s,\]}]+)")


def read(file: Path) -> tuple[str, dict[str, Entry]]:
    """The text with its own line ends and BOM, and its entries."""
    try:
        data = disk.read(file) if file.exists() else b""
        entries = registry.parse(decode_utf8(data))
    except OSError as error:
        raise CannotCheck(f"cannot read {REGISTRY}: {error.strerror}", "Make it a readable file.") from None
    except Unreadable as error:
        raise CannotCheck(f"{REGISTRY}:{error.line or 1}: {error.message}", error.hint) from None
    return data.decode(), entries


def with_entry(text: str, name: str, fields: Mapping[str, str]) -> str:
    meant = Entry(0, fields["trust"], fields.get("agent_model"), fields.get("judge_model"))
    written = {key: _scalar(value) for key, value in fields.items()}
    return _first_sound(text, _entry_edits(text.removeprefix(_BOM), _scalar(name), written), name, meant)


def with_field(text: str, name: str, key: str, value: str) -> str:
    entry = _entries(text)[name]
    if getattr(entry, key) == value:
        return text
    changes: dict[str, str | None] = {key: value} | ({"fault": None} if key == "trust" else {})
    meant = replace(entry, **changes)  # type: ignore[arg-type]
    return _first_sound(text, _field_edits(text.removeprefix(_BOM), name, key, _scalar(value)), name, meant)


def _entries(text: str) -> dict[str, Entry]:
    return registry.parse(decode_utf8(text.encode()))


def _first_sound(text: str, edits: Iterable[str], name: str, meant: Entry) -> str:
    expected = _entries(text) | {name: meant}
    for edited in edits:
        try:
            if _entries(edited) == expected:
                return _BOM * text.startswith(_BOM) + edited
        except Unreadable:
            continue
    cure = f"Give it an entry of its own, with no YAML alias and with `trust: {meant.trust or registry.LOW}`."
    raise CannotCheck(f"cannot edit `{name}` in {REGISTRY} without changing something else", cure)


def _scalar(value: str) -> str:
    return value if _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=not value.isprintable())


def _line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _entry_edits(text: str, name: str, fields: Mapping[str, str]) -> Iterator[str]:
    document, end = yaml.load(text), _line_end(text)
    flow = f"{name}: {{{', '.join(f'{key}: {value}' for key, value in fields.items())}}}"

    def block(indent: int) -> str:
        lines = [f"{name}:", *(f"  {key}: {value}" for key, value in fields.items())]
        return "".join(" " * indent + line + end for line in lines)

    def inserted(place: int, lines: str) -> str:
        before = text[:place]
        return before + end * (bool(before) and not before.endswith("\n")) + lines + text[place:]

    if document.value is None:
        yield inserted(len(text), f"agents:{end}{block(2)}")
        return
    key, agents = document.pairs(document.root)["agents"]
    start, stop = agents.start_mark.index, agents.end_mark.index
    if not isinstance(agents, MappingNode):
        if start == stop:
            yield inserted(_next_line(text, stop), block(key.start_mark.column + 2))
        yield f"{text[:start]}{' ' * (start == stop)}{{{flow}}}{text[stop:]}"
    elif agents.flow_style:
        yield from _into_flow(text, agents, flow)
    else:
        first = agents.value[0][0].start_mark
        yield inserted(_next_line(text, _content_end(agents) - 1), block(first.column))
        yield inserted(first.index - first.column, block(first.column))


def _field_edits(text: str, name: str, key: str, value: str) -> Iterator[str]:
    document = yaml.load(text)
    entry = document.node("agents", name)
    if pair := document.pairs(entry).get(key):
        start, stop = pair[1].start_mark.index, pair[1].end_mark.index
        if alias := _ALIAS.match(text, pair[0].end_mark.index):
            start, stop = alias.span(1)
        elif isinstance(pair[1], ScalarNode) and (old := pair[1].value.strip()):
            # Only the word, so that quotes and an anchor stay.
            word = text.rfind(old, start, stop)
            yield text[:word] + value + text[word + len(old) :]
        yield text[:start] + " " * (start == stop) + value + text[stop:]
    if isinstance(entry, MappingNode) and entry.flow_style:
        yield from _into_flow(text, entry, f"{key}: {value}")
    elif entry:
        name_mark = document.pairs(document.node("agents"))[name][0].start_mark
        place = _next_line(text, name_mark.index)
        below = re.compile(r"^( +)[^\s#]", re.MULTILINE).search(text, place)
        before = text[:place] + _line_end(text) * (not text[:place].endswith("\n"))
        for indent in below[1] if below else "", " " * (name_mark.column + 2):
            yield f"{before}{indent}{key}: {value}{_line_end(text)}{text[place:]}"


def _into_flow(text: str, mapping: MappingNode, pair: str) -> Iterator[str]:
    if mapping.value:
        last = mapping.value[-1][1].end_mark.index
        yield f"{text[:last]}, {pair}{text[last:]}"
    inside = text.index("{", mapping.start_mark.index) + 1
    yield f"{text[:inside]}{pair}{', ' * bool(mapping.value)}{text[inside:]}"


def _content_end(node: Node) -> int:
    """A block's own end lies past the comments that follow it."""
    while isinstance(node, MappingNode) and not node.flow_style:
        inner = node.value[-1][1]
        if inner.start_mark.index <= node.start_mark.index:
            break
        node = inner
    return int(node.end_mark.index)


def _next_line(text: str, place: int) -> int:
    return text.find("\n", place) + 1 or len(text)
