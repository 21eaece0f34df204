"""Evals that are copies of one another."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gatebook.git import paths
from gatebook.intent import rules
from gatebook.intent.scoring import words
from gatebook.intent.scoring.flags import Flag
from gatebook.intent.scoring.samples import Sample
from gatebook.model import Finding, Severity

_NEARLY_ALL, _HALF = 0.72, 0.5
# Terse evals of like cases have most of their few terms in common.
_TERSE = 10
_NEIGHBOURS = 40
_CANDIDATES = 3


def find(samples: Sequence[Sample], is_english: bool) -> Iterator[tuple[Sample, Finding]]:
    """Each copy. Of two that are alike, the one that fits its own criterion worse is the copy."""
    by_fit = sorted(samples, key=lambda sample: -words.share(sample.asked, sample.terms))
    first_with_text: dict[tuple[str, ...], Sample] = {}
    first_with_run: dict[int, Sample] = {}
    for sample in by_fit:
        text = tuple(word for statement in sample.claims for word in statement.words)
        runs = list(dict.fromkeys(words.runs(text)))
        original = first_with_text.setdefault(text, sample)
        if original.criterion is not sample.criterion:
            yield sample, _copied(sample, original, "a copy")
            continue
        sharing = Counter(first_with_run[run] for run in runs if run in first_with_run and is_english)
        near = (other for other, _ in sharing.most_common(_CANDIDATES) if _is_sure_copy(sample, other))
        if found := next(near, None):
            yield sample, _copied(sample, found, "nearly a copy")
            continue
        for run in runs:
            first_with_run.setdefault(run, sample)


def suspect(samples: Sequence[Sample]) -> Iterator[Flag]:
    """Copies that were reworded, among the evals that `find` let stand."""
    by_fit = sorted(samples, key=lambda sample: -words.share(sample.asked, sample.terms))
    for at, sample in enumerate(by_fit):
        for other in by_fit[max(at - _NEIGHBOURS, 0) : at]:
            is_astray = words.share(other.asked, sample.terms) > words.share(sample.asked, sample.terms)
            if _is_near_copy(sample, other, _HALF if is_astray else _NEARLY_ALL):
                key, name = sample.criterion.id, paths.name(other.eval.path)
                finding = rules.COPIED_EVAL.finding(
                    sample.eval.path,
                    sample.line,
                    f"the eval may be a reworded copy of `{name}`",
                    key=f"{key} in doubt",
                    severity=Severity.WARNING,
                )
                yield Flag(finding, cost=1, unit=key)
                break


def _is_sure_copy(sample: Sample, other: Sample) -> bool:
    is_terse = len(sample.terms - words.GENERIC) < _TERSE
    return _is_near_copy(sample, other, 1 if is_terse else _NEARLY_ALL)


def _is_near_copy(sample: Sample, other: Sample, least: float) -> bool:
    """Twin criteria may have twin evals, provided that each speaks of what sets its own apart."""
    if sample.criterion is other.criterion:
        return False
    if words.share(sample.terms - words.GENERIC, other.terms) < least:
        return False
    mine, theirs = set(words.split(sample.criterion.text)), set(words.split(other.criterion.text))
    apart = words.terms(mine) - words.terms(theirs)
    if not apart and words.share(mine, theirs) >= 0.6:  # they differ by a "not" or an "over"
        return _written(sample) == _written(other)
    new = sample.terms - other.terms
    are_twins = words.share(sample.asked, other.asked) >= 0.4
    if are_twins:
        dropped = (other.asked - sample.asked) & (other.terms - sample.terms)
        return not (new & apart or (dropped and new))
    return words.share(apart, new) < 0.3


def _written(sample: Sample) -> set[str]:
    return {word for statement in sample.claims for word in statement.words}


def _copied(sample: Sample, original: Sample, what: str) -> Finding:
    message = f"the eval is {what} of `{paths.name(original.eval.path)}`"
    return rules.COPIED_EVAL.finding(sample.eval.path, sample.line, message, key=sample.criterion.id)
