"""Would some eval fail on each of the spec's anti-patterns?"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from gatebook.git import paths
from gatebook.intent import rules
from gatebook.intent.reading.evals import Part
from gatebook.intent.reading.spec import Entry, Spec
from gatebook.intent.scoring import words
from gatebook.intent.scoring.flags import FULL_COST, Dimension, Flag
from gatebook.intent.scoring.samples import Sample, Statement, is_literal
from gatebook.model import Severity

_CLAUSE_END = re.compile(
    r" [\u2013\u2014|-]{1,2} |\u2014|[;:.] | \(|,? (?:because|since|so that|which) |, so "
)
_OPENING = re.compile(
    r"(?i)^(?:(?:AP|anti-?pattern)[- ]?\d+\W+)?(?:(?:do not|don.t|never|avoid) (?:let |treat )?)?"
)
_CITATION = re.compile(r"(?i)(?:\banti[- ]?patterns? ?#?|\bAP[- ]?|#)(\d{1,3})\b")
_COVERED = 0.6
_ENOUGH_TERMS = 4
# In evals this rich, even a paraphrase would meet some of the words.
_LARGE_VOCABULARY = 120
_CANDIDATES = 20
_MOST_USES = 500


class _Grade(IntEnum):
    ABSENT = 0
    # An eval quotes it and does nothing with it.
    QUOTED = 1
    DOUBTFUL = 2
    COVERED = 3


@dataclass(frozen=True)
class _AntiPattern:
    entry: Entry
    number: int
    # What not to do, without the reason.
    lead: str
    lead_terms: Sequence[set[str]]
    terms: set[str]

    def share_in(self, terms: set[str]) -> float:
        return max(words.weight(lead & terms) / (words.weight(lead) or 1) for lead in self.lead_terms)


class _Bullets:
    """Every statement of the evals, by position."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.all = [(sample, statement) for sample in samples for statement in sample.statements]
        self.claimed = {term for sample in samples for term in sample.terms}
        self.asked = {term for sample in samples for term in sample.asked}
        self.by_term: dict[str, list[int]] = defaultdict(list)
        self.citing: dict[int, set[int]] = defaultdict(set)
        # Anti-patterns in an author's own words that have not been matched to one of the spec's.
        self.spare: set[int] = set()
        for at, (_, statement) in enumerate(self.all):
            for term in statement.terms:
                self.by_term[term].append(at)
            for number in _CITATION.findall(statement.passage.text):
                self.citing[int(number)].add(at)
            if statement.passage.part is Part.CAUGHT and statement.terms - words.GENERIC:
                self.spare.add(at)

    def best(self, wanted: _AntiPattern) -> tuple[_Grade, int]:
        cited = sorted(self.citing[wanted.number])[:_CANDIDATES]
        candidates = [*self.sharing(set().union(*wanted.lead_terms)), *self.sharing(wanted.terms), *cited]
        graded = [(self.grade(wanted, at), at) for at in candidates]
        self.spare -= {at for grade, at in graded if grade is _Grade.COVERED}
        return max(graded, key=lambda pair: pair[0], default=(_Grade.ABSENT, 0))

    def sharing(self, terms: set[str]) -> list[int]:
        hits = Counter(at for term in sorted(terms) for at in self.by_term[term][:_MOST_USES])
        return [at for at, _ in hits.most_common(_CANDIDATES)]

    def grade(self, wanted: _AntiPattern, at: int) -> _Grade:
        sample, statement = self.all[at]
        share, shared = wanted.share_in(statement.terms), wanted.terms & statement.terms
        is_cited = at in self.citing[wanted.number]
        if share >= _COVERED or (is_cited and shared) or (len(shared) >= 4 and share > 0.5):
            if _is_put_to_use(wanted, sample, statement):
                return _Grade.COVERED
            return _Grade.DOUBTFUL if wanted.terms & self.claimed else _Grade.QUOTED
        # One word in common may be a paraphrase, if it is a rare one and offered as an anti-pattern.
        rare = {term for term in shared - self.asked if len(self.by_term[term]) <= 2}
        is_hinted = statement.passage.part is Part.CAUGHT and wanted.share_in(rare)
        is_near = len(shared) >= 2 or (shared and share >= 0.4) or (is_cited and wanted.terms & sample.terms)
        return _Grade.DOUBTFUL if is_near or is_hinted else _Grade.ABSENT


def check(spec: Spec, samples: Sequence[Sample], is_sure: bool) -> Iterator[Flag]:
    """`is_sure` is False where some eval could not be compared, so that nothing is clearly absent."""
    bullets = _Bullets(samples)
    every = [_read(entry, number) for number, entry in enumerate(spec.anti_patterns, 1)]
    graded = [(wanted, *bullets.best(wanted)) for wanted in every]
    uncovered = [each for each in graded if each[1] is not _Grade.COVERED]
    # Missing words prove nothing of an author who paraphrases the criteria or the other anti-patterns.
    is_sure = is_sure and is_literal(samples) and len(uncovered) <= len(every) / 2
    names_them = any(statement.passage.part is Part.CAUGHT for _, statement in bullets.all)
    echoes_the_rest = len(uncovered) == 1 and len(every) > 2
    spoken_of = (bullets.claimed | bullets.asked) - words.GENERIC
    for wanted, grade, at in uncovered:
        sample, statement = bullets.all[at] if grade else (None, None)
        where = (
            f"`{paths.name(sample.eval.path)}` line {statement.passage.line}" if sample and statement else ""
        )
        is_unheard_of = len(wanted.terms) >= _ENOUGH_TERMS and wanted.share_in(spoken_of) <= 0.27
        could_be_reworded = bool(bullets.spare) or not names_them or grade is _Grade.QUOTED
        is_telling = echoes_the_rest or not could_be_reworded or len(spoken_of) >= _LARGE_VOCABULARY
        is_absent = is_unheard_of and is_telling
        yield _flag(spec.path, wanted, grade, where, is_sure and is_absent and grade < _Grade.DOUBTFUL)


def _read(entry: Entry, number: int) -> _AntiPattern:
    clauses = _lead_clauses(entry)
    return _AntiPattern(
        entry, number, ": ".join(clauses), list(map(_terms, clauses)), words.topic(entry.text)
    )


def _lead_clauses(entry: Entry) -> list[str]:
    """After a name, the clause that explains it counts too."""
    clauses = [clause for clause in _CLAUSE_END.split(entry.body, maxsplit=3) if _terms(clause)]
    if _terms(entry.name):
        return [entry.name.rstrip(":. "), *clauses[:1]]
    is_name = len(clauses) > 1 and len(_terms(clauses[0])) < 3
    return clauses[: 1 + is_name] or [entry.text]


def _terms(clause: str) -> set[str]:
    return words.terms(words.split(_OPENING.sub("", clause)))


def _is_put_to_use(wanted: _AntiPattern, sample: Sample, statement: Statement) -> bool:
    """More than a quotation: it is a way to fail, is explained, or the rest of the eval bears on it."""
    part = statement.passage.part
    if part is Part.FAILURE or len(statement.own) - len(statement.own & wanted.terms) >= 2:
        return True
    here = statement.terms if part is not Part.CAUGHT else set()
    return any(term in sample.asked or sample.mentions[term] > (term in here) for term in wanted.terms)


def _flag(path: str, wanted: _AntiPattern, grade: _Grade, where: str, is_absent: bool) -> Flag:
    quote = words.quote(wanted.lead)
    if grade is _Grade.QUOTED:
        message = f"{where} quotes the anti-pattern {quote}, but no outcome or failure bears on it"
    elif is_absent:
        message = f"no eval would fail on the anti-pattern {quote}"
    else:
        message = f"no eval clearly catches the anti-pattern {quote}" + (where and f"; {where} comes nearest")
    key = " ".join(words.split(wanted.lead)[:20])
    finding = rules.ANTI_PATTERN.finding(
        path,
        wanted.entry.line,
        message,
        key=key if is_absent else f"{key} in doubt",
        severity=Severity.ERROR if is_absent else Severity.WARNING,
    )
    return Flag(finding, Dimension.ANTI_PATTERNS, FULL_COST if is_absent else 1, key)
