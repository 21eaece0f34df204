"""Finding where an eval's outcome is a behaviour of the system spec, negated or with another number."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from gatebook.intent import statements
from gatebook.intent.evals import Eval, Passage
from gatebook.intent.statements import Amount, Statement
from gatebook.intent.system_spec import Behaviour, SystemFile

_FEWEST_TERMS = 2
# A statement that shares so many terms may leave some out, as `reset link` does of `password reset link`.
_ENOUGH_TO_SHORTEN = 3
# A statement of so many terms says what it is about, whatever came before it.
_SELF_CONTAINED = 4


@dataclass(frozen=True)
class Contradiction:
    path: str
    line: int
    sentence: str
    behaviour: Behaviour
    is_certain: bool


def find_contradictions(each: Eval, files: Sequence[SystemFile]) -> list[Contradiction]:
    """Return the eval's contradictions, at most one for each behaviour."""
    found: dict[Behaviour, Contradiction] = {}
    for line, claim, is_opening in _claims(each) if files else ():
        judged = [(b, rule, _stance(claim, rule, is_opening)) for b, rule in _candidates(claim, files)]
        # A system spec may list a rule and its exception. An eval of the exception breaks neither.
        agreed = max((_term_count(rule) for _, rule, taken in judged if taken is _Stance.AGREES), default=0)
        for behaviour, rule, taken in judged:
            is_contradiction = (
                taken in (_Stance.CONTRADICTS, _Stance.DOUBTFUL)
                and not 0 < _shared_term_count(rule, claim) <= agreed
            )
            if is_contradiction and not (behaviour in found and found[behaviour].is_certain):
                is_certain = taken is _Stance.CONTRADICTS
                found[behaviour] = Contradiction(each.path, line, claim.sentence, behaviour, is_certain)
    return list(found.values())


class _Stance(IntEnum):
    UNRELATED = 0
    # Contradicts on its face, but earlier sentences may have set up a special case.
    DOUBTFUL = 1
    CONTRADICTS = 2
    AGREES = 3


def _term_count(rule: Statement) -> int:
    return len({*rule.terms, *rule.condition})


def _shared_term_count(rule: Statement, claim: Statement) -> int:
    return len({*rule.terms, *rule.condition} & {*claim.terms, *claim.condition})


def _claims(each: Eval) -> Iterator[tuple[int, Statement, bool]]:
    """Yield each statement of the outcome with its line, and whether nothing comes before it."""
    is_opening = True
    for passage in each.outcome:
        text = passage.text
        for claim in statements.parse_statements(text):
            yield _line_at(passage, text.find(claim.sentence)), claim, is_opening
            # `The member sees that` sets up no case.
            is_opening = is_opening and len(claim.terms) < _FEWEST_TERMS


def _line_at(passage: Passage, offset: int) -> int:
    for line in passage.lines:
        offset -= len(line.text) + 1
        if offset < 0:
            return line.number
    return passage.line


def _candidates(claim: Statement, files: Sequence[SystemFile]) -> Iterator[tuple[Behaviour, Statement]]:
    terms = {*claim.terms, *claim.condition}
    for file in files if claim.terms else ():
        shared = Counter(position for term in terms for position in file.positions.get(term, ()))
        yield from (file.claims[at] for at in sorted(at for at, n in shared.items() if n >= _FEWEST_TERMS))


def _stance(claim: Statement, rule: Statement, is_opening: bool) -> _Stance:
    """Return how the eval's `claim` relates to the system spec's `rule`."""
    said, ruled = {*claim.terms, *claim.condition}, set(rule.terms)
    shared, missing = ruled & said, ruled - said
    extra = (said | claim.limits) - ruled - rule.condition - rule.limits
    is_shortened = not extra and len(shared) >= max(_ENOUGH_TO_SHORTEN, len(ruled) / 2)
    if len(shared) < _FEWEST_TERMS or not rule.condition <= said or (missing and not is_shortened):
        return _Stance.UNRELATED
    if _is_about_another_thing(claim, rule) or not _is_same_case(claim, rule):
        return _Stance.UNRELATED
    changed = _changed_amount(claim, rule, is_reworded=bool(extra or missing))
    if claim.is_negated != rule.is_negated:
        if not _negates(claim, rule, extra, missing):
            return _Stance.UNRELATED
        is_general = rule.is_absolute or claim.is_absolute or rule.is_negated or bool(rule.condition)
    elif changed:
        if extra and not changed.relation:
            return _Stance.UNRELATED
        is_general = bool(changed.relation)
    else:
        return _Stance.AGREES if not missing and _has_amounts(claim, rule) else _Stance.UNRELATED
    stands_alone = len(shared) >= _SELF_CONTAINED and (rule.refers_back or not claim.refers_back)
    return _Stance.CONTRADICTS if is_opening or is_general or stands_alone else _Stance.DOUBTFUL


def _is_about_another_thing(claim: Statement, rule: Statement) -> bool:
    """Return whether a compound noun changes the subject.

    `upload session` is not `session`, nor `session cookie`; `new reset link` is still `reset link`.
    """
    known = {*rule.terms, *rule.condition}
    verbs = {rule.terms[-1], *(amount.anchor for amount in rule.amounts)}
    compounds = {first for first, second in claim.pairs & rule.pairs if second not in verbs}
    for first, second in claim.pairs:
        if second in known and first not in known and second not in compounds:
            return True
        if first == rule.terms[0] and second not in known:
            return True
    return False


def _is_same_case(claim: Statement, rule: Statement) -> bool:
    relations = {amount.relation for each in (claim, rule) for amount in each.amounts}
    is_same_condition = not rule.condition or ("not" in claim.condition) == ("not" in rule.condition)
    return is_same_condition and not (rule.limits - claim.limits - relations - {"only"})


def _has_amounts(claim: Statement, rule: Statement) -> bool:
    return all(any(own.quantity.equals(each.quantity) for own in claim.amounts) for each in rule.amounts)


def _negates(claim: Statement, rule: Statement, extra: set[str], missing: set[str]) -> bool:
    if extra and not ((rule.is_absolute or rule.is_negated) and _extends_rule(claim, rule)):
        return False
    # Saying less denies more: only a negated claim still covers the rule when words are left out.
    if missing and (
        not claim.is_negated or claim.terms[0] not in rule.terms[:2] or not _is_unrestricted(rule)
    ):
        return False
    is_outright = claim.is_flat_denial and not claim.amounts
    has_same_amounts = _has_amounts(claim, rule) and _has_amounts(rule, claim)
    excused = {amount.relation for amount in rule.amounts} if is_outright else set()
    if claim.limits != rule.limits - excused - ({"only"} - claim.limits) or not (
        is_outright or has_same_amounts
    ):
        return False
    # `Admins cannot remove owners` does not deny that owners can remove admins.
    ours = [term for term in dict.fromkeys(claim.terms) if term in rule.terms]
    theirs = [term for term in dict.fromkeys(rule.terms) if term not in missing]
    return ours == theirs


def _is_unrestricted(rule: Statement) -> bool:
    return rule.limits <= {amount.relation for amount in rule.amounts}


def _extends_rule(claim: Statement, rule: Statement) -> bool:
    """Return whether the claim is the rule with more words. One such case disproves a rule of "never"."""
    following = claim.terms[len(rule.terms) :][:1]
    is_compound = any((rule.terms[-1], term) in claim.pairs for term in following)
    return claim.terms[: len(rule.terms)] == rule.terms and not is_compound


def _changed_amount(claim: Statement, rule: Statement, is_reworded: bool) -> Amount | None:
    """Return the one amount that differs. Where two do, as a weight and its price, it is another case."""
    lost = [old for old in rule.amounts if not any(old.quantity.equals(n.quantity) for n in claim.amounts)]
    if len(lost) != 1 or lost[0].is_case:
        return None
    old = lost[0]
    for new in claim.amounts:
        if (new.quantity.kind, new.relation) != (old.quantity.kind, old.relation):
            continue
        if any(new.quantity.equals(each.quantity) for each in rule.amounts):
            continue
        if (new.counted or old.counted) and not new.counted & old.counted:
            continue
        # `After 25 hours the link has expired` agrees with a limit of 24; `after 2 hours` does not.
        is_sooner = new.relation == "after" and new.quantity.value < old.quantity.value
        if new.anchor == old.anchor or (not is_reworded and (is_sooner or new.relation not in ("after", ""))):
            return new
    return None
