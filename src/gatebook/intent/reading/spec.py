"""What a spec asks for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gatebook.formats import frontmatter, outline, yaml
from gatebook.formats.errors import Unreadable
from gatebook.formats.outline import Block, Shape
from gatebook.intent.reading import criteria
from gatebook.intent.reading.criteria import Criterion
from gatebook.intent.reading.sections import LABEL_LEVEL, Placed, Role, grouped, place, prose, sections

_SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[A-Z])")
_FORBIDS = re.compile(r"\b(?:do not|don['\u2019]t|never|avoid|must not|should not)\b", re.IGNORECASE)
# "None", and a template's question that nobody answered.
_SAYS_NOTHING = re.compile(
    r"\W*(?:none|n/?a|tbd|todo|nothing|not applicable)(?: \w+){0,3}\W*|\[[^\]]*\]|what .*\?|\W*",
    re.IGNORECASE,
)
_HEADER_LINE = re.compile(r"(status|risk[ _]level) ?: ?(\w+)", re.IGNORECASE)
_HEADER_BLOCKS = 12


@dataclass(frozen=True)
class Entry:
    """An anti-pattern or a journey."""

    line: int
    text: str
    # The heading or bold words that name it.
    name: str = ""

    @property
    def body(self) -> str:
        return self.text.removeprefix(self.name).lstrip(":.\u2013\u2014- ")


@dataclass(frozen=True)
class Spec:
    path: str
    header: Mapping[str, object] = field(default_factory=dict)
    criteria: Sequence[Criterion] = ()
    anti_patterns: Sequence[Entry] = ()
    journeys: Sequence[Entry] = ()
    glossary: str = ""
    text: str = ""
    # Why the frontmatter could not be read. The body is scored all the same.
    header_fault: Unreadable | None = None
    header_source: yaml.Document | None = field(default=None, compare=False, repr=False)

    def header_line(self, *keys: str | int) -> int:
        return self.header_source.line(*keys) if self.header_source else 1

    @property
    def is_finished(self) -> bool:
        return self.word("status") in ("closed", "compacted")

    def word(self, key: str) -> str:
        value = self.header.get(key)
        return value.strip().lower() if isinstance(value, str) else ""


def read(path: str, text: str) -> Spec:
    header: dict[str, object] = {}
    fault = source = None
    page = frontmatter.Page(None, text, 1)
    blank_lines = len(text) - len(text.lstrip("\n"))
    try:
        page = frontmatter.split(text[blank_lines:])
        source = yaml.load(page.frontmatter or "", frontmatter.FIRST_LINE + blank_lines)
        value = source.value
        header = {str(key).lower(): each for key, each in value.items()} if isinstance(value, dict) else {}
    except Unreadable as error:
        fault = error
    blocks = outline.read(page.body, page.body_line + (blank_lines if page.body is not text else 0))
    placed = place(blocks)
    return Spec(
        path,
        _header_lines(blocks) | header,
        criteria.find(placed),
        _meant(_anti_patterns(placed)),
        _meant(_journeys(placed)),
        prose(each.block for each in placed if each.role is Role.GLOSSARY),
        " ".join(block.text for block in blocks),
        fault,
        source,
    )


def _header_lines(blocks: Sequence[Block]) -> dict[str, object]:
    """`**Status**: Draft` near the top, where a spec has no frontmatter."""
    matches = (_HEADER_LINE.match(line.text) for block in blocks[:_HEADER_BLOCKS] for line in block.lines)
    return {match[1].lower().replace(" ", "_"): match[2] for match in matches if match}


def _meant(entries: Iterator[Entry]) -> list[Entry]:
    return [entry for entry in entries if not _SAYS_NOTHING.fullmatch(entry.text)]


def _entry(group: Sequence[Block]) -> Entry:
    first = group[0]
    name = first.text if first.shape is Shape.HEADING else first.lines[0].bold
    if first.shape is Shape.ROW:
        return Entry(first.line, re.sub(r"^\S{0,5}\d \| ", "", first.text))
    if first.shape is Shape.HEADING and len(group) > 1:
        return Entry(first.line, f"{name.rstrip(':.')}: {prose(group[1:])}", name)
    return Entry(first.line, prose(group), name)


def _anti_patterns(placed: Sequence[Placed]) -> Iterator[Entry]:
    own = sections(placed, Role.ANTI_PATTERNS)
    for _, *body in own or sections(placed, Role.INTENT):
        blocks = [each.block for each in body]
        listed = grouped(blocks, Shape.ITEM) or grouped(blocks, Shape.ROW)
        headed = grouped(blocks, Shape.HEADING) if own else []
        is_explained = headed and all(len(g) > 1 and g[1].shape is Shape.PARAGRAPH for g in headed)
        if groups := headed if is_explained else listed or headed:
            yield from map(_entry, groups)
            continue
        for block, *_ in grouped(blocks, Shape.PARAGRAPH):
            forbidding = [text for text in _SENTENCE_END.split(block.text) if _FORBIDS.search(text)]
            if len(forbidding) > 1 or not own:
                yield from (Entry(_line_of(text, block), text) for text in forbidding)
            else:
                yield _entry([block])


def _line_of(sentence: str, block: Block) -> int:
    opening = " ".join(sentence.split()[:3])
    return next((line.number for line in block.lines[:50] if opening in line.text), block.line)


def _journeys(placed: Sequence[Placed]) -> Iterator[Entry]:
    for heading, *body in sections(placed, Role.JOURNEYS):
        blocks = [each.block for each in body]
        items = grouped(blocks, Shape.ITEM)
        is_one = not re.search(r"(?i)journeys|flows|cujs", heading.block.text)
        if is_one and items and items[0][0].number:
            yield Entry(items[0][0].line, "; ".join(map(prose, items)))
            continue
        paragraphs = grouped(blocks, Shape.PARAGRAPH)
        with_steps = paragraphs if len(paragraphs) > 1 and all(len(g) > 1 for g in paragraphs) else []
        groups = grouped(blocks, Shape.HEADING) or with_steps or items or grouped(blocks, Shape.ROW)
        yield from map(_entry, groups or paragraphs)
    for heading, *body in sections(placed, Role.STORY):
        # The story itself, without "Why this priority" and the like.
        told = [each.block for each in body if each.trail[-1].level < LABEL_LEVEL and not each.block.level]
        title = re.sub(r"(?i)^user story \d+\W*|\(priority[^()]*\)", "", heading.block.text).strip()
        yield Entry(heading.block.line, prose(told) or title)
