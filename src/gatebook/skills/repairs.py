"""Safe repairs to the bytes of a SKILL.md. Each is read back before it is offered."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from gatebook.formats import frontmatter, yaml
from gatebook.formats.errors import Cause, Unreadable
from gatebook.formats.text import decode_utf8, quoted
from gatebook.skills.conformance.description import MAX_LENGTH
from gatebook.skills.repairs_quoting import Quoting, quotings
from gatebook.wording import first_few

_BOMS = re.compile(b"(?:\xef\xbb\xbf)*+")
_AFTER_KEY = re.compile(r"\s*+:\s*+")
_MAX_NAMED = 5


@dataclass(frozen=True)
class Repair:
    data: bytes
    # What was done, such as "quoted `globs`".
    steps: tuple[str, ...]
    # Why the file is still not read as it was written.
    fault: Unreadable | None = None


def repair(data: bytes, mend_cut: bool = True) -> Repair:
    """Without `mend_cut`, a ` #` in a readable description is taken for a real comment."""
    bare = _BOMS.sub(b"", data, count=1)
    steps = ("dropped the byte order mark",) if bare != data else ()
    try:
        block = frontmatter.split(decode_utf8(bare)).frontmatter
        if block is None:
            hint = (
                "Start the file with a `---` line, then `name:` and `description:`, then another `---` line."
            )
            raise Unreadable(Cause.SYNTAX, "the file does not start with frontmatter", hint, 1)
        mended, edits = _mend(block, mend_cut)
    except Unreadable as fault:
        return Repair(bare, steps, fault.with_traceback(None))
    if not edits:
        return Repair(bare, steps)
    return Repair(_with_block(bare, mended), (*steps, _summary(edits)))


def _mend(block: str, mend_cut: bool) -> tuple[str, list[Quoting]]:
    before = None
    try:
        before = yaml.load(block, frontmatter.FIRST_LINE)
    except Unreadable as fault:
        # Such YAML may be just what its author meant, and quotes would change it.
        if fault.cause is Cause.LIMIT:
            raise
    edits = [edit for edit in quotings(block) if mend_cut or not edit.was_readable]
    if before:
        edits = [edit for edit in edits if edit.was_readable and _is_description(edit, before, block)]
    mended, starts = _apply(block, edits)
    # No line moves, so a fault that is left has the right number.
    after = yaml.load(mended, frontmatter.FIRST_LINE)
    if after.value is not None and not isinstance(after.value, dict):
        hint = "Write one `key: value` on each line, with a space after the colon."
        raise Unreadable(Cause.SYNTAX, "the frontmatter is not a map of fields", hint, frontmatter.FIRST_LINE)
    read = {node.start_mark.index: node.value for node in _scalars(after.root)}
    if any(read.get(start) != _folded(edit.text) for start, edit in zip(starts, edits, strict=True)):
        # Raises the first fault, if there was one.
        yaml.load(block, frontmatter.FIRST_LINE)
        return block, []
    if before and edits:
        _refuse_long_description(after)
    return mended, edits


def _is_description(edit: Quoting, header: yaml.Document, block: str) -> bool:
    """A line inside another quoted value can look like the field."""
    pair = header.pairs(header.root).get("description")
    return pair is not None and bool(_AFTER_KEY.fullmatch(block, pair[0].end_mark.index, edit.start))


def _apply(block: str, edits: Sequence[Quoting]) -> tuple[str, list[int]]:
    """The new block, and where each quoted value starts in it."""
    parts, starts, done, growth = [], [], 0, 0
    for edit in edits:
        parts += [block[done : edit.start], edit.written]
        starts.append(edit.start + growth)
        done, growth = edit.end, growth + len(edit.written) - (edit.end - edit.start)
    return "".join([*parts, block[done:]]), starts


def _scalars(root: Node | None) -> Iterator[ScalarNode]:
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, ScalarNode):
            yield node
        elif isinstance(node, SequenceNode):
            pending += node.value
        elif isinstance(node, MappingNode):
            pending += (value for _, value in node.value)


def _folded(text: str) -> str:
    """YAML reads one line end as a space, and each further one as itself."""
    if "\n" not in text:
        return text
    first, *middle, last = text.split("\n")
    lines = [first.rstrip(" \t"), *(line.strip(" \t") for line in middle), last.lstrip(" \t")]
    return re.sub("\n(\n*)", lambda ends: ends[1] or " ", "\n".join(lines))


def _refuse_long_description(header: yaml.Document) -> None:
    """Mending a warning must not make an error."""
    node = header.node("description")
    if node is not None and len(node.value) > MAX_LENGTH:
        message = f"YAML misreads `description`, and in full it is over {MAX_LENGTH:,} characters"
        raise Unreadable(Cause.LIMIT, message, "Shorten it and put it in quotes.", header.line("description"))


def _with_block(data: bytes, block: str) -> bytes:
    """Put the block's lines in the file, each with the line end that it had."""
    lines = data.splitlines(keepends=True)
    for index, line in enumerate(block.encode().splitlines(), frontmatter.FIRST_LINE - 1):
        lines[index] = line + lines[index][len(lines[index].rstrip(b"\r\n")) :]
    return b"".join(lines)


def _summary(edits: Sequence[Quoting]) -> str:
    names = list(dict.fromkeys(quoted(edit.field) if edit.field else "a list item" for edit in edits))
    return f"quoted {first_few(names, _MAX_NAMED)}"
