"""What a run of `judge improve` found."""

from dataclasses import dataclass

from gatebook.judges.stats import Stats

ADOPTED, PROPOSED, KEPT = "adopted", "proposed", "kept"
ENDINGS = {
    "ceiling": "every training anchor is judged rightly, so only harder ones could show more",
    "stalled": "agreement has stopped rising",
    "rounds": "the last round is done; --rounds allows more",
    "budget": "another round would not fit the budget; --max-calls allows more",
    "collapsed": "a candidate's scores collapsed, and such a judge cannot tell good from bad",
    "goodhart": "the Goodhart signal: consistency rose while agreement did not. Add harder anchors",
}


@dataclass(frozen=True)
class Round:
    verdict: str
    reason: str
    # None where the candidate was not tried.
    anchor_agreement: float | None = None
    consistency: float | None = None


@dataclass(frozen=True)
class Comparison:
    before: Stats
    after: Stats


@dataclass(frozen=True)
class Improvement:
    judge: str
    outcome: str
    reason: str
    ending: str
    rounds: list[Round]
    training: Comparison
    # None where no candidate was better in training.
    held_out: Comparison | None
    calls: int
    replayed: int
    # The copy of the old rubric, or the proposal.
    saved: str | None
    diff: str
    warnings: list[str]
