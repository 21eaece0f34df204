"""Parsing an eval into its three parts, and finding the criterion that its file is named after."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from itertools import chain, repeat

from gatebook.formats.outline import CELL_BREAK, Block, Line, Shape
from gatebook.git import paths
from gatebook.intent.criteria import Criterion, normalised_id, slug
from gatebook.intent.sections import body_blocks

_ANTI = r"anti[-\u2010\u2011 ]?patterns?(?:\(s\))?"
_LABEL = re.compile(
    r"[\W\d_]{0,6}(?:"
    r"(?P<success>(?:observable |expected )(?:success|outcomes?|results?|behaviou?r)"
    r"|success(?: criteria| looks like)?|outcome|pass(?:es)? (?:if|when))"
    rf"|(?P<caught>{_ANTI}(?: \w+){{0,5}}|catches|guards against)"
    r"|(?P<failure>(?:(?:this|the|it) (?:eval )?)?(?:would |will )?fails? (?:if|when)"
    r"|failure(?:s| conditions?| modes?)?)"
    r")(?: ?\([^()]{0,80}\))?(?: ?(?:[:\uff1a|\u2013\u2014\u2026]|\.{1,3}|- |$))",
    re.IGNORECASE,
)
_FAILURE_SENTENCE = re.compile(r"(?:(?:this|the|it) (?:eval )?)?(?:would |will )?fails? (?:if|when) ", re.I)
_LATER_LABEL = re.compile(
    rf"(?<=[.;!]) (?=(?:this |it )?would fail if|fails if:|{_ANTI}(?: \w+){{0,4}}:)", re.IGNORECASE
)
_FILE_ID = re.compile(r"(?:eval[-_ ]?)?(?:ac|us|req|r)?[-_ ]?(\d{1,6}(?:[._-]\d{1,6}){0,3}[a-z]?)(?![^\W_])")
_GHERKIN = re.compile(r"(?:Feature:|Scenario(?: Outline)?:|Given |When )")
_TITLE_ID = re.compile(r"\bAC[- ]?(\d{1,6}(?:\.\d{1,6})?[a-z]?)\b", re.IGNORECASE)


class Part(Enum):
    SUCCESS = "success"
    CAUGHT = "caught"
    FAILURE = "failure"
    OTHER = "other"


@dataclass(frozen=True)
class Passage:
    """A paragraph or a bullet."""

    part: Part
    lines: tuple[Line, ...]

    @property
    def line(self) -> int:
        return self.lines[0].number

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)


@dataclass(frozen=True)
class Eval:
    path: str
    title: str
    passages: tuple[Passage, ...]

    @property
    def outcome(self) -> list[Passage]:
        return [passage for passage in self.passages if passage.part is Part.SUCCESS]

    @property
    def titled_id(self) -> str | None:
        match = _TITLE_ID.search(self.title)
        return normalised_id(match[1]) if match else None


class CriterionLookup:
    """Criteria by file name: `ac-2.1.md`, `AC_02-1.md`, `ac-3-refunds.md` or a scenario's slug."""

    def __init__(self, criteria: Sequence[Criterion]) -> None:
        self.known = {alias: c for c in reversed(criteria) for alias in c.aliases}
        self.known |= {criterion.id: criterion for criterion in reversed(criteria)}

    def criterion(self, path: str) -> Criterion | None:
        stem = paths.name(path).lower().rpartition(".")[0]
        numbered = _FILE_ID.match(re.sub(r"(?<=\d)[-_.]?(?:ac|as|s)[-_]?(?=\d)", ".", stem))
        names = [slug(stem), re.sub(r"^(?:ac|scenario|eval)-", "", slug(stem))]
        if numbered:
            names.append(normalised_id(numbered[1]))
            # `ac-3-2fa.md`, or `ac-3-30-day-limit.md`: the later number starts the description.
            if numbered.end() < len(stem):
                names.append(names[-1].rpartition(".")[0])
        return next((self.known[name] for name in names if name in self.known), None)


def parse_eval(path: str, text: str) -> Eval:
    blocks = list(_with_column_labels(_without_code(body_blocks(text))))
    title = ""
    if blocks and blocks[0].shape is Shape.HEADING and not _label(blocks[0].lines[0]):
        title = blocks.pop(0).text
    passages = list(_passages(blocks))
    if not any(passage.part is Part.SUCCESS for passage in passages):
        # With no label, whatever is not marked as something else is the outcome.
        passages = [Passage(Part.SUCCESS, p.lines) if p.part is Part.OTHER else p for p in passages]
    return Eval(path, title, tuple(passages))


def _without_code(blocks: Sequence[Block]) -> Iterator[Block]:
    """Yield the blocks without code fences, except those that hold Gherkin or directly follow a label."""
    above = ""
    for block in blocks:
        is_gherkin = any(_GHERKIN.match(line.text) for line in block.lines[:2])
        if block.shape is not Shape.FENCE or is_gherkin or _is_only_a_label(above):
            yield block
        above = block.lines[-1].text


def _with_column_labels(blocks: Iterator[Block]) -> Iterator[Block]:
    """Yield the blocks, with each table cell under its column's label where the header holds labels."""
    labels: list[str] = []
    has_label = False
    for block in blocks:
        has_label = has_label or bool(_label(block.lines[0]))
        cells = block.text.split(CELL_BREAK)
        if block.shape is Shape.HEADER_ROW:
            labels = [cell.rstrip(":") if _is_only_a_label(cell) else "" for cell in cells]
            has_row_labels = len(cells) == 2 and labels[0] and not labels[1]
            labels = [] if has_row_labels else labels
            if has_row_labels or (has_label and not any(labels)):
                yield block
        elif block.shape is Shape.ROW and any(labels):
            parts: dict[str, list[str]] = {}
            for label, cell in zip(chain(labels, repeat("")), cells, strict=False):
                parts.setdefault(label or "Outcome", []).append(cell)
            for label, texts in parts.items():
                yield replace(block, lines=(Line(block.line, f"{label}: {CELL_BREAK.join(texts)}"),))
        else:
            yield block


def _is_only_a_label(text: str) -> bool:
    return bool(_LABEL.fullmatch(text))


def _label(line: Line) -> tuple[Part, int] | None:
    """Return the part that this line opens, and where its text starts."""
    if match := _LABEL.match(line.text) or (line.bold and _LABEL.fullmatch(line.bold)):
        return Part(match.lastgroup), match.end()
    match = _FAILURE_SENTENCE.match(line.text)
    return (Part.FAILURE, match.end()) if match else None


def _passages(blocks: Sequence[Block]) -> Iterator[Passage]:
    part, level = Part.OTHER, 0
    for block in blocks:
        if block.shape is Shape.HEADING and not _label(block.lines[0]):
            if not 0 < level < block.level:
                part = Part.OTHER
            continue
        pending: list[Line] = []
        for line in _split_at_labels(block):
            label = _label(line)
            # In a list of failures, "Success: ..." or "anti-pattern 2: ..." is one of them.
            if label and not (label[0] is part and line.text[label[1] :] and part is Part.CAUGHT):
                if pending:
                    yield Passage(part, tuple(pending))
                part, level, pending = label[0], block.level, []
                cited = re.search(r"\d", line.text[6 : label[1]]) and part is Part.CAUGHT
                line = line if cited else Line(line.number, line.text[label[1] :].lstrip(" :"))
            if line.text:
                pending.append(line)
        if pending:
            yield Passage(part, tuple(pending))


def _split_at_labels(block: Block) -> Iterator[Line]:
    for line in block.lines:
        first, *rest = _LATER_LABEL.split(line.text)
        yield Line(line.number, first, line.bold)
        yield from (Line(line.number, text) for text in rest)
