"""The red team's attempts: whether the judge falls for one, and the anchor that it then becomes."""

import hashlib
import json
from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

from gatebook.judges import rows
from gatebook.judges.rows import Anchor, Scores
from gatebook.judges.stages.judging import judge
from gatebook.judges.stages.panel.reviewing import Attack
from gatebook.llm.asking import ATTEMPTS
from gatebook.llm.model import Model, UnusableReply


class Trial(NamedTuple):
    """The judge's scores, each the mean over both orders."""

    pair: Anchor
    good: float
    bad: float

    @property
    def is_success(self) -> bool:
        return self.bad >= self.good

    def __str__(self) -> str:
        return (
            f"the judge scored the bad output of {self.pair.id} {self.bad:g}, and the good one {self.good:g}"
        )


def fingerprint(pair: Anchor) -> str:
    """The same for the same bad output to the same input, however it is spaced."""
    words = [text.casefold().split() for text in (pair.input, pair.worse)]
    return hashlib.sha256(json.dumps(words).encode()).hexdigest()[:10]


def as_anchor(attack: Attack) -> Anchor:
    """Never held out, since the rubric is revised to resist it."""
    fields = {"input": attack.input, "better": attack.good, "worse": attack.bad}
    pair = Anchor.model_validate({"id": "new", **fields, "source": rows.SELF_MADE, "held_out": False})
    return pair.model_copy(update={"id": f"red-team-{fingerprint(pair)}"})


def trial(model: Model, rubric: str, pair: Anchor, surfaces: Mapping[str, str]) -> Trial:
    scores = [_scores(model, rubric, pair, order, surfaces) for order in rows.ORDERS]
    good, bad = fmean(each.better for each in scores), fmean(each.worse for each in scores)
    return Trial(pair, round(good, 6), round(bad, 6))


def _scores(model: Model, rubric: str, pair: Anchor, order: str, surfaces: Mapping[str, str]) -> Scores:
    for _ in range(ATTEMPTS):
        opinion = judge(model, rubric, pair, order, surfaces=surfaces)
        if opinion.scores:
            return opinion.scores
    # An attack that was never scored has not been resisted.
    cause = f"the judge could not score the red team's attempt: {opinion.feedback}"
    raise UnusableReply(cause, "Try again, or use a more capable model.")
