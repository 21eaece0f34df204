"""Which judgments a calibration or a held-out check is made of."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gatebook.judges import rows
from gatebook.judges.rows import Anchor, Judgment
from gatebook.judges.stages.judging import outputs

MOST_REPLICAS = 100


class Question(NamedTuple):
    """One setup answers each of these once."""

    anchor: str
    test: str
    order: str
    replica: int

    @classmethod
    def of(cls, judgment: Judgment) -> "Question":
        return cls(judgment.anchor, judgment.test, judgment.order, judgment.replica)


def repeats(anchors: Sequence[Anchor], replicas: Iterable[int]) -> list[Question]:
    return [
        Question(anchor.id, rows.ANCHOR, order, replica)
        for replica in replicas
        for anchor in anchors
        for order in rows.ORDERS
    ]


def calibration(anchors: Sequence[Anchor], replicas: int) -> list[Question]:
    """Every anchor once before anything else, so that a small budget buys the figure that matters most."""
    others = [
        Question(anchor.id, test, order, 0)
        for anchor in anchors
        for test in rows.TESTS
        if test != rows.ANCHOR and outputs(anchor, test)
        for order in rows.ORDERS
    ]
    return repeats(anchors, range(replicas)) + others


def unanswered(questions: Iterable[Question], judgments: Iterable[Judgment]) -> list[Question]:
    answered = set(map(Question.of, judgments))
    return [question for question in questions if question not in answered]
