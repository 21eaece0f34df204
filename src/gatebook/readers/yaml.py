"""YAML with line numbers, no duplicate keys, and bounded nesting and aliases."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import yaml

from gatebook.readers.errors import Cause, Unreadable
from gatebook.readers.text import quoted
from gatebook.readers.yaml_limits import Excess, first_excess, too_deep

if TYPE_CHECKING or not yaml.__with_libyaml__:
    from yaml import SafeLoader
else:
    from yaml import CSafeLoader as SafeLoader

TAG = "tag:yaml.org,2002:"
# Python builds and prints a long integer in quadratic time.
_MAX_DIGITS = 1000
_Pair = tuple[yaml.Node, yaml.Node]


class _Loader(SafeLoader):
    def construct_bounded_int(self, node: yaml.ScalarNode) -> int:
        if len(node.value) > _MAX_DIGITS:
            raise OverflowError
        return self.construct_yaml_int(node)

    def construct_as_text(self, node: yaml.ScalarNode) -> str:
        return str(self.construct_scalar(node))


_Loader.add_constructor(TAG + "int", _Loader.construct_bounded_int)
# A bare `=` or `<<` is text to every YAML 1.2 parser; PyYAML alone refuses it.
_Loader.add_constructor(TAG + "value", _Loader.construct_as_text)
_Loader.add_constructor(TAG + "merge", _Loader.construct_as_text)


@dataclass(frozen=True)
class _Source:
    text: str
    first_line: int

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.text)]

    def line_at(self, index: int) -> int:
        """The parser's own count is not an editor's: it takes U+0085 and U+2028 for line ends too."""
        return self.first_line + bisect_left(self._line_ends, index)


@dataclass(frozen=True)
class Document:
    value: object
    root: yaml.Node | None
    _source: _Source
    _pairs: dict[yaml.Node, dict[str, _Pair]] = field(default_factory=dict, compare=False, repr=False)

    @property
    def first_line(self) -> int:
        return self._source.first_line

    def node(self, *keys: str | int) -> yaml.Node | None:
        """The node under a path of keys and list positions; its marks count from the block's start."""
        trail = list(self._trail(keys))
        return self.root if not keys else trail[-1][1] if len(trail) == len(keys) else None

    def line(self, *keys: str | int) -> int:
        """The file's line for a path of keys, or for as much of the path as exists."""
        trail = list(self._trail(keys))
        return self.line_of(trail[-1][0]) if trail else self.first_line

    def line_of(self, node: yaml.Node) -> int:
        return self._source.line_at(node.start_mark.index)

    def pairs(self, node: yaml.Node | None) -> dict[str, _Pair]:
        """A mapping's key and value nodes, by the key as written: `on` stays `on`, not True."""
        if not isinstance(node, yaml.MappingNode):
            return {}
        if node not in self._pairs:
            self._pairs[node] = {k.value: (k, v) for k, v in node.value if isinstance(k, yaml.ScalarNode)}
        return self._pairs[node]

    def _trail(self, keys: tuple[str | int, ...]) -> Iterator[_Pair]:
        node = self.root
        for key in keys:
            if isinstance(node, yaml.SequenceNode) and isinstance(key, int) and 0 <= key < len(node.value):
                step: _Pair | None = (node.value[key], node.value[key])
            else:
                step = self.pairs(node).get(str(key))
            if step is None:
                return
            yield step
            node = step[1]


def load(text: str, first_line: int = 1) -> Document:
    """Read one YAML document whose text starts on `first_line` of its file. Raises Unreadable."""
    source = _Source(text.removeprefix("\ufeff"), first_line)
    if bad := yaml.reader.Reader.NON_PRINTABLE.search(source.text):
        message = f"invalid YAML: it holds the control character U+{ord(bad[0]):04X}"
        raise Unreadable(Cause.SYNTAX, message, "Remove the character.", source.line_at(bad.start()))
    try:
        if excess := first_excess(source.text, _Loader):
            raise _past_limit(excess, source)
        loader = _Loader(source.text)
        root = loader.get_single_node()
        if root is None:
            return Document(None, None, source)
        _refuse_duplicates(root, source)
        return Document(_construct(loader, root, source), root, source)
    except yaml.MarkedYAMLError as error:
        # libyaml looks ahead along a line, and can reach its own limit before it reports any event.
        if error.problem_mark and "nesting depth" in (error.problem or ""):
            raise _past_limit(too_deep(error.problem_mark.index), source) from None
        from gatebook.readers.yaml_causes import explain

        raise explain(error, source.text, first_line) from None


def compose(text: str) -> yaml.Node | None:
    """Return the nodes of a text that `load` accepts, with its merge keys (`<<`) still as written."""
    return _Loader(text).get_single_node()


def _past_limit(excess: Excess, source: _Source) -> Unreadable:
    return Unreadable(Cause.LIMIT, excess.message, excess.hint, source.line_at(excess.position))


def _construct(loader: _Loader, root: yaml.Node, source: _Source) -> object:
    try:
        return loader.construct_document(root)
    except (ValueError, LookupError, AttributeError, TypeError, OverflowError):
        # PyYAML lets these out for a date such as 2026-13-45 or a tag such as `!!int x`.
        node = next(reversed(loader.recursive_objects), root)
        what = quoted(node.value) if isinstance(node.value, str) else "a value"
        kind = {"timestamp": "date", "bool": "boolean"}.get(node.tag.removeprefix(TAG), "number")
        message = f"invalid YAML: {what} is read as a {kind}, but is not a valid one"
        hint = "Correct the value, or put it in quotes if it is text."
        raise Unreadable(Cause.SYNTAX, message, hint, source.line_at(node.start_mark.index)) from None


def _refuse_duplicates(root: yaml.Node, source: _Source) -> None:
    pending, visited = [root], set()
    while pending:
        node = pending.pop()
        if isinstance(node, yaml.ScalarNode) or node in visited:
            continue
        visited.add(node)
        if isinstance(node, yaml.SequenceNode):
            pending.extend(reversed(node.value))
            continue
        pending.extend(value for _, value in reversed(node.value))
        seen: dict[str, int] = {}
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                continue
            if key.value in seen:
                message = f"the key {quoted(key.value)} is already on line {source.line_at(seen[key.value])}"
                line = source.line_at(key.start_mark.index)
                raise Unreadable(Cause.DUPLICATE_KEY, message, "Keep one of the two.", line)
            seen[key.value] = key.start_mark.index
