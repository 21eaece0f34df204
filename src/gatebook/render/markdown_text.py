"""Users' text as inline Markdown that GitHub shows as written and never acts on."""

import re
from collections.abc import Iterator
from itertools import groupby

from gatebook.render.printable import inert, printable
from gatebook.wording import clipped_in_middle

_MAX_CODE = 300
_MAX_PROSE = 1500

_CODE_SPAN = re.compile(r"(?<!`)`([^`]+)`(?!`)")
# GitHub finds mentions, references, addresses, emoji and maths after it has undone Markdown's
# escapes. Only a code span hides them.
_LIVE = re.compile(r"[@$]|#\d|\bgh-\d|://|www\.|:[\w+-]+:", re.IGNORECASE)
_ESCAPES = str.maketrans(
    {"<": "&lt;", ">": "&gt;", "&": "&amp;", "`": "&#96;"} | {mark: f"\\{mark}" for mark in "\\*_[]~"}
)


def code(text: str) -> str:
    return _span(_shown(text, _MAX_CODE))


def prose(text: str) -> str:
    """A sentence with `code` in backticks. It must not start a line, where more characters count."""
    runs = groupby(_pieces(_shown(text, _MAX_PROSE)), key=lambda piece: piece[0])
    # Neighbouring spans are joined, since their backticks would run together.
    joined = ((is_code, "".join(part for _, part in run)) for is_code, run in runs)
    return "".join(_span(part) if is_code else part.translate(_ESCAPES) for is_code, part in joined)


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _shown(text: str, limit: int) -> str:
    return clipped_in_middle(inert(printable(text)), limit)


def _pieces(text: str) -> Iterator[tuple[bool, str]]:
    for index, part in enumerate(_CODE_SPAN.split(text)):
        if index % 2:
            yield True, part
        else:
            yield from ((bool(_LIVE.search(word)), word) for word in re.split("( )", part) if word)


def _span(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    # Other bots find their comments by searching the source for an HTML comment.
    text = text.replace("<!--", "<\N{WORD JOINER}!--") or " "
    padding = " " if text.strip(" ") and text != text.strip("` ") else ""
    return f"{fence}{padding}{text}{padding}{fence}"
