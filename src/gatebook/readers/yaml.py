"""YAML with line numbers, no duplicate keys, and bounded nesting and aliases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from gatebook.readers.errors import MAX_ALIAS_EXPANSIONS, MAX_NESTING, Cause, Unreadable

_Loader: type[yaml.SafeLoader] = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_FIELD = re.compile(r"\s*(?:- +)*(?P<key>[^\s:#'\"][^:]*):[ \t]+(?P<value>\S.*)")
_QUOTE_IT = "Put the whole value in quotes."


@dataclass(frozen=True)
class Document:
    value: object
    root: yaml.Node | None
    first_line: int

    def node(self, *keys: str | int) -> yaml.Node | None:
        """The node under a path of keys and list positions; its marks count from the block's start."""
        trail = list(self._trail(keys))
        return self.root if not keys else trail[-1][1] if len(trail) == len(keys) else None

    def line(self, *keys: str | int) -> int:
        """The file's line for a path of keys, or for as much of the path as exists."""
        lines = [named.start_mark.line for named, _ in self._trail(keys)]
        return self.first_line + (lines[-1] if lines else 0)

    def _trail(self, keys: tuple[str | int, ...]) -> Iterator[tuple[yaml.Node, yaml.Node]]:
        node = self.root
        for key in keys:
            if isinstance(node, yaml.MappingNode):
                step = next((pair for pair in node.value if pair[0].value == str(key)), None)
            elif isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
                step = (node.value[key], node.value[key])
            else:
                step = None
            if step is None:
                return
            yield step
            node = step[1]


def load(text: str, first_line: int = 1) -> Document:
    """Read one YAML document whose text starts on `first_line` of its file."""
    try:
        _refuse_excess(text, first_line)
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return Document(None, None, first_line)
        _refuse_duplicates(root, first_line)
        return Document(_construct(loader, root, first_line), root, first_line)
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text, first_line) from None
    except yaml.reader.ReaderError as error:
        bad = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = first_line + text.count("\n", 0, bad.start() if bad else 0)
        message = f"invalid YAML: {error.reason}"
        raise Unreadable(Cause.SYNTAX, message, "Remove the control character.", line) from None


def _construct(loader: yaml.SafeLoader, root: yaml.Node, first_line: int) -> object:
    try:
        return loader.construct_document(root)  # type: ignore[no-untyped-call]
    except (ValueError, LookupError, AttributeError, TypeError, OverflowError):
        # PyYAML lets these out for a date such as 2026-13-45 or a tag such as `!!int x`.
        failed = list(loader.recursive_objects)
        line = first_line + (failed[-1].start_mark.line if failed else 0)
        message = "invalid YAML: a value looks like a date or a number, but is not a valid one"
        raise Unreadable(Cause.SYNTAX, message, _QUOTE_IT, line) from None


def _refuse_excess(text: str, first_line: int) -> None:
    """Walk the events first: building nodes recurses in C, and aliases can multiply a document."""
    if "&" not in text and sum(map(text.count, "[{:-?")) <= MAX_NESTING:
        return
    aliases_within: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    expansions = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, expansions))
            aliases_within[event.anchor] = MAX_ALIAS_EXPANSIONS  # an alias to an open node never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, at_start = opened.pop()
            aliases_within[anchor] = expansions - at_start
        elif isinstance(event, yaml.AliasEvent):
            expansions += 1 + aliases_within.get(event.anchor, 0)
        if len(opened) > MAX_NESTING:
            message, hint = f"the YAML is nested more than {MAX_NESTING} deep", "Flatten it."
        elif expansions > MAX_ALIAS_EXPANSIONS:
            message, hint = f"aliases expand more than {MAX_ALIAS_EXPANSIONS:,} times", "Use fewer aliases."
        else:
            continue
        raise Unreadable(Cause.LIMIT, message, hint, first_line + event.start_mark.line)


def _refuse_duplicates(root: yaml.Node, first_line: int) -> None:
    pending, visited = [root], set()
    while pending:
        node = pending.pop()
        if isinstance(node, yaml.ScalarNode) or id(node) in visited:
            continue
        visited.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            pending.extend(node.value)
            continue
        lines: dict[str, int] = {}
        for key, value in node.value:
            pending.append(value)
            if not isinstance(key, yaml.ScalarNode):
                continue
            line = first_line + key.start_mark.line
            if key.value in lines:
                message = f"the key `{key.value}` is already on line {lines[key.value]}"
                raise Unreadable(Cause.DUPLICATE_KEY, message, "Keep one of the two.", line)
            lines[key.value] = line


def _explained(error: yaml.MarkedYAMLError, text: str, first_line: int) -> Unreadable:
    """Name the cause as an author sees it, where the parser's words would not."""
    lines = text.split("\n")
    last = max(len(text.rstrip("\n").split("\n")) - 1, 0)
    marked = [min(mark.line, last) for mark in (error.problem_mark, error.context_mark) if mark] or [0]
    for number in marked:
        if cause := _usual_cause(lines[number], error):
            return Unreadable(Cause.SYNTAX, f"invalid YAML: {cause[0]}", cause[1], first_line + number)
    message = "invalid YAML: " + ", ".join(filter(None, (error.context, error.problem)))
    hint = "Check the indentation, brackets and quotes here; quote a value that holds punctuation."
    return Unreadable(Cause.SYNTAX, message, hint, first_line + marked[0])


def _usual_cause(line: str, error: yaml.MarkedYAMLError) -> tuple[str, str] | None:
    if re.match(r" *\t", line):
        return "the line is indented with a tab", "Indent with spaces."
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return "a merge conflict marker is left in", "Finish the merge and remove the markers."
    field = _FIELD.match(line)
    value = field["value"] if field else line.strip().removeprefix("- ")
    what = f"the value of `{field['key']}`" if field else "a value"
    if value.startswith(("*", "@", "`", "%")):
        return f"{what} starts with an unquoted `{value[0]}`", _QUOTE_IT
    if "mapping values are not allowed" in (error.problem or ""):
        if field and not re.search(r":(\s|$)", value):
            return (
                f"`{field['key']}: ` is indented under a value that has begun",
                "Unindent it, or quote the value.",
            )
        return f"{what} holds an unquoted `: `", _QUOTE_IT
    if re.match(r"""(".*"|'.*'|\[.*\]|\{.*\})\s*[^\s#,"'\]}]|\[.*\]\s+\[""", value):
        return f"{what} goes on after its closing quote or bracket", _QUOTE_IT
    return None
