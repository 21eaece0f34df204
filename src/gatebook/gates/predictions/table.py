"""Predicted beside actual, for the reviewer."""

from collections.abc import Sequence

from gatebook.gates.predictions import scores
from gatebook.gates.predictions.rows import CalibrationRecord
from gatebook.gates.predictions.validation import Scored
from gatebook.gates.predictions.witness import Proof
from gatebook.gates.predictions.wording import clipped, figure, listed
from gatebook.model import Table

_MOST_ROWS = 25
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


def of(records: Sequence[tuple[Scored, Proof]]) -> Table:
    """The worst tasks and quantities come first, so that what is cut for space hides no miss."""
    shown = sorted(records, key=lambda pair: pair[0].scores.overall)[:_MOST_ROWS]
    rows = tuple(_row(*pair) for pair in shown)
    return Table("Predicted and actual", _COLUMNS, rows, len(records) - len(rows))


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
