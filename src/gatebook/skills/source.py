"""Reading a SKILL.md."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from gatebook.formats import frontmatter, yaml
from gatebook.formats.errors import Cause, Unreadable
from gatebook.formats.text import decode_utf8
from gatebook.git.tree import Tree


@dataclass(frozen=True)
class Source:
    """A SKILL.md, read as far as it can be. `fault` says why the later parts are None."""

    has_bom: bool = False
    text: str | None = None
    page: frontmatter.Page | None = None
    header: yaml.Document | None = None
    fault: Unreadable | None = None

    @classmethod
    def read(cls, tree: Tree, path: str) -> "Source":
        has_bom, text, page = False, None, None
        try:
            data = tree.document(path)
            has_bom = data.startswith("\ufeff".encode())
            text = decode_utf8(data)
            page = frontmatter.split(text)
            return cls(has_bom, text, page, None if page.frontmatter is None else _header(page.frontmatter))
        except Unreadable as fault:
            return cls(has_bom, text, page, fault=fault.with_traceback(None))

    @cached_property
    def fields(self) -> Mapping[object, object]:
        return self.header.value if self.header and isinstance(self.header.value, dict) else {}


def _header(block: str) -> yaml.Document:
    header = yaml.load(block, frontmatter.FIRST_LINE)
    if header.value is not None and not isinstance(header.value, dict):
        message = "the frontmatter is not a map of fields"
        hint = "Write one `key: value` on each line, with a space after the colon."
        raise Unreadable(Cause.SYNTAX, message, hint, frontmatter.FIRST_LINE)
    return header
