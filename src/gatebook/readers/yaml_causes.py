"""Why YAML is invalid, in its author's terms. The parser names what it expected, often a line late."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from gatebook.readers.errors import Cause, Unreadable
from gatebook.readers.text import quoted

_FIELD = re.compile(r"""([^\s:#'"\[{*][^:]*+|"[^"]*+"|'[^']*+'):(?:[ \t]++|\Z)""")
_BULLETS = re.compile(r"[ \t]*+(?:- ++)*+")
_ENCLOSED = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'|\[++[^\[\]]*+\]++|\{++[^{}]*+\}++""")
_RESERVED_START = re.compile(r"[*@`%!,\]}]|[-?](?= |\Z)|&(?![\w-]+(?:\s|\Z))|[|>](?![-+\d]{0,2}\s*+(?:#|\Z))")
_QUOTE_IT = "Put the whole value in quotes."
_ESCAPE_QUOTES = (
    "Quote the whole value. Inside single quotes write `''` for `'`; inside double quotes, `\\\"`."
)


@dataclass(frozen=True)
class _Line:
    number: int
    text: str
    key: str | None
    value: str

    @classmethod
    def at(cls, text: str, index: int) -> "_Line":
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


_Diagnosis = tuple[_Line, str, str]


def explain(error: yaml.MarkedYAMLError, text: str, first_line: int) -> Unreadable:
    end = max(len(text.rstrip()) - 1, 0)
    stopped = min(error.problem_mark.index, end) if error.problem_mark else 0
    at = _Line.at(text, stopped)
    began = _Line.at(text, min(error.context_mark.index, end)) if error.context_mark else at
    before = _Line.at(text, max(len(text[: text.rfind("\n", 0, stopped) + 1].rstrip()) - 1, 0))
    said = ", ".join(filter(None, (error.context, error.problem)))
    fallback = at, said, "Check the indentation, brackets and quotes here; quote a value with punctuation."
    line, cause, hint = next(_diagnoses(said, at, began, before), fallback)
    return Unreadable(Cause.SYNTAX, f"invalid YAML: {cause}", hint, first_line + line.number)


def _diagnoses(said: str, at: _Line, began: _Line, before: _Line) -> Iterator[_Diagnosis]:
    """Likeliest first. `at` is where the parser stopped, and `began` where what it was reading starts."""
    for line in before, began, at:
        if line.text.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            yield line, "a merge conflict marker is left in", "Finish the merge and remove the markers."
        if re.match(r"[ -]*+(?:[\w-]++:)?\xa0", line.text):
            yield line, "a no-break space stands where YAML needs a plain one", "Retype the space."
    if re.match(r" *+\t", at.text):
        yield at, "the line is indented with a tab", "Indent with spaces."
    yield from _named_by_parser(said, at, began, before)
    yield from _in_value(said, at, before)
    if "flow" in said:
        yield began, f"{began.what} opens a bracket that is not a well-formed list or map", _QUOTE_IT
    if re.search("block|document start", said) and at.number > before.number:
        if at.key is None and re.search(r"\s#", before.value):
            yield before, f"{before.what} is cut by an unquoted ` #`, and goes on below", _QUOTE_IT
        if before.value.startswith(("'", '"')) and not _ENCLOSED.match(before.value):
            if at.key is None:
                yield at, f"{before.what} goes on after its closing quote", _ESCAPE_QUOTES
            yield before, f"{before.what} opens a quote that is never closed", "Add the closing quote."
        yield at, "the line's indentation does not fit the lines above", "Line it up with its siblings."


def _named_by_parser(said: str, at: _Line, began: _Line, before: _Line) -> Iterator[_Diagnosis]:
    if "escape" in said or "hexdecimal" in said:
        yield at, f"{began.what} holds a `\\` inside double quotes", "Use single quotes, or write `\\\\`."
    if "quoted scalar" in said:
        yield began, f"{began.what} opens a quote that is never closed", "Add the closing quote."
    if "unhashable" in said and "{{" in at.text:
        yield at, f"{at.what} holds an unquoted `{{{{`", "Fill in the placeholder, or quote the whole value."
    if "single document" in said or ("document start" in said and before.text.startswith("...")):
        yield at, "a second document starts here", "Keep one document: remove the `---` or `...` line."
    # A first line with no colon is read as text, and the parser only stops at the next field.
    stray = began if "simple key" in said else before if before.key is None and at.key else None
    if stray and not stray.text.startswith((" ", "#", "-")) and re.search("simple key|mapping values", said):
        if re.match(r"[\w-]++:\S", stray.value):
            yield stray, "there is no space after the key's colon", "Write `key: value`."
        yield stray, "the line is not a `key: value` pair", "Indent it if it continues the value above."


def _in_value(said: str, line: _Line, before: _Line) -> Iterator[_Diagnosis]:
    value = line.value
    if re.search("alias|any token", said) and (star := re.search(r"[\[,{]\s*+([*@`%])", value)):
        yield line, f"an item in {line.what} starts with an unquoted `{star[1]}`", "Put each item in quotes."
    if start := _RESERVED_START.match(value):
        yield line, f"{line.what} starts with an unquoted {quoted(start[0])}", _QUOTE_IT
    enclosed = _ENCLOSED.match(value)
    if enclosed and value[enclosed.end() :].lstrip()[:1] not in ("", "#") and "flow" not in said:
        if value[0] in "'\"":
            yield line, f"{line.what} goes on after its closing quote", _ESCAPE_QUOTES
        yield line, f"{line.what} goes on after its closing bracket", _QUOTE_IT
    if "mapping values are not allowed" in said:
        is_nested_field = before.key and (not before.value or before.depth >= line.depth)
        if line.key and line.text.startswith(" ") and not is_nested_field:
            yield (
                line,
                f"{quoted(line.key + ':')} is indented under a value that has already begun",
                "Unindent it if it is a field. If it is text, put the whole value in quotes.",
            )
        colon = "holds an unquoted `: `" if ": " in value else "ends with an unquoted `:`"
        yield line, f"{line.what} {colon}", _QUOTE_IT
