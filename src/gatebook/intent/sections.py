"""Splitting a spec's Markdown into sections, each with a role such as criteria or journeys."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from gatebook.formats import frontmatter, outline
from gatebook.formats.errors import Unreadable
from gatebook.formats.outline import Block, Line, Shape

_ANTI = r"anti[-\u2010\u2011 ]?patterns?"
_DECORATION = re.compile(r"^[\W\d_]+|\([^()]*\)|[\W_]+$")
# To Markdown, lines numbered 2.1, 2.2 are one paragraph.
_DOTTED_NUMBER = re.compile(r"\d{1,3}\.\d{1,3}[.):]? [A-Z]")
_LONGEST_TITLE = 160
# Bold and plain labels act as headings below every real one.
LABEL_LEVEL = 7
CRITERION_ID = re.compile(
    r"[\[(`]?AC[-_ ]?#?(?P<id>\d{1,6}(?:[.-]\d{1,6}){0,3}[a-z]?)(?![^\W_]|['\u2019]s)[\])`]?"
    r"(?P<mark> ?(?:[(\[][^()\[\]]{0,80}[)\]])? ?(?:[:\uff1a.)|\u2013\u2014-]|$))?",
    re.IGNORECASE,
)


class Role(Enum):
    CRITERIA = "criteria"
    ANTI_PATTERNS = "anti-patterns"
    # "Intent & Anti-Patterns": its prose is mostly intent.
    INTENT = "intent"
    JOURNEYS = "journeys"
    STORY = "story"
    GLOSSARY = "glossary"
    # Says what the spec does not ask for, or only points at criteria.
    ASIDE = "aside"


@dataclass(frozen=True, slots=True)
class PlacedBlock:
    block: Block
    # The headings above it, outermost first.
    headings: tuple[Block, ...]
    # The nearest of them that has a role, or the block itself where it has one.
    role: Role | None
    section: Block | None


_TITLES = {
    Role.CRITERIA: r"(?:\w+ ){0,2}acceptance (?:criteri(?:a|on)|scenarios?|tests?|conditions)(?: .*)?"
    r"|acceptance|acs?|criteria|(?:akzeptanz|abnahme|acceptans)\w+|acceptatiecriteria"
    r"|(?:crit|c[eé]n|esc|sc[eé]n)\w+ d[ei']? ?ac+e[ipt]\w+|kryteria akceptacji|kabul kriterleri"
    r"|критерии при[её]мки|受け?入れ?\w*|[验驗]收\w*|(?:인수|수용) \w+",
    Role.ANTI_PATTERNS: rf"(?:\w+ )?{_ANTI}(?: (?:to|and|&|/) .*)?|what not to do|(?:what|things) to avoid",
    Role.INTENT: rf".* (?:and|&|/) {_ANTI}",
    Role.JOURNEYS: r"(?:(?:critical|key|core|main|primary|user|customer) ){0,3}journeys?(?: \d.*|:.*)?"
    r"|(?:\w+ )?user (?:flows?|journeys?)|cujs?",
    Role.STORY: r"user story \d.*|primary user story",
    Role.GLOSSARY: r"glossary|terminology|definitions|key entities",
    Role.ASIDE: r"out[- ]of[- ]scope|non[- ]?goals|change ?log|traceability.*|removed requirements"
    r"|(?:.* )?checklist",
}
_PATTERNS = {role: re.compile(title) for role, title in _TITLES.items()}


def body_blocks(text: str) -> list[Block]:
    """Return the Markdown blocks that follow the frontmatter, if there is any."""
    try:
        page = frontmatter.split(text)
    except Unreadable:  # the opening `---` is a horizontal rule
        page = frontmatter.Page(None, text, 1)
    return outline.read(page.body, page.body_line)


def place_blocks(blocks: Iterable[Block]) -> list[PlacedBlock]:
    placed: list[PlacedBlock] = []
    above: list[PlacedBlock] = []
    for block in _split_at_labels(blocks):
        is_heading = block.shape is Shape.HEADING
        while is_heading and above and above[-1].block.level >= block.level:
            above.pop()
        role, section = (above[-1].role, above[-1].section) if above else (None, None)
        if is_heading and role is not Role.ASIDE and (own := _role(block.text)):
            role, section = own, block
        placed.append(PlacedBlock(block, tuple(each.block for each in above), role, section))
        if is_heading:
            above.append(placed[-1])
    return placed


def sections_with_role(placed: Iterable[PlacedBlock], role: Role) -> list[list[PlacedBlock]]:
    """Return the blocks of each section that has this role, its heading first."""
    found: dict[int, list[PlacedBlock]] = {}
    for each in placed:
        if each.role is role:
            found.setdefault(id(each.section), []).append(each)
    return list(found.values())


def group_blocks(blocks: Sequence[Block], shape: Shape) -> list[list[Block]]:
    """Return each outermost block of a shape, with the blocks that belong to it."""
    level = min((block.level for block in blocks if block.shape is shape), default=0)
    groups: list[list[Block]] = []
    is_open = False
    for block in blocks:
        if block.shape is shape and block.level == level and block.depth <= (shape is Shape.ITEM):
            groups.append([block])
            is_open = True
        elif is_open := is_open and belongs_to(block, groups[-1][0]):
            groups[-1].append(block)
    return groups


def belongs_to(block: Block, opener: Block) -> bool:
    if opener.shape is Shape.HEADING:
        return block.shape is not Shape.HEADING or block.level > opener.level
    if opener.shape is Shape.ITEM and block.shape is not Shape.ITEM:
        return block.depth >= opener.depth
    return block.depth > opener.depth


def prose(blocks: Iterable[Block]) -> str:
    return " ".join(block.text for block in blocks if block.shape is not Shape.FENCE)


def _role(title: str) -> Role | None:
    if len(title) > _LONGEST_TITLE:
        return None
    if title.lower().startswith(("scenario:", "requirement:")) or CRITERION_ID.match(title):
        return None
    bare = _DECORATION.sub("", title.lower().replace("\u2019", "'")).strip()
    return next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(bare)), None)


def _split_at_labels(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks, with paragraphs split where a line opens with a label or a criterion's id."""
    for block in blocks:
        if block.shape is not Shape.PARAGRAPH or block.depth:
            yield block
            continue
        pending: list[Line] = []
        for line in block.lines:
            named = CRITERION_ID.match(line.text)
            label = "" if named else _label(line, opens=not pending)
            is_named = named and (named["mark"] is not None or line.bold)
            if pending and (label or is_named or _DOTTED_NUMBER.match(line.text)):
                yield replace(block, lines=tuple(pending))
                pending = []
            if label:
                yield Block(Shape.HEADING, (Line(line.number, label),), LABEL_LEVEL)
            if rest := line.text[len(label) :].lstrip(":\uff1a "):
                pending.append(Line(line.number, rest) if label else line)
        if pending:
            yield replace(block, lines=tuple(pending))


def _label(line: Line, opens: bool) -> str:
    lead, colon, _ = line.text.replace("\uff1a", ":").partition(":")
    if (colon or lead == line.bold) and _role(lead):
        return lead
    if not (opens and line.bold) or re.match(r"(?i)(given|when|then|and)\b", line.bold):
        return ""
    is_label = line.bold == line.text or line.bold.endswith(":") or (colon and lead == line.bold)
    return line.bold if is_label else ""
