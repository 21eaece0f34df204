"""Whether a scorecard's figures follow from one another, under the policy."""

from collections.abc import Collection, Iterator
from decimal import Decimal

from gatebook.intent.cards import rules
from gatebook.intent.cards.reading import PASS, Card
from gatebook.intent.scoring.flags import Dimension
from gatebook.intent.scoring.score import OFFLINE_BEST, Score, shortfalls
from gatebook.intent.settings import IntentSettings
from gatebook.model import Finding

# Other tools write rescaled weights, and sometimes the unrounded mean, to two places.
_SLACK = Decimal("0.0051")


def check(card: Card, settings: IntentSettings, applicable: Collection[Dimension]) -> Iterator[Finding]:
    for keys, message in _faults(card, settings, applicable):
        # The message holds the claim, so one wrong figure cannot pass as the old debt of another.
        yield rules.ARITHMETIC.finding(card.path, card.document.line(*keys), message, key=message)


def _faults(
    card: Card, settings: IntentSettings, applicable: Collection[Dimension]
) -> Iterator[tuple[tuple[str, ...], str]]:
    score = Score(card.dimensions, settings.weights)
    for each in Dimension:
        if each in applicable and each not in card.dimensions:
            yield ("dimensions", each), f"`{each}` has no score, though the spec has that section"
        elif not card.is_by_model and card.dimensions.get(each, 0) > OFFLINE_BEST:
            claim = f"`{each}` is {card.dimensions[each]}"
            yield ("dimensions", each), f"{claim}, but the offline score is at most {OFFLINE_BEST}"
    if card.overall != score.overall and abs(card.overall - score.exact) > _SLACK:
        yield ("overall",), f"`overall` is {card.overall}, but the dimensions come to {score.overall}"
    if card.weights and not _has_weights_of(card, score):
        expected = ", ".join(f"{weight:.2f}" for weight in score.applied_weights.values())
        yield ("weights",), f"the weights are not the policy's, which come to {expected}"
    if card.result == PASS:
        for shortfall in shortfalls(score, settings, card.path):
            yield ("result",), f"the result is `pass`, but {shortfall.message}"
        if card.blocking:
            yield ("flags", "blocking"), "the result is `pass`, but there are blocking flags"


def _has_weights_of(card: Card, score: Score) -> bool:
    recorded = {each: card.weights.get(each, Decimal(0)) for each in score.dimensions}
    total = sum(recorded.values())
    return total > 0 and all(
        abs(recorded[each] / total - weight) <= 2 * _SLACK for each, weight in score.applied_weights.items()
    )
