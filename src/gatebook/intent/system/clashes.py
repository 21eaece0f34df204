"""Where an eval's observable success contradicts the system spec."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gatebook.intent.reading.evals import Eval, Part, Passage
from gatebook.intent.system import statements
from gatebook.intent.system.behaviours import Behaviour
from gatebook.intent.system.contradiction import FEWEST_TERMS, Stance, stance
from gatebook.intent.system.layout import Page
from gatebook.intent.system.statements import Statement


@dataclass(frozen=True)
class Clash:
    path: str
    line: int
    sentence: str
    behaviour: Behaviour
    is_plain: bool


def find(each: Eval, pages: Sequence[Page]) -> list[Clash]:
    """One for each behaviour at most."""
    found: dict[Behaviour, Clash] = {}
    for line, claim, is_opening in _claims(each) if pages else ():
        judged = [(b, rule, stance(claim, rule, is_opening)) for b, rule in _candidates(claim, pages)]
        # A system spec may list a rule and its exception. An eval of the exception breaks neither.
        agreed = max((_detail(rule) for _, rule, taken in judged if taken is Stance.AGREES), default=0)
        for behaviour, rule, taken in judged:
            is_clash = taken in (Stance.CONTRADICTS, Stance.DOUBTFUL) and not 0 < _fit(rule, claim) <= agreed
            if is_clash and not (behaviour in found and found[behaviour].is_plain):
                is_plain = taken is Stance.CONTRADICTS
                found[behaviour] = Clash(each.path, line, claim.sentence, behaviour, is_plain)
    return list(found.values())


def outcome(each: Eval) -> list[Passage]:
    return [passage for passage in each.passages if passage.part is Part.SUCCESS]


def _detail(rule: Statement) -> int:
    return len({*rule.terms, *rule.condition})


def _fit(rule: Statement, claim: Statement) -> int:
    return len({*rule.terms, *rule.condition} & {*claim.terms, *claim.condition})


def _claims(each: Eval) -> Iterator[tuple[int, Statement, bool]]:
    """Each statement with its line, and whether nothing comes before it."""
    is_opening = True
    for passage in outcome(each):
        text = passage.text
        for claim in statements.read(text):
            yield _line_at(passage, text.find(claim.sentence)), claim, is_opening
            # `The member sees that` sets up no case.
            is_opening = is_opening and len(claim.terms) < FEWEST_TERMS


def _line_at(passage: Passage, offset: int) -> int:
    for line in passage.lines:
        offset -= len(line.text) + 1
        if offset < 0:
            return line.number
    return passage.line


def _candidates(claim: Statement, pages: Sequence[Page]) -> Iterator[tuple[Behaviour, Statement]]:
    terms = {*claim.terms, *claim.condition}
    for page in pages if claim.terms else ():
        shared = Counter(position for term in terms for position in page.positions.get(term, ()))
        yield from (page.claims[at] for at in sorted(at for at, n in shared.items() if n >= FEWEST_TERMS))
