"""Is each eval about its own criterion?"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from gatebook.gates.intent import rules
from gatebook.gates.intent.reading.criteria import Criterion
from gatebook.gates.intent.reading.spec import Spec
from gatebook.gates.intent.scoring import words
from gatebook.gates.intent.scoring.flags import FULL_COST, Flag
from gatebook.gates.intent.scoring.samples import Sample
from gatebook.model import Severity

# A term that so many criteria use points to none of them. Leaving it out also keeps the work linear.
_MOST_USES = 40
# With this many terms in a criterion, no paraphrase avoids them all.
_LONG_CRITERION = 12
_RIVALS = 3


class _Index:
    """Criteria by their terms, the rarer weighing more."""

    def __init__(self, criteria: Sequence[Criterion]) -> None:
        self.criteria = {criterion.id: criterion for criterion in criteria}
        self.terms = {id_: words.terms(words.split(each.text)) for id_, each in self.criteria.items()}
        self.users: dict[str, list[str]] = defaultdict(list)
        for id_, terms in self.terms.items():
            for term in terms:
                self.users[term].append(id_)
        self.weight = {
            term: words.weight({term}) * math.log(1 + len(self.terms) / len(ids))
            for term, ids in self.users.items()
        }
        self.total = {
            id_: math.fsum(map(self.weight.__getitem__, terms)) for id_, terms in self.terms.items()
        }

    def fit(self, sample: Sample) -> Counter[str]:
        """For each criterion, how much of it the eval mentions, from 0 to 100."""
        own = sample.criterion.id
        found: dict[str, float] = defaultdict(float)
        for term in sorted(sample.terms):
            users = self.users.get(term, [])
            for id_ in users if len(users) <= _MOST_USES else [own] * (term in self.terms[own]):
                found[id_] += self.weight[term]
        return Counter({id_: round(100 * weight / self.total[id_]) for id_, weight in found.items()})


def check(spec: Spec, samples: Sequence[Sample]) -> Iterator[tuple[Sample, Flag]]:
    index = _Index(spec.criteria)
    fits = {sample: index.fit(sample) for sample in samples}
    fit_of = {sample.criterion.id: fit for sample, fit in fits.items()}
    spec_terms = words.terms(words.split(spec.text))
    uses = Counter(term for sample in samples for term in _written(sample))
    set_terms = spec_terms | {term for term, count in uses.items() if count > 1}
    for sample, fit in fits.items():
        if rival := _rival(sample, fit, fit_of, index):
            message = f"the eval reads as one for {index.criteria[rival].label}, not for {_asked(sample)}"
            yield sample, _flag(sample, message, Severity.ERROR)
        elif flag := _unrelated(sample, spec_terms, set_terms):
            yield sample, flag


def _rival(
    sample: Sample, fit: Counter[str], fit_of: Mapping[str, Counter[str]], index: _Index
) -> str | None:
    """The criterion that this eval was plainly written for instead."""
    own_id, titled = sample.criterion.id, sample.eval.titled_id
    own = fit[own_id]
    if titled and fit[titled] > own:
        return titled
    for id_, value in fit.most_common(_RIVALS):
        theirs = fit_of.get(id_, Counter())
        gains = (value - own, theirs[own_id] - theirs[id_])
        if min(gains) > 0 and sum(gains) >= 25:
            return id_
        if value < max(1.25 * own, own + 8) or len(index.terms[id_] & sample.terms) < 2:
            continue
        if value >= 60 and own <= 10 and len(index.terms[id_]) >= 5:
            return id_
        # Neighbouring criteria share words, so the other one's eval must be out of place as well.
        fits_here = theirs[own_id] >= max(theirs[id_], own) + 5
        fits_elsewhere = max(theirs.values(), default=0) >= 2 * theirs[id_] + 15
        if value >= theirs[id_] + 10 and (fits_here or fits_elsewhere):
            return id_
    return None


def _written(sample: Sample) -> set[str]:
    terms = {term for statement in sample.statements for term in statement.terms}
    return {term for term in terms - words.GENERIC if not term.isdigit()}


def _unrelated(sample: Sample, spec_terms: set[str], set_terms: set[str]) -> Flag | None:
    """An example shares few words with an abstract criterion, so it takes more than that to block."""
    written, asked = _written(sample), sample.asked
    shared = len(asked & written)
    if (
        shared >= 4
        or (shared >= 2 and shared >= 0.15 * len(asked))
        or words.share(asked, sample.terms) >= 0.5
    ):
        return None
    is_stranger = words.share(written, spec_terms) < 0.15 and words.share(written, set_terms) < 0.25
    # A very short spec has too few words for an eval to be at home in.
    is_sure = shared == 0 or len(set_terms) >= 30
    if (is_stranger and is_sure) or (len(asked) >= _LONG_CRITERION and shared < len(asked) / _LONG_CRITERION):
        return _flag(sample, f"the eval is about something other than {_asked(sample)}", Severity.ERROR)
    return _flag(sample, f"the eval shares hardly a word with {_asked(sample)}", Severity.WARNING)


def _asked(sample: Sample) -> str:
    criterion = sample.criterion
    return criterion.label if criterion.title else f"{criterion.label}, {words.quote(criterion.text)}"


def _flag(sample: Sample, message: str, severity: Severity) -> Flag:
    id_, is_sure = sample.criterion.id, severity is Severity.ERROR
    key = id_ if is_sure else f"{id_} in doubt"
    finding = rules.OFF_TOPIC.finding(sample.eval.path, sample.line, message, key=key, severity=severity)
    return Flag(finding, cost=FULL_COST if is_sure else 2, unit=id_)
