"""Measure YAML before building it: nodes are built by recursion in C, and aliases multiply them."""

from dataclasses import dataclass
from typing import NamedTuple

import yaml

from gatebook.readers.errors import MAX_ALIAS_EXPANSIONS, MAX_DOCUMENT_BYTES, MAX_NESTING, MIB


class Excess(NamedTuple):
    message: str
    hint: str
    position: int


@dataclass(slots=True)
class _Extent:
    """What a node amounts to with its aliases written out."""

    depth: int = 0
    expansions: int = 0
    characters: int = 0


def first_excess(text: str, loader: type[yaml.SafeLoader]) -> Excess | None:
    """The first place where `text` passes a limit. Raises the parser's errors."""
    if "&" not in text and sum(map(text.count, "[{:-?")) <= MAX_NESTING:
        return None
    anchored: dict[str | None, _Extent] = {}
    copied = _Extent()
    # Each open collection: its anchor, and its deepest child with the totals at its start.
    opened: list[tuple[str | None, _Extent]] = []
    for event in yaml.parse(text, loader):
        assert event.start_mark is not None
        assert event.end_mark is not None
        start, end, depth = event.start_mark.index, event.end_mark.index, 0
        if isinstance(event, yaml.ScalarEvent):
            if event.anchor is None:
                continue
            anchored[event.anchor] = _Extent(0, 0, end - start)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, _Extent(0, copied.expansions, copied.characters + start)))
            anchored[event.anchor] = _Extent(0, MAX_ALIAS_EXPANSIONS)  # an alias to an open node never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            depth = before.depth + 1
            anchored[anchor] = _Extent(
                depth, copied.expansions - before.expansions, copied.characters + end - before.characters
            )
        elif isinstance(event, yaml.AliasEvent):
            target = anchored.get(event.anchor, _Extent())
            depth = target.depth
            copied.expansions += 1 + target.expansions
            copied.characters += target.characters
        if depth and opened:
            opened[-1][1].depth = max(opened[-1][1].depth, depth)
        if excess := _excess(len(opened) + depth, copied, start):
            return excess
    return None


def too_deep(index: int) -> Excess:
    return Excess(f"the YAML is nested more than {MAX_NESTING} deep", "Flatten it.", index)


def _excess(depth: int, copied: _Extent, index: int) -> Excess | None:
    if depth > MAX_NESTING:
        return too_deep(index)
    if copied.expansions > MAX_ALIAS_EXPANSIONS:
        return Excess(f"aliases expand more than {MAX_ALIAS_EXPANSIONS:,} times", "Use fewer aliases.", index)
    if copied.characters > MAX_DOCUMENT_BYTES:
        return Excess(f"aliases expand to over {MAX_DOCUMENT_BYTES // MIB} MiB", "Use fewer aliases.", index)
    return None
