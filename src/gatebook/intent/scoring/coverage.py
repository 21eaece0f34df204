"""Checks that the evals, together, catch each anti-pattern and follow each journey of the spec."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from gatebook.git import paths
from gatebook.intent import rules
from gatebook.intent.evals import Part
from gatebook.intent.scoring import words
from gatebook.intent.scoring.dimensions import FULL_COST, Dimension, Flag
from gatebook.intent.scoring.pairing import EvalPair, Statement, common_terms, uses_spec_wording
from gatebook.intent.spec import Entry, Spec
from gatebook.model import Severity

# Anti-patterns.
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
_MOST_STATEMENTS_PER_TERM = 500

# Journeys.
_STEP_END = re.compile(r"[.!?;:] | ?(?:\u2192|->|=>) ?| \| |,? (?:and )?then |,? and |, ")
# A gap is a warning, and should not fail a set alone. Among paraphrases it may be no gap at all.
_MISSING_COST, _GAP_COST, _DOUBT_COST = 3, 2, 1
_MOST_EVALS_PER_TERM = 200


def check_anti_patterns(spec: Spec, pairs: Sequence[EvalPair], is_sure: bool) -> Iterator[Flag]:
    """Yield a flag for each anti-pattern that no eval would fail on.

    `is_sure` is False where some eval could not be compared, so that nothing is clearly absent.
    """
    index = _StatementIndex(pairs)
    every = [_parse_anti_pattern(entry, number) for number, entry in enumerate(spec.anti_patterns, 1)]
    graded = [(wanted, *index.best(wanted)) for wanted in every]
    uncovered = [each for each in graded if each[1] is not _Grade.COVERED]
    # Missing words prove nothing of an author who paraphrases the criteria or the other anti-patterns.
    is_sure = is_sure and uses_spec_wording(pairs) and len(uncovered) <= len(every) / 2
    lists_anti_patterns = any(statement.passage.part is Part.CAUGHT for _, statement in index.all)
    is_only_gap = len(uncovered) == 1 and len(every) > 2
    mentioned = (index.claimed | index.criterion_terms) - words.GENERIC
    for wanted, grade, at in uncovered:
        pair, statement = index.all[at] if grade else (None, None)
        where = f"`{paths.name(pair.eval.path)}` line {statement.passage.line}" if pair and statement else ""
        is_unmentioned = len(wanted.terms) >= _ENOUGH_TERMS and wanted.share_in(mentioned) <= 0.27
        could_be_reworded = bool(index.unmatched) or not lists_anti_patterns or grade is _Grade.QUOTED
        is_conclusive = is_only_gap or not could_be_reworded or len(mentioned) >= _LARGE_VOCABULARY
        is_absent = is_unmentioned and is_conclusive
        yield _anti_pattern_flag(
            spec.path, wanted, grade, where, is_sure and is_absent and grade < _Grade.DOUBTFUL
        )


def check_journeys(spec: Spec, pairs: Sequence[EvalPair]) -> Iterator[Flag]:
    """Yield a flag for each journey that the evals do not follow from trigger to outcome."""
    evals_by_term: dict[str, list[EvalPair]] = defaultdict(list)
    for pair in pairs:
        # Under "anti-patterns" only its own words count: a quotation there follows nothing.
        for term in pair.terms.union(*(statement.own_terms for statement in pair.statements)):
            evals_by_term[term].append(pair)
    eval_terms, common, is_sure = set(evals_by_term), common_terms(spec), uses_spec_wording(pairs)
    known = eval_terms.union(*(pair.criterion_terms for pair in pairs))
    for journey in spec.journeys:
        text = journey.body or journey.text
        whole = words.topic(text)
        missed = [
            step
            for step in _STEP_END.split(text)
            if len(step.split()) > 2
            and len(topic := words.specific(words.split(step))) >= 2
            and (
                not _is_reached(topic - common or topic, evals_by_term)
                or (is_sure and _is_unmentioned(step, common, known))
            )
        ]
        quote = words.quote(journey.name.rstrip(":") or text)
        if whole and words.share(whole, eval_terms) < 0.35:
            message, cost = f"no eval follows the journey {quote}", _MISSING_COST
        elif missed:
            message, cost = f"no eval reaches the journey's step {words.quote(missed[0])}", _GAP_COST
        else:
            continue
        key = " ".join(words.split(text)[:20])
        finding = rules.JOURNEY_GAP.finding(spec.path, journey.line, message, key=key)
        yield Flag(finding, Dimension.JOURNEYS, cost if is_sure else _DOUBT_COST, key)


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


class _StatementIndex:
    """Every statement of the evals, by position."""

    def __init__(self, pairs: Sequence[EvalPair]) -> None:
        self.all = [(pair, statement) for pair in pairs for statement in pair.statements]
        self.claimed = {term for pair in pairs for term in pair.terms}
        self.criterion_terms = {term for pair in pairs for term in pair.criterion_terms}
        self.by_term: dict[str, list[int]] = defaultdict(list)
        self.citing: dict[int, set[int]] = defaultdict(set)
        # Anti-patterns in an author's own words that have not been matched to one of the spec's.
        self.unmatched: set[int] = set()
        for at, (_, statement) in enumerate(self.all):
            for term in statement.terms:
                self.by_term[term].append(at)
            for number in _CITATION.findall(statement.passage.text):
                self.citing[int(number)].add(at)
            if statement.passage.part is Part.CAUGHT and statement.terms - words.GENERIC:
                self.unmatched.add(at)

    def best(self, wanted: _AntiPattern) -> tuple[_Grade, int]:
        cited = sorted(self.citing[wanted.number])[:_CANDIDATES]
        candidates = [*self.sharing(set().union(*wanted.lead_terms)), *self.sharing(wanted.terms), *cited]
        graded = [(self.grade(wanted, at), at) for at in candidates]
        self.unmatched -= {at for grade, at in graded if grade is _Grade.COVERED}
        return max(graded, key=lambda pair: pair[0], default=(_Grade.ABSENT, 0))

    def sharing(self, terms: set[str]) -> list[int]:
        hits = Counter(at for term in sorted(terms) for at in self.by_term[term][:_MOST_STATEMENTS_PER_TERM])
        return [at for at, _ in hits.most_common(_CANDIDATES)]

    def grade(self, wanted: _AntiPattern, at: int) -> _Grade:
        pair, statement = self.all[at]
        share, shared = wanted.share_in(statement.terms), wanted.terms & statement.terms
        is_cited = at in self.citing[wanted.number]
        if share >= _COVERED or (is_cited and shared) or (len(shared) >= 4 and share > 0.5):
            if _is_applied(wanted, pair, statement):
                return _Grade.COVERED
            return _Grade.DOUBTFUL if wanted.terms & self.claimed else _Grade.QUOTED
        # One word in common may be a paraphrase, if it is a rare one and offered as an anti-pattern.
        rare = {term for term in shared - self.criterion_terms if len(self.by_term[term]) <= 2}
        is_hinted = statement.passage.part is Part.CAUGHT and wanted.share_in(rare)
        is_near = len(shared) >= 2 or (shared and share >= 0.4) or (is_cited and wanted.terms & pair.terms)
        return _Grade.DOUBTFUL if is_near or is_hinted else _Grade.ABSENT


def _parse_anti_pattern(entry: Entry, number: int) -> _AntiPattern:
    clauses = _lead_clauses(entry)
    return _AntiPattern(
        entry, number, ": ".join(clauses), list(map(_clause_terms, clauses)), words.topic(entry.text)
    )


def _lead_clauses(entry: Entry) -> list[str]:
    """Return the anti-pattern's first clause, and after a name also the clause that explains it."""
    clauses = [clause for clause in _CLAUSE_END.split(entry.body, maxsplit=3) if _clause_terms(clause)]
    if _clause_terms(entry.name):
        return [entry.name.rstrip(":. "), *clauses[:1]]
    is_name = len(clauses) > 1 and len(_clause_terms(clauses[0])) < 3
    return clauses[: 1 + is_name] or [entry.text]


def _clause_terms(clause: str) -> set[str]:
    return words.terms(words.split(_OPENING.sub("", clause)))


def _is_applied(wanted: _AntiPattern, pair: EvalPair, statement: Statement) -> bool:
    """Return whether the anti-pattern is a way to fail, is explained, or comes up elsewhere in the eval."""
    part = statement.passage.part
    if part is Part.FAILURE or len(statement.own_terms) - len(statement.own_terms & wanted.terms) >= 2:
        return True
    here = statement.terms if part is not Part.CAUGHT else set()
    return any(term in pair.criterion_terms or pair.mentions[term] > (term in here) for term in wanted.terms)


def _anti_pattern_flag(path: str, wanted: _AntiPattern, grade: _Grade, where: str, is_absent: bool) -> Flag:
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


def _is_reached(step: set[str], evals_by_term: Mapping[str, Sequence[EvalPair]]) -> bool:
    """Return whether one eval has enough of the step's terms. Terms spread over the set may be chance."""
    hits = Counter(pair for term in step for pair in evals_by_term.get(term, ())[:_MOST_EVALS_PER_TERM])
    return max(hits.values(), default=0) >= 0.25 * len(step)


def _is_unmentioned(step: str, common: set[str], known: set[str]) -> bool:
    """Return whether no eval or criterion has the step's first specific term, nor half of its terms."""
    terms = [term for word in words.split(step) for term in words.specific([word]) - common]
    return bool(terms) and terms[0] not in known and words.share(set(terms), known) <= 0.5
