"""Evals that are copies of one another."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gatebook.gates.intent import rules
from gatebook.gates.intent.scoring import words
from gatebook.gates.intent.scoring.samples import Sample
from gatebook.git import paths
from gatebook.model import Finding

_NEARLY_ALL = 0.72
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
        near = (other for other, _ in sharing.most_common(_CANDIDATES) if _is_near_copy(sample, other))
        if found := next(near, None):
            yield sample, _copied(sample, found, "nearly a copy")
            continue
        for run in runs:
            first_with_run.setdefault(run, sample)


def _is_near_copy(sample: Sample, other: Sample) -> bool:
    """Twin criteria may have twin evals, provided that each speaks of what sets its own apart."""
    if sample.criterion is other.criterion:
        return False
    if words.share(sample.terms - words.GENERIC, other.terms) < _NEARLY_ALL:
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
