"""The figures and the trust level that a report states, in lines or in tables, whoever wrote it."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from gatebook.formats import outline
from gatebook.formats.outline import Shape
from gatebook.judges.figures import NAMES

TRUST = "trust"
LABELS = {
    **{key: name.lower() for key, name in NAMES.items()},
    "anchor_agreement_low": "the low end of the interval",
    "anchor_agreement_high": "the high end of the interval",
    "anchor_count": "the number of anchors",
}
_INDEPENDENT = "independent anchors"
_KEYS = {
    **{key.replace("_", " "): key for key in LABELS},
    **dict.fromkeys(("agreement", "agreement with the anchors"), "anchor_agreement"),
    **dict.fromkeys(("trust", "trust level", "computed trust"), TRUST),
    "self consistency": "consistency",
    "anchors": "anchor_count",
    _INDEPENDENT: "independent_fraction",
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
# "(floor 0.90)" and "against the floor" mention a bound beside a figure that is none.
_BESIDE = re.compile(
    r"\b(?:bound|floor|threshold|target|goal|needs?|min(?:imum)?|max(?:imum)?)\W{1,4}\d*(?:\.\d|%)"
    r"|\b(?:vs|versus|against)\b\.? (?:the |their |its )?(?:bound|floor|threshold|target|requirement)s?"
)
_BOTH = re.compile(r" ?\(?before ?(?:/|→|-+>|and|vs\.?) ?after\)?")
_UNNAMED = re.compile(r"(before|after)\b:? ?(.*)")
_ASIDE = re.compile(r"\(([^()]{1,200})\)")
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
        elif value.is_integer():  # `1.0` reads as perfect, not as a rounded 0.95
            places = max(places, 2)
        # The statistics themselves have six places.
        return abs(value - actual) <= 0.5 * 10.0**-places + 1e-6


def read(text: str) -> Iterator[Statement]:
    topic, header = "", list[str]()
    sections: dict[int, When] = {}
    for block in outline.read(text):
        words = _plain(block.text)
        if block.shape is Shape.HEADING:
            words = re.sub(r"^\d+[.)] ", "", words)
            topic = _BOTH.sub("", words) if _is_label(_BOTH.sub("", words)) else ""
            sections = {level: when for level, when in sections.items() if level < block.level}
            # The title says what the report is about, not which figures follow.
            sections[block.level] = _when(words, _latest(sections)) if block.level > 1 else When.NOW
        when = _latest(sections)
        if block.shape is Shape.HEADING:
            yield from _of_line(block.line, words, "", when)
        elif block.shape is Shape.HEADER_ROW:
            header = _cells(words)
            # A table with no titles starts with its first figure.
            if len(header) == 2 and _is_label(header[0]) and _is_value(header[1]):
                yield from _of_clause(block.line, ": ".join(header), when)
                header = ["", ""]
        elif block.shape is Shape.ROW:
            yield from _of_row(block.line, _cells(words), header, when)
        else:
            for line in block.lines:
                yield from _of_line(line.number, _plain(line.text), topic, when)


def _of_line(line: int, words: str, topic: str, when: When) -> Iterator[Statement]:
    """A value that names no figure belongs to the one before it in the line, or to the heading."""
    if topic and _is_value(words):
        words = f"{topic}: {words}"
    for clause in _CLAUSE_END.split(words):
        if named := _LABEL.match(clause):
            topic = named[1]
        elif (unnamed := _UNNAMED.match(clause)) and (named := _LABEL.match(topic)):
            clause = f"{named[1]} {unnamed[1]}: {unnamed[2]}"
        yield from _of_clause(line, clause, when)


def _is_value(text: str) -> bool:
    """Unlike "20 pairs were judged", a date, or "0.90 (the floor)"."""
    if value := _VALUE.match(text):
        rest = text[value.end() :]
        return bool(re.match(r"\.?$| ?(?:\(|→|-+>)", rest)) and _when(rest, When.NOW) is not When.OTHER
    return bool(_LEVEL.match(text))


def _plain(text: str) -> str:
    text = _CODE.sub(lambda code: "" if _CLAUSE_END.search(code[0].lower()) else code[0], text)
    return re.sub("[\u2013\u2014\u2212]", "-", text.lower().replace("`", ""))


def _latest(sections: dict[int, When]) -> When:
    return next(reversed(sections.values()), When.NOW)


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.split("|")]


def _when(words: str, otherwise: When) -> When:
    if otherwise is When.OTHER or _OTHER.search(_BESIDE.sub("", words)):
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
    if _BOTH.search(clause):
        clause = re.sub(r"(?<=[\d%]) ?/ ?(?=\d*(?:\.\d|%))", " → ", _BOTH.sub("", clause))
    if not (named := _LABEL.match(clause)):
        return
    name, when = re.sub("[_-]", " ", named[1]), _when(named[2] or "", when)
    for statement in _of_value(line, _KEYS[name], named[3], when):
        # A count of independent anchors is no fraction.
        if name != _INDEPENDENT or not statement.written.isdigit():
            yield statement
    for aside in _ASIDE.findall(named[3]):
        yield from (each for each in _of_clause(line, aside, when) if each.key == "independent_fraction")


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
