"""YAML with line numbers, no duplicate keys, bounded nesting and aliases, and plain error messages."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import yaml

from gatebook.formats.errors import (
    MAX_ALIAS_EXPANSIONS,
    MAX_DOCUMENT_BYTES,
    MAX_NESTING,
    MIB,
    Cause,
    Unreadable,
)
from gatebook.formats.text import quoted

if TYPE_CHECKING or not yaml.__with_libyaml__:
    from yaml import SafeLoader
else:
    from yaml import CSafeLoader as SafeLoader

TAG = "tag:yaml.org,2002:"
# Python builds and prints a long integer in quadratic time.
_MAX_DIGITS = 1000
# The parts of a line, for explaining a syntax error.
_FIELD = re.compile(r"""([^\s:#'"\[{*][^:]*+|"[^"]*+"|'[^']*+'):(?:[ \t]++|\Z)""")
_BULLETS = re.compile(r"[ \t]*+(?:- ++)*+")
_ENCLOSED = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'|\[++[^\[\]]*+\]++|\{++[^{}]*+\}++""")
_RESERVED_START = re.compile(r"[*@`%!,\]}]|[-?](?= |\Z)|&(?![\w-]+(?:\s|\Z))|[|>](?![-+\d]{0,2}\s*+(?:#|\Z))")
_QUOTE_IT = "Put the whole value in quotes."
_ESCAPE_QUOTES = (
    "Quote the whole value. Inside single quotes write `''` for `'`; inside double quotes, `\\\"`."
)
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
        """Return the line of a character.

        The parser's own count takes U+0085 and U+2028 for line ends too.
        """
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
        """Return the node under a path of keys and list positions; its marks count from the block's start."""
        pairs = list(self._pairs_along(keys))
        return self.root if not keys else pairs[-1][1] if len(pairs) == len(keys) else None

    def line(self, *keys: str | int) -> int:
        """Return the file's line for a path of keys, or for as much of the path as exists."""
        pairs = list(self._pairs_along(keys))
        return self.line_of(pairs[-1][0]) if pairs else self.first_line

    def line_of(self, node: yaml.Node) -> int:
        return self._source.line_at(node.start_mark.index)

    def pairs(self, node: yaml.Node | None) -> dict[str, _Pair]:
        """Return a mapping's key and value nodes, by the key as written: `on` stays `on`, not True."""
        if not isinstance(node, yaml.MappingNode):
            return {}
        if node not in self._pairs:
            self._pairs[node] = {k.value: (k, v) for k, v in node.value if isinstance(k, yaml.ScalarNode)}
        return self._pairs[node]

    def _pairs_along(self, keys: tuple[str | int, ...]) -> Iterator[_Pair]:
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
        if excess := _first_excess(source.text):
            raise _limit_error(excess, source)
        loader = _Loader(source.text)
        root = loader.get_single_node()
        if root is None:
            return Document(None, None, source)
        _refuse_duplicates(root, source)
        return Document(_construct(loader, root, source), root, source)
    except yaml.MarkedYAMLError as error:
        # libyaml looks ahead along a line, and can reach its own limit before it reports any event.
        if error.problem_mark and "nesting depth" in (error.problem or ""):
            raise _limit_error(_too_deep(error.problem_mark.index), source) from None
        raise _syntax_error(error, source.text, first_line) from None


def compose(text: str) -> yaml.Node | None:
    """Return the nodes of a text that `load` accepts, with its merge keys (`<<`) still as written."""
    return _Loader(text).get_single_node()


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


class _Excess(NamedTuple):
    """A limit that the text passes, and where it does."""

    message: str
    hint: str
    position: int


@dataclass(slots=True)
class _Extent:
    """What a node amounts to with its aliases written out."""

    depth: int = 0
    expansions: int = 0
    characters: int = 0


def _first_excess(text: str) -> _Excess | None:
    """Return the first place where `text` passes a limit. Raises the parser's errors.

    It runs before any node is built, because nodes are built by recursion in C and aliases multiply them.
    """
    if "&" not in text and sum(map(text.count, "[{:-?")) <= MAX_NESTING:
        return None
    anchored: dict[str | None, _Extent] = {}
    copied = _Extent()
    # Each open collection: its anchor, and its deepest child with the totals at its start.
    opened: list[tuple[str | None, _Extent]] = []
    for event in yaml.parse(text, _Loader):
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


def _excess(depth: int, copied: _Extent, index: int) -> _Excess | None:
    if depth > MAX_NESTING:
        return _too_deep(index)
    if copied.expansions > MAX_ALIAS_EXPANSIONS:
        return _Excess(
            f"aliases expand more than {MAX_ALIAS_EXPANSIONS:,} times", "Use fewer aliases.", index
        )
    if copied.characters > MAX_DOCUMENT_BYTES:
        return _Excess(f"aliases expand to over {MAX_DOCUMENT_BYTES // MIB} MiB", "Use fewer aliases.", index)
    return None


def _too_deep(index: int) -> _Excess:
    return _Excess(f"the YAML is nested more than {MAX_NESTING} deep", "Flatten it.", index)


def _limit_error(excess: _Excess, source: _Source) -> Unreadable:
    return Unreadable(Cause.LIMIT, excess.message, excess.hint, source.line_at(excess.position))


@dataclass(frozen=True)
class _SourceLine:
    number: int
    text: str
    key: str | None
    value: str

    @classmethod
    def at(cls, text: str, index: int) -> "_SourceLine":
        start = text.rfind("\n", 0, index) + 1
        line = text[start:].partition("\n")[0].rstrip()
        rest = _BULLETS.sub("", line, count=1)
        field = _FIELD.match(rest)
        key, value = (field[1], rest[field.end() :]) if field else (None, rest)
        return cls(text.count("\n", 0, start), line, key, value)

    @property
    def depth(self) -> int:
        return len(self.text) - len(self.text.lstrip(" -"))

    @property
    def what(self) -> str:
        return f"the value of {quoted(self.key)}" if self.key else "a value"


_Diagnosis = tuple[_SourceLine, str, str]


def _syntax_error(error: yaml.MarkedYAMLError, text: str, first_line: int) -> Unreadable:
    """Explain a parser error in the author's terms. The parser names what it expected, often a line late."""
    end = max(len(text.rstrip()) - 1, 0)
    stopped = min(error.problem_mark.index, end) if error.problem_mark else 0
    at = _SourceLine.at(text, stopped)
    began = _SourceLine.at(text, min(error.context_mark.index, end)) if error.context_mark else at
    before = _SourceLine.at(text, max(len(text[: text.rfind("\n", 0, stopped) + 1].rstrip()) - 1, 0))
    reason = ", ".join(filter(None, (error.context, error.problem)))
    fallback = at, reason, "Check the indentation, brackets and quotes here; quote a value with punctuation."
    line, cause, hint = next(_diagnoses(reason, at, began, before), fallback)
    return Unreadable(Cause.SYNTAX, f"invalid YAML: {cause}", hint, first_line + line.number)


def _diagnoses(reason: str, at: _SourceLine, began: _SourceLine, before: _SourceLine) -> Iterator[_Diagnosis]:
    """Yield the possible causes of an error, likeliest first.

    `at` is where the parser stopped, and `began` is where the construct that it was reading starts.
    """
    for line in before, began, at:
        if line.text.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            yield line, "a merge conflict marker is left in", "Finish the merge and remove the markers."
        if re.match(r"[ -]*+(?:[\w-]++:)?\xa0", line.text):
            yield line, "a no-break space stands where YAML needs a plain one", "Retype the space."
    if re.match(r" *+\t", at.text):
        yield at, "the line is indented with a tab", "Indent with spaces."
    yield from _diagnoses_from_message(reason, at, began, before)
    yield from _diagnoses_of_value(reason, at, before)
    if "flow" in reason:
        yield began, f"{began.what} opens a bracket that is not a well-formed list or map", _QUOTE_IT
    if re.search("block|document start", reason) and at.number > before.number:
        if at.key is None and re.search(r"\s#", before.value):
            yield before, f"{before.what} is cut by an unquoted ` #`, and goes on below", _QUOTE_IT
        if before.value.startswith(("'", '"')) and not _ENCLOSED.match(before.value):
            if at.key is None:
                yield at, f"{before.what} goes on after its closing quote", _ESCAPE_QUOTES
            yield before, f"{before.what} opens a quote that is never closed", "Add the closing quote."
        yield at, "the line's indentation does not fit the lines above", "Line it up with its siblings."


def _diagnoses_from_message(
    reason: str, at: _SourceLine, began: _SourceLine, before: _SourceLine
) -> Iterator[_Diagnosis]:
    if "escape" in reason or "hexdecimal" in reason:
        yield at, f"{began.what} holds a `\\` inside double quotes", "Use single quotes, or write `\\\\`."
    if "quoted scalar" in reason:
        yield began, f"{began.what} opens a quote that is never closed", "Add the closing quote."
    if "unhashable" in reason and "{{" in at.text:
        yield at, f"{at.what} holds an unquoted `{{{{`", "Fill in the placeholder, or quote the whole value."
    if "single document" in reason or ("document start" in reason and before.text.startswith("...")):
        yield at, "a second document starts here", "Keep one document: remove the `---` or `...` line."
    # A first line with no colon is read as text, and the parser only stops at the next field.
    stray = began if "simple key" in reason else before if before.key is None and at.key else None
    if (
        stray
        and not stray.text.startswith((" ", "#", "-"))
        and re.search("simple key|mapping values", reason)
    ):
        if re.match(r"[\w-]++:\S", stray.value):
            yield stray, "there is no space after the key's colon", "Write `key: value`."
        yield stray, "the line is not a `key: value` pair", "Indent it if it continues the value above."


def _diagnoses_of_value(reason: str, line: _SourceLine, before: _SourceLine) -> Iterator[_Diagnosis]:
    value = line.value
    if re.search("alias|any token", reason) and (star := re.search(r"[\[,{]\s*+([*@`%])", value)):
        yield line, f"an item in {line.what} starts with an unquoted `{star[1]}`", "Put each item in quotes."
    if start := _RESERVED_START.match(value):
        yield line, f"{line.what} starts with an unquoted {quoted(start[0])}", _QUOTE_IT
    enclosed = _ENCLOSED.match(value)
    if enclosed and value[enclosed.end() :].lstrip()[:1] not in ("", "#") and "flow" not in reason:
        if value[0] in "'\"":
            yield line, f"{line.what} goes on after its closing quote", _ESCAPE_QUOTES
        yield line, f"{line.what} goes on after its closing bracket", _QUOTE_IT
    if "mapping values are not allowed" in reason:
        is_nested_field = before.key and (not before.value or before.depth >= line.depth)
        if line.key and line.text.startswith(" ") and not is_nested_field:
            yield (
                line,
                f"{quoted(line.key + ':')} is indented under a value that has already begun",
                "Unindent it if it is a field. If it is text, put the whole value in quotes.",
            )
        colon = "holds an unquoted `: `" if ": " in value else "ends with an unquoted `:`"
        yield line, f"{line.what} {colon}", _QUOTE_IT
