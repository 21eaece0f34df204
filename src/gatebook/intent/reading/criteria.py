"""A spec's acceptance criteria, in whichever style it lists them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from gatebook.formats.outline import Block, Shape
from gatebook.intent.reading.sections import (
    CRITERION_ID,
    LABEL_LEVEL,
    Placed,
    Role,
    belongs,
    grouped,
    prose,
    sections,
)

_SCENARIO = re.compile(r"scenario(?: \d+)? ?[:\uff1a] ?(?=\S)", re.IGNORECASE)
_REQUIREMENT = re.compile(r"^requirement ?: ?", re.IGNORECASE)
_GROUP_NUMBER = re.compile(r"\D{0,30}?(\d{1,6})(?!\d)")
_OWN_NUMBER = re.compile(r"(?:[A-Za-z]{1,10}[- ]?)?(?:\d{1,3}\.)?(\d{1,6})(?:[.):]? \|?|$)")
_TESTABLE = re.compile(r"\bSHALL\b|\b(?:Then|THEN)\b")


@dataclass(frozen=True)
class Criterion:
    # "3", "9a", "2.1" or a slug.
    id: str
    line: int
    text: str
    # The headings above it and the examples in it, which an eval may draw words from.
    context: str = ""
    # Other ids that its eval's file may go by.
    aliases: tuple[str, ...] = ()
    title: str = ""

    @property
    def label(self) -> str:
        return f"the scenario `{self.title}`" if self.title else f"AC{self.id}"

    @property
    def file_name(self) -> str:
        return f"{self.id}.md" if self.title else f"ac-{self.id}.md"


def slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", re.sub("['\u2019]", "", text.lower())))


def plain_id(written: str) -> str:
    """`02-1A` is `2.1a`."""
    return ".".join(re.sub(r"^0+(?=\d)", "", part) for part in re.split(r"[._-]", written.lower()))


def find(placed: Sequence[Placed]) -> list[Criterion]:
    placed = [each for each in placed if each.role is not Role.ASIDE]
    named = _named(placed)
    if any(each.role is Role.CRITERIA for each, _ in named):
        return _settled(named)
    return _listed(placed) or _scenarios(placed) or _settled(named) or _unheaded(placed)


def _criterion(id_: str, blocks: Sequence[Block], trail: Sequence[Block], skip: int = 0) -> Criterion:
    examples = [block for block in blocks if block.shape is Shape.FENCE]
    headings = [block.lines[0].text[:200] for block in trail if block.level > 1]
    context = " ".join([*headings, *(block.text for block in examples)])
    return Criterion(id_, blocks[0].line, prose(blocks)[skip:].strip(" |:"), context)


def _named(placed: Sequence[Placed]) -> list[tuple[Placed, Criterion]]:
    """Blocks that open with an id such as AC1."""
    found: list[tuple[Placed, re.Match[str], list[Block]]] = []
    is_open = False
    for each in placed:
        block = each.block
        match = CRITERION_ID.match(block.text) if block.shape not in (Shape.FENCE, Shape.INDENTED) else None
        is_listed = each.role is Role.CRITERIA and block.shape is not Shape.PARAGRAPH
        is_set_off = block.lines[0].bold or block.shape is Shape.HEADING
        if match and (match["mark"] is not None or is_set_off or is_listed):
            found.append((each, match, [block]))
            is_open = True
        elif is_open := is_open and _continues(each, found[-1][0], found[-1][1], len(found[-1][2])):
            found[-1][2].append(block)
    return [
        (each, _criterion(plain_id(match["id"]), blocks, each.trail, match.end()))
        for each, match, blocks in found
    ]


def _continues(each: Placed, opener: Placed, match: re.Match[str], held: int) -> bool:
    is_title = opener.block.shape is Shape.PARAGRAPH and opener.block.lines[0].bold == match.string
    if is_title and held == 1 and each.block.shape is not Shape.HEADING:
        return True
    return each.section is opener.section and belongs(each.block, opener.block)


def _settled(named: Sequence[tuple[Placed, Criterion]]) -> list[Criterion]:
    """Drop mere mentions of an id, and tell apart ids that start again under each heading."""
    listed = [(each, criterion) for each, criterion in named if each.role is Role.CRITERIA]
    runs = [list(run) for _, run in groupby(listed, lambda pair: id(pair[0].section))]
    if len(runs) > 1 and len({run[0][1].id for run in runs}) == 1:
        return _composite([(run[0][0].trail, [criterion for _, criterion in run]) for run in runs])
    criteria = [criterion for _, criterion in listed]
    taken = {criterion.id for criterion in criteria}
    for _, criterion in named:
        if criterion.id not in taken:
            taken.add(criterion.id)
            criteria.append(criterion)
    parents = {id_.rpartition(".")[0] for id_ in taken}
    return sorted((c for c in criteria if c.id not in parents), key=lambda criterion: criterion.line)


def _listed(placed: Sequence[Placed]) -> list[Criterion]:
    """Entries without ids under "Acceptance Criteria", once or under each requirement or story."""
    groups = []
    for heading, *body in sections(placed, Role.CRITERIA):
        if scenarios := _scenarios(body):
            return _scenarios(placed) or scenarios
        trails = {id(each.block): each.trail for each in body}
        for run in _runs(_entries([each.block for each in body])):
            trail = trails[id(run[0][0])]
            groups.append((tuple(b for b in trail if b is not heading.block), _numbered(run, trail)))
    is_nested = any(re.match(r"(?i)(requirement|user story) \d", b.text) for t, _ in groups for b in t)
    if len(groups) == 1 and not is_nested:
        return groups[0][1]
    return _composite(groups)


def _entries(blocks: Sequence[Block]) -> list[list[Block]]:
    headed, items = grouped(blocks, Shape.HEADING), grouped(blocks, Shape.ITEM)
    ordered = [item for item in items if item[0].number is not None]
    is_numbered = headed and all(_OWN_NUMBER.match(group[0].text) for group in headed)
    if is_numbered and not ordered:
        return headed
    paragraphs = grouped(blocks, Shape.PARAGRAPH)
    testable = [group for group in paragraphs if re.match(r"(?i)given |when |\d", group[0].text)]
    return ordered or items or grouped(blocks, Shape.ROW) or headed or testable


def _runs(entries: Sequence[list[Block]]) -> Iterator[list[list[Block]]]:
    """Part a list where its numbers start again. A list numbered 1. 1. 1. is one run."""
    run: list[list[Block]] = []
    for entry in entries:
        if run and entry[0].number == 1 and (run[-1][0].number or 0) > 1:
            yield run
            run = []
        run.append(entry)
    if run:
        yield run


def _numbered(entries: Sequence[list[Block]], trail: Sequence[Block]) -> list[Criterion]:
    written = [_written_number(entry[0]) for entry in entries]
    if not all(before < after for before, after in pairwise([0, *written])):
        written = list(range(1, len(entries) + 1))
    return [_criterion(str(number), entry, trail) for number, entry in zip(written, entries, strict=True)]


def _written_number(block: Block) -> int:
    if block.shape is Shape.ITEM:
        return block.number or 0
    match = _OWN_NUMBER.match(block.text)
    return int(match[1]) if match else 0


def _composite(groups: Sequence[tuple[Sequence[Block], list[Criterion]]]) -> list[Criterion]:
    flat = [criterion for _, criteria in groups for criterion in criteria]
    if len(groups) > 1 and len({criterion.id for criterion in flat}) == len(flat):
        return flat
    numbers = [_group_number(trail) for trail, _ in groups]
    if None in numbers or len(set(numbers)) < len(numbers):
        numbers = list(range(1, len(groups) + 1))
    ids = [f"{n}.{c.id}" for n, (_, criteria) in zip(numbers, groups, strict=True) for c in criteria]
    return [
        replace(criterion, id=id_, aliases=(str(position),))
        for position, (id_, criterion) in enumerate(zip(ids, flat, strict=True), 1)
    ]


def _group_number(trail: Sequence[Block]) -> int | None:
    matches = (_GROUP_NUMBER.match(block.text) for block in reversed(trail) if 1 < block.level < LABEL_LEVEL)
    return next((int(match[1]) for match in matches if match), None)


def _scenarios(placed: Sequence[Placed]) -> list[Criterion]:
    """Named `Scenario:` blocks. A name that two requirements share takes its requirement's as a prefix."""
    found: list[tuple[Placed, int, list[Block]]] = []
    is_open = False
    for each in placed:
        is_heading = each.block.shape is Shape.HEADING and each.role in (None, Role.CRITERIA)
        if is_heading and (match := _SCENARIO.match(each.block.text)):
            found.append((each, match.end(), [each.block]))
            is_open = True
        elif is_open := is_open and belongs(each.block, found[-1][0].block):
            found[-1][2].append(each.block)
    uses = Counter(slug(each.block.text[skip:]) for each, skip, _ in found)
    criteria = []
    for position, (each, skip, blocks) in enumerate(found, 1):
        title = each.block.text[skip:]
        requirement = _REQUIREMENT.sub("", each.trail[-1].text) if each.trail else ""
        short, full = slug(title) or str(position), slug(f"{requirement} {title}")
        criterion = _criterion(short if uses[short] <= 1 else full, blocks, each.trail, skip)
        criteria.append(replace(criterion, aliases=(full, str(position)), title=title))
    return _with_positions(criteria, [id(each.trail[-1]) if each.trail else 0 for each, _, _ in found])


def _with_positions(criteria: Sequence[Criterion], parents: Sequence[int]) -> list[Criterion]:
    runs = groupby(zip(parents, criteria, strict=True), lambda pair: pair[0])
    return [
        replace(criterion, aliases=(*criterion.aliases, f"{outer}.{inner}"))
        for outer, (_, run) in enumerate(runs, 1)
        for inner, (_, criterion) in enumerate(run, 1)
    ]


def _unheaded(placed: Sequence[Placed]) -> list[Criterion]:
    """Numbered Given/When/Then or SHALL lines, under a heading in words that we do not know."""
    groups = []
    for trail, run in groupby(placed, lambda each: each.trail):
        items = grouped([each.block for each in run], Shape.ITEM)
        if entries := [item for item in items if item[0].number and _TESTABLE.search(prose(item))]:
            groups.append((trail, _numbered(entries, trail)))
    return groups[0][1] if len(groups) == 1 else _composite(groups)
