"""The behaviours that one file of the system spec lists."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from gatebook.formats import frontmatter, outline
from gatebook.formats.errors import Unreadable
from gatebook.formats.outline import Block, Shape
from gatebook.git import paths
from gatebook.intent.reading.spec import Spec
from gatebook.intent.scoring import words

_PROVENANCE = re.compile(r" ?[\[(](?:from|amended(?: by)?) ?:([^\[\]]{0,500})[\])]", re.IGNORECASE)
_SOURCE = re.compile(r"[^\W_][\w./-]*")
_JOINING = ("from", "amended", "by", "and")


@dataclass(frozen=True)
class Behaviour:
    section: str
    # Without its `[from: ...]` trail.
    text: str
    path: str
    line: int
    # The ids of the specs that contributed or amended it.
    sources: tuple[str, ...] = ()
    # Every heading above it, outermost first.
    headings: tuple[str, ...] = ()

    @cached_property
    def terms(self) -> set[str]:
        return words.terms(words.split(self.text))

    def is_from(self, spec: Spec) -> bool:
        return bool(self.sources) and not _ids(spec).isdisjoint(map(_same_id, self.sources))


def blocks_of(text: str) -> list[Block]:
    try:
        page = frontmatter.split(text)
    except Unreadable:  # a rule across the page, then, and no frontmatter
        page = frontmatter.Page(None, text, 1)
    return outline.read(page.body, page.body_line)


def find(path: str, blocks: Sequence[Block]) -> Iterator[Behaviour]:
    """Each bullet, and each paragraph or row that says which spec it came from."""
    trail: list[Block] = []
    # The open bullets by depth: a nested one comes from the same specs as its parent.
    inherited: dict[int, tuple[str, ...]] = {}
    for block in blocks:
        if block.shape is Shape.HEADING:
            trail = [*(above for above in trail if above.level < block.level), block]
            continue
        named = (word for match in _PROVENANCE.findall(block.text) for word in _SOURCE.findall(match))
        sources = tuple(word.rstrip(".") for word in named if word.lower() not in _JOINING)
        if block.shape is Shape.ITEM or (sources and block.shape in (Shape.PARAGRAPH, Shape.ROW)):
            inherited[block.depth] = sources or (
                inherited.get(block.depth - 1, ()) if block.depth > 1 else ()
            )
            section = next((above for above in trail if above.level > 1), trail[0] if trail else None)
            yield Behaviour(
                section.text if section else "",
                without_provenance(block.text),
                path,
                block.line,
                inherited[block.depth],
                tuple(above.text for above in trail),
            )


def without_provenance(text: str) -> str:
    return _PROVENANCE.sub("", text).strip()


def name(spec: Spec) -> str:
    value = spec.header.get("id")
    return str(value) if isinstance(value, str | int) else paths.name(paths.parent(spec.path))


def _ids(spec: Spec) -> set[str]:
    return {_same_id(name(spec)), _same_id(paths.name(paths.parent(spec.path)))}


@lru_cache(maxsize=10_000)
def _same_id(written: str) -> str:
    """`SPEC-002`, `spec-2` and `2` are one id."""
    return re.sub(r"^(?:spec[-_ ]?)?0*(?=\d)", "", written.strip().lower())
