"""Is each eval about its own criterion?"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from gatebook.intent import rules
from gatebook.intent.reading.criteria import Criterion
from gatebook.intent.reading.spec import Spec
from gatebook.intent.scoring import words
from gatebook.intent.scoring.flags import FULL_COST, Flag
from gatebook.intent.scoring.samples import Sample, everyday_terms, is_literal
from gatebook.model import Severity

# A term that so many criteria use points to none of them. Leaving it out also keeps the work linear.
_MOST_USES = 40
# With this many terms in a criterion, no paraphrase avoids them all.
_LONG_CRITERION = 12
_RIVALS = 3
# A terse eval has too few terms for their strangeness to mean much.
_ENOUGH_TERMS = 8
_PEERS = 12
_LONG_TEXT = 50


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
    uses = Counter(term for sample in samples for term in _written(sample))
    shared_in_set = {term for term, count in uses.items() if count > 1}
    everyday = everyday_terms(spec)
    is_misplaced = _is_misplaced(samples, set(uses), everyday)
    for sample, fit in fits.items():
        if rival := _rival(sample, fit, fit_of, index):
            id_, severity = rival
            message = f"the eval reads as one for {index.criteria[id_].label}, not for {_asked(sample)}"
            yield sample, _flag(sample, message, severity)
        elif _is_far(sample, everyday):
            peers = [other for other in samples[:_PEERS] if other is not sample]
            is_stranger = _is_stranger(sample, shared_in_set, len(peers) > 1 and is_literal(peers))
            if is_misplaced or is_stranger or _stands_apart(sample, peers, shared_in_set):
                message, severity = f"the eval is about something other than {_asked(sample)}", Severity.ERROR
            else:
                message, severity = f"the eval shares hardly a word with {_asked(sample)}", Severity.WARNING
            yield sample, _flag(sample, message, severity)


def _rival(
    sample: Sample, fit: Counter[str], fit_of: Mapping[str, Counter[str]], index: _Index
) -> tuple[str, Severity] | None:
    """The criterion that this eval was written for instead. Its set-up may well use a neighbour's words."""
    own_id, titled = sample.criterion.id, sample.eval.titled_id
    own = fit[own_id]
    if titled and fit[titled] > own:
        return titled, Severity.ERROR
    for id_, value in fit.most_common(_RIVALS):
        theirs = fit_of.get(id_, Counter())
        gains = (value - own, theirs[own_id] - theirs[id_])
        # It takes both evals out of place to be sure.
        if min(gains) >= 15 and min(value, theirs[own_id]) >= 30 and sum(gains) >= 50:
            return id_, Severity.ERROR
        is_swapped = min(gains) > 0 and sum(gains) >= 25
        if is_swapped or (value >= max(2 * own, 55) and len(index.terms[id_] & sample.terms) >= 3):
            return id_, Severity.WARNING
    return None


def _written(sample: Sample) -> set[str]:
    terms = {term for statement in sample.statements for term in statement.terms}
    return {term for term in terms - words.GENERIC if not term.isdigit()}


def _is_far(sample: Sample, everyday: set[str]) -> bool:
    """It has few of its criterion's terms, or only those that most criteria have."""
    asked, telling = sample.asked, sample.asked - everyday
    if len(telling) >= 2 and words.share(telling, sample.terms) < min(0.2, 3 / len(telling)):
        return True
    shared = len(asked & (_written(sample) | sample.terms))
    return shared < min(4, max(2, 0.15 * len(asked))) and words.share(asked, sample.terms) < 0.5


def _is_misplaced(samples: Sequence[Sample], written: set[str], everyday: set[str]) -> bool:
    """The whole set was written for another spec: two long texts, with next to no term in common."""
    if not samples or not all(_is_far(sample, everyday) for sample in samples):
        return False
    known = samples[0].spec_terms - words.GENERIC
    fewer = min(len(known), len(written))
    return fewer >= _LONG_TEXT and len(known & written) < 0.06 * fewer


def _is_stranger(sample: Sample, shared_in_set: set[str], among_literal: bool) -> bool:
    """A paraphrase can avoid every word of a short criterion, so that alone never blocks."""
    written, asked = _written(sample), sample.asked
    if len(written) < _ENOUGH_TERMS or asked & written:
        return False
    if len(asked) >= _LONG_CRITERION:
        return among_literal or words.share(written, sample.spec_terms) < 0.15
    return among_literal and _at_home(sample, shared_in_set) < 0.12 * len(written)


def _stands_apart(sample: Sample, peers: Sequence[Sample], shared_in_set: set[str]) -> bool:
    """Even a paraphrase draws on the spec and its fellow evals about as often as they do."""
    written, hits = _written(sample), _at_home(sample, shared_in_set)
    count, shared = min(len(written), _LONG_TEXT), len(sample.asked & written)
    if not peers or count < _ENOUGH_TERMS or shared > 1 or hits >= 0.2 * len(written):
        return False
    usual = sum(_at_home(peer, shared_in_set) for peer in peers) / (sum(len(_written(p)) for p in peers) or 1)
    at_most = range(hits * count // len(written) + 1)
    chance = sum(math.comb(count, k) * usual**k * (1 - usual) ** (count - k) for k in at_most)
    return chance < (0.005 if shared else 0.05)


def _at_home(sample: Sample, shared_in_set: set[str]) -> int:
    return sum(term in sample.spec_terms or term in shared_in_set for term in _written(sample))


def _asked(sample: Sample) -> str:
    criterion = sample.criterion
    return criterion.label if criterion.title else f"{criterion.label}, {words.quote(criterion.text)}"


def _flag(sample: Sample, message: str, severity: Severity) -> Flag:
    id_, is_sure = sample.criterion.id, severity is Severity.ERROR
    key = id_ if is_sure else f"{id_} in doubt"
    finding = rules.OFF_TOPIC.finding(sample.eval.path, sample.line, message, key=key, severity=severity)
    return Flag(finding, cost=FULL_COST if is_sure else 1, unit=id_)
