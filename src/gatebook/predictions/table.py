"""Predicted beside actual, for the reviewer."""

import bisect
from collections import Counter

from gatebook.model import Metric, Table
from gatebook.predictions import scores
from gatebook.predictions.rows import CalibrationRecord
from gatebook.predictions.validation import Scored
from gatebook.predictions.witness import Proof
from gatebook.predictions.wording import clipped, figure, listed

_MOST_ROWS = 25
_MEANS = ("estimation_accuracy", "prediction_quality", "decision_quality", "overall")
_COLUMNS = (
    "Task",
    "Agent",
    "Predicted → actual",
    "Estimation",
    "Prediction (self-reported)",
    "Decision",
    "Overall",
    "Flags",
    "Proof",
)


class Summary:
    """The counts and means of the new records, and the few that are shown. The others are not kept."""

    def __init__(self) -> None:
        self._proofs: Counter[Proof] = Counter()
        self._flagged = 0
        self._scores: dict[str, Counter[float]] = {name: Counter() for name in _MEANS}
        self._worst: list[tuple[Scored, Proof]] = []

    def add(self, scored: Scored, proof: Proof) -> None:
        self._proofs[proof] += 1
        self._flagged += bool(scored.flags)
        for name, given in self._scores.items():
            if (score := getattr(scored.scores, name)) is not None:
                given[score] += 1
        bisect.insort(self._worst, (scored, proof), key=lambda pair: pair[0].scores.overall)
        del self._worst[_MOST_ROWS:]

    def metrics(self) -> dict[str, Metric]:
        proven = self._proofs[Proof.PROVEN]
        means = {name: _mean(given) if given else None for name, given in self._scores.items()}
        return {
            "proven": proven,
            "unproven": self._proofs.total() - proven,
            "flagged": self._flagged,
            **means,
        }

    def tables(self) -> tuple[Table, ...]:
        """The worst tasks and quantities come first, so that what is cut for space hides no miss."""
        rows = tuple(_row(*pair) for pair in self._worst)
        return (
            (Table("Predicted and actual", _COLUMNS, rows, self._proofs.total() - len(rows)),) if rows else ()
        )


def _mean(given: Counter[float]) -> float:
    return scores.rounded(sum(scores.exact(score) * count for score, count in given.items()) / given.total())


def _row(scored: Scored, proof: Proof) -> tuple[str, ...]:
    record = scored.record
    figures = ("not given" if score is None else f"{score:.2f}" for _, score in scored.scores)
    flags = ", ".join(scored.flags + ["failed"] * record.actuals.failed)
    return clipped(record.task_id), clipped(record.agent_type), _amounts(record), *figures, flags, proof.value


def _amounts(record: CalibrationRecord) -> str:
    estimates, pairs = record.predictions.quantities, record.pairs
    worst_first = sorted(estimates, key=lambda name: scores.accuracy(*pairs[name]) if name in pairs else -1)
    actual = {name: figure(amount) for name, (_, amount) in pairs.items()}
    return listed(
        (f"{clipped(n)} {figure(estimates[n])} → {actual.get(n, 'not measured')}" for n in worst_first), "; "
    )
