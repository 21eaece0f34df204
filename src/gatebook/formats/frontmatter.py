"""The YAML block at the top of a Markdown file."""

import re
from dataclasses import dataclass

from gatebook.formats.errors import Cause, Unreadable

_FENCE = re.compile(r"^---[ \t]*(?:\n|\Z)", re.MULTILINE)
FIRST_LINE = 2


@dataclass(frozen=True)
class Page:
    # YAML text that starts on FIRST_LINE, or None where the file has no block.
    frontmatter: str | None
    body: str
    body_line: int


def split(text: str) -> Page:
    """Split decoded text into frontmatter and body. Only a whole `---` line opens or closes the block."""
    opening = _FENCE.match(text)
    if not opening:
        return Page(None, text, 1)
    closing = _FENCE.search(text, opening.end())
    if not closing:
        raise Unreadable(
            Cause.SYNTAX,
            "the frontmatter is never closed",
            "End the block with a line that holds only `---`.",
            1,
        )
    block = text[opening.end() : closing.start()]
    return Page(block, text[closing.end() :], FIRST_LINE + block.count("\n") + 1)
