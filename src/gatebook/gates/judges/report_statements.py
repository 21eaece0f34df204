"""The figures and the trust level that a report states, in lines or in tables, whoever wrote it."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from gatebook.gates.judges.figures import NAMES
from gatebook.readers import outline
from gatebook.readers.outline import Shape

TRUST = "trust"
LABELS = {
    **{key: name.lower() for key, name in NAMES.items()},
    "anchor_agreement_low": "the low end of the interval",
    "anchor_agreement_high": "the high end of the interval",
    "anchor_count": "the number of anchors",
}
_KEYS = {
    **{key.replace("_", " "): key for key in LABELS},
    **dict.fromkeys(("agreement", "agreement with the anchors"), "anchor_agreement"),
    **dict.fromkeys(("trust", "trust level", "computed trust"), TRUST),
    "self consistency": "consistency",
    "anchors": "anchor_count",
}
_NAME = "|".join(name.replace(" ", "[ _-]") for name in sorted(_KEYS, key=len, reverse=True))
_LABEL = re.compile(
    rf"\W{{0,4}}(?:the )?({_NAME})\b\"?( ?\([^()]{{0,60}}\)| before| after)?(?: ?[:=|]| -(?= )| is\b|) ?(.*)"
)
_NUMBER = r"[+-]?(?:\d{1,9}(?:[.,]\d{1,17})?|\.\d{1,17})(?:e-?\d\d?)?(?: ?%| ?(?:/|of) ?\d{1,9}(?![.\d]))?"
_VALUE = re.compile(rf"(?:[~≈] ?)?({_NUMBER})(?![\w%]|[.,]\d)")
_ARROW = re.compile(r"(?: \(?before\)?,?)? ?(?:→|-+>|=>|,(?= \S+ \(?after)) ?")
_INTERVAL = re.compile(rf"95% (?:interval|ci):? \[?({_NUMBER})(?: to | ?- ?|, )({_NUMBER})")
_LEVEL = re.compile(r"\W{0,4}(low|medium|high)(?= ?(?:$|[^\w\s]|because|trust))")
_CLAUSE_END = re.compile(r"[,;.] (?=[a-z\"])(?![^()]{0,200}\))| · ")
_EARLIER = re.compile(r"\b(?:before|first|baseline|initial|previous|earlier|old|seed)\b")
_LATER = re.compile(r"\b(?:after|now|final|present|current)\b")
_OTHER = re.compile(
    r"\b(?:bounds?|floors?|thresholds?|targets?|goals?|need(?:s|ed)?|require[sd]?|requirements?"
    r"|min(?:imum)?|max(?:imum)?|held.?out|train(?:ing)?)\b"
)
_OTHER_COLUMN = re.compile(r"\b(?:limits?|delta|change|notes?|ci|interval|claimed|n|pairs|δ)\b")
# A reviewer's objection, for one, is quoted as code.
_CODE = re.compile(r"`[^`]*`")


class When(Enum):
    NOW = "now"
    BEFORE = "before"
    # A bound, a subset or the like, which the runs do not settle.
    OTHER = "other"


class Statement(NamedTuple):
    line: int
    # A key of LABELS, or TRUST.
    key: str
    written: str
    when: When

    def fits(self, actual: float | None) -> bool:
        """At the statement's own precision: `95%` fits 0.947, and `0.950` does not."""
        if actual is None:
            return False
        text = self.written.replace(" ", "").replace(",", ".").replace("of", "/")
        part, _, whole = text.rstrip("%").partition("/")
        value, (digits, _, exponent) = float(part), part.partition("e")
        places = len(digits.partition(".")[2]) - int(exponent or 0)
        if self.key == "anchor_count":
            return actual == value
        if whole:
            return int(whole) > 0 and abs(value / int(whole) - actual) < 1e-6
        if text.endswith("%") or value > 1:
            value, places = value / 100, places + 2
        # The statistics themselves have six places.
        return abs(value - actual) <= 0.5 * 10.0 ** -(places or 2) + 1e-6


def read(text: str) -> Iterator[Statement]:
    heading, header = "", list[str]()
    sections: dict[int, When] = {}
    for block in outline.read(text):
        words = _plain(block.text)
        if block.shape is Shape.HEADING:
            heading = words
            sections = {level: when for level, when in sections.items() if level < block.level}
            # The title says what the report is about, not which figures follow.
            sections[block.level] = _when(words, _latest(sections)) if block.level > 1 else When.NOW
        when = _latest(sections)
        if block.shape is Shape.HEADER_ROW:
            header = _cells(words)
        elif block.shape is Shape.ROW:
            yield from _of_row(block.line, _cells(words), header, when)
        elif _KEYS.get(heading) == TRUST and _LEVEL.match(words):
            yield from _of_value(block.line, TRUST, words, when)
        else:
            for line in block.lines:
                for clause in _CLAUSE_END.split(_plain(line.text)):
                    yield from _of_clause(line.number, clause, when)


def _plain(text: str) -> str:
    text = _CODE.sub(lambda code: "" if _CLAUSE_END.search(code[0].lower()) else code[0], text)
    return re.sub("[\u2013\u2014\u2212]", "-", text.lower().replace("`", ""))


def _latest(sections: dict[int, When]) -> When:
    return next(reversed(sections.values()), When.NOW)


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.split("|")]


def _when(words: str, otherwise: When) -> When:
    if otherwise is When.OTHER or _OTHER.search(words):
        return When.OTHER
    return When.NOW if _LATER.search(words) else When.BEFORE if _EARLIER.search(words) else otherwise


def _of_row(line: int, cells: list[str], header: list[str], when: When) -> Iterator[Statement]:
    """Figures may be named down the first column, or along the header."""
    for title, cell in zip(header, cells, strict=False):
        if _is_label(title) and not _OTHER_COLUMN.match(cells[0]):
            yield from _of_clause(line, f"{title}: {cell}", _when(cells[0], when))
    if _is_label(cells[0]):
        for title, cell in list(zip(header, cells, strict=False))[1:]:
            if not _OTHER_COLUMN.match(title.removeprefix("95% ")):
                yield from _of_clause(line, f"{cells[0]}: {cell}", _when(title, when))


def _is_label(cell: str) -> bool:
    return bool((named := _LABEL.match(cell)) and not named[3])


def _of_clause(line: int, clause: str, when: When) -> Iterator[Statement]:
    if named := _LABEL.match(clause):
        key = _KEYS[re.sub("[_-]", " ", named[1])]
        yield from _of_value(line, key, named[3], _when(named[2] or "", when))


def _of_value(line: int, key: str, text: str, when: When) -> Iterator[Statement]:
    if when is When.OTHER:
        return
    if key == TRUST:
        if when is When.NOW and (level := _LEVEL.match(_ARROW.split(text)[-1].lstrip('"'))):
            yield Statement(line, key, level[1], when)
    elif value := _VALUE.match(text):
        rest = text[value.end() :]
        if (arrow := _ARROW.match(rest)) and (later := _VALUE.match(rest, arrow.end())):
            yield Statement(line, key, value[1], When.BEFORE)
            yield Statement(line, key, later[1], When.NOW)
        elif _is_whole_statement(key, value[1], rest):
            yield Statement(line, key, value[1], When.BEFORE if re.match(r" \(?before", rest) else when)
        if key == "anchor_agreement" and (reach := _INTERVAL.search(rest)):
            yield Statement(line, f"{key}_low", reach[1], when)
            yield Statement(line, f"{key}_high", reach[2], when)


def _is_whole_statement(key: str, value: str, rest: str) -> bool:
    """Unlike "Anchors: 5 independent" and "Agreement 0.93 is needed"."""
    if key == "anchor_count":
        return value.isdigit() and rest.strip(" .") in ("", "pairs")
    return not rest.startswith((" is ", " or "))
