"""Where a Markdown text can name a file: its links, code spans, code blocks and prose."""

from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple


class Form(Enum):
    LINK = "link"
    SPAN = "span"
    BLOCK = "block"
    PROSE = "prose"


class Mention(NamedTuple):
    form: Form
    # A link's or image's destination, else the text itself.
    text: str
    # Where `text` starts: for a fence, the line after the one that opens it.
    line: int
    # Of a block: its language in lower case, the heading above it, and the line that leads into it.
    language: str = ""
    heading: str = ""
    lead: str = ""


def mentions(text: str, first_line: int = 1) -> Iterator[Mention]:
    """Yield the mentions in decoded text that starts on `first_line`, in order. HTML is skipped."""
    import pyromark

    # Without footnotes, `[^1]: notes.md` would define a link.
    options = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
    data = text.encode()  # the parser counts bytes
    line, counted = first_line, 0
    language: str | None = None
    heading = ""
    events: Any = pyromark.events_with_range(text, options=options, merge_text=True)
    for event, span in events:
        if isinstance(event, str):
            continue
        ((kind, value),) = event.items()
        if kind == "Text":
            form = Form.PROSE if language is None else Form.BLOCK
        elif kind == "Code":
            form = Form.SPAN
        elif kind != "Start" or isinstance(value, str):
            language = None
            continue
        elif link := value.get("Link") or value.get("Image"):
            form, value = Form.LINK, ("mailto:" if link["link_type"] == "Email" else "") + link["dest_url"]
        else:
            if "Heading" in value:
                heading = data[span["start"] : span["end"]].decode().partition("\n")[0].strip("# ")
            elif "CodeBlock" in value:
                language, lead = _language(value["CodeBlock"]), _line_above(data, span["start"])
            continue
        line += data.count(b"\n", counted, span["start"])
        counted = max(counted, span["start"])
        if language is None:
            yield Mention(form, value, line)
        else:
            yield Mention(form, value, line, language, heading, lead)


def _language(block: str | dict[str, str]) -> str:
    words = [] if isinstance(block, str) else block["Fenced"].split()
    return words[0].lower() if words else ""


def _line_above(data: bytes, index: int) -> str:
    """Return the last line with text before the one at `index`, as far as a short look back finds it."""
    above = data[max(index - 400, 0) : index].rpartition(b"\n")[0]
    return above.rstrip().rpartition(b"\n")[2].decode(errors="ignore").strip()
