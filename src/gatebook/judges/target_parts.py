"""The six parts of target.md, found under whatever words their author chose."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from gatebook.formats import outline
from gatebook.formats.outline import CELL_BREAK, Block, Shape

SURFACES, CONDITIONING = "surfaces", "hidden conditioning"
_TITLES = {
    "purpose": r"purpose|goals?|objectives?|aims?|intent|mission|overview|why|what .{0,30}(?:does|is for)",
    "output contract": r"contract|schema|formats?|shape|^(?:the |one |expected |agent )?outputs?$"
    r"|what .{0,30}(?:produces|returns|writes|output is)",
    "success criteria": r"success\w*|acceptance|criteria|good|definition of done|quality bar",
    "failure modes": r"fail\w*|wrong|mistakes?|pitfalls?|errors?|bad|known (?:issues|problems)",
    SURFACES: r"surfaces?|(?<!hidden )(?<!unseen )inputs?|what the agent (?:sees|saw|reads)",
    CONDITIONING: r"hidden|conditioning|unseen|invisible|(?:cannot|can't|does not|doesn't) see",
}
PARTS = tuple(_TITLES)
_PATTERNS = {part: re.compile(rf"\b(?:{words})\b", re.IGNORECASE) for part, words in _TITLES.items()}
_LABEL = re.compile(r"([\w '&/-]{3,40}):")
_YES, _NO = re.compile(r"(?:yes|true)\b|[✓✔✅]", re.IGNORECASE), re.compile(r"(?:no|false)\b", re.IGNORECASE)
# A bold or plain label ranks below every heading.
_LABEL_LEVEL = 7


class Entry(NamedTuple):
    """A list item with those under it, a table's row, or a paragraph."""

    line: int
    text: str
    # The subheading or the sentence ending in a colon that it stands under.
    lead: str = ""
    is_listed: bool = False


@dataclass
class Target:
    # Only the parts that have a title.
    parts: dict[str, list[Entry]] = field(default_factory=dict)
    title_lines: dict[str, int] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)

    def listed(self, part: str) -> list[Entry]:
        """Where a part has a list, the prose around it is commentary."""
        entries = self.parts.get(part, [])
        return [entry for entry in entries if entry.is_listed] or entries


def read(text: str) -> Target:
    target, blocks = Target(), _joined(outline.read(text))
    headings = [block for block in blocks if block.shape is Shape.HEADING]
    # The page's own title names the agent, in words that may be those of any part.
    tops = [heading for heading in headings if heading.level == 1]
    title = tops[0] if len(tops) == 1 else None
    titled = {part for each in headings if each is not title for part in _named(each.text)}
    within: list[str] = []
    level, lead, columns = _LABEL_LEVEL, "", list[str]()
    for block in blocks:
        if block.shape is Shape.HEADER_ROW:
            columns = block.text.split(CELL_BREAK)
            continue
        is_heading = block.shape is Shape.HEADING
        name, rest = (block.text, "") if is_heading else _label(block)
        rank = block.level if is_heading else _LABEL_LEVEL
        named = [] if block is title else _named(name)
        if rank > level and within:
            named = [part for part in named if part == CONDITIONING and part not in target.parts]
        if not is_heading:
            named = [part for part in named if part not in titled and part not in target.parts]
        if named or (is_heading and rank <= level):
            within, level, lead = named, rank, "" if named else name
            for part in named:
                target.parts.setdefault(part, [])
                target.title_lines.setdefault(part, block.line)
        elif is_heading:
            lead = name
        said = rest if named or is_heading else _spelled_out(block, columns)
        if said:
            entry = Entry(block.line, said, lead, block.shape in (Shape.ITEM, Shape.ROW) and not named)
            for entries in target.entries, *(target.parts[part] for part in within):
                entries.append(entry)
            if said.endswith(":") and not entry.is_listed:
                lead = said
    return target


def _named(title: str) -> list[str]:
    """One part, unless the title joins several."""
    pieces = re.split(r" and |[&/,]", re.sub(r"\(.*", "", title).strip(" .:0123456789"))
    found = (next((p for p in reversed(PARTS) if _PATTERNS[p].search(each.strip())), None) for each in pieces)
    return list(dict.fromkeys(part for part in found if part))


def _label(block: Block) -> tuple[str, str]:
    """`**Purpose** ...` and `Purpose: ...` stand in for headings."""
    if block.shape not in (Shape.PARAGRAPH, Shape.ITEM):
        return "", ""
    plain = _LABEL.match(block.text)
    name = block.lines[0].bold or (plain[1] if plain else "")
    return name, block.text[len(name) :].lstrip(" :.-")


def _joined(blocks: list[Block]) -> list[Block]:
    """What is indented under an item belongs to it, unless the item is only a part's label."""
    groups: list[list[Block]] = []
    for block in blocks:
        head = groups[-1][0] if groups else None
        if head and head.shape is Shape.ITEM and block.depth >= head.depth + (block.shape is Shape.ITEM):
            name, rest = _label(head)
            if rest or not _named(name):
                groups[-1].append(block)
                continue
        groups.append([block])
    return [
        Block(head.shape, tuple(line for each in (head, *more) for line in each.lines), head.level)
        for head, *more in groups
    ]


def _spelled_out(block: Block, columns: list[str]) -> str:
    """`yes` in the column `Captured` says "captured"."""
    if block.shape is not Shape.ROW:
        return block.text
    cells = block.text.split(CELL_BREAK)
    for place, (column, cell) in enumerate(zip(columns, cells, strict=False)):
        if _NO.fullmatch(cell):
            cells[place] = f"not {column.rstrip('?')}"
        elif _YES.match(cell):
            cells[place] = f"{column.rstrip('?')} {cell}"
    return CELL_BREAK.join(cells)
