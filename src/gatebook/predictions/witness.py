"""What the commit graph says of a record: did its prediction come first?"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from gatebook.formats import jsonl
from gatebook.git.history import UNCOMMITTED, Commit, History
from gatebook.predictions import comparison
from gatebook.predictions.book import Entry
from gatebook.predictions.index import Index
from gatebook.predictions.rows import CalibrationRecord, PredictionRow
from gatebook.predictions.validation import read_prediction
from gatebook.predictions.wording import listed
from gatebook.rows import new_rows


class Proof(Enum):
    PROVEN = "proven"
    DIFFERS = "differs"
    MISSING = "no prediction"
    NO_HISTORY = "no history"
    SAME_COMMIT = "same commit"
    LATER = "predicted later"


class Testimony(NamedTuple):
    proof: Proof
    message: str = ""
    commit: str | None = None


class Witness:
    def __init__(self, predictions: Index, records: Index) -> None:
        self._predictions = predictions
        self._records = records
        self._change = records.book.change
        self._read = lru_cache(lambda text: read_prediction(jsonl.lenient(text) or {}))

    def testify(self, record: CalibrationRecord) -> Testimony:
        task, history = record.task_id, self._change.history
        standing = next(self._valid(self._predictions.entries(self._change.head, task)), None)
        if standing and (clauses := comparison.differences(record, standing[1])):
            message = f"the record departs from its prediction at {standing[0].place}"
            return Testimony(Proof.DIFFERS, f"{message}: {listed(clauses, '; ')}")
        for entry, theirs in self._valid(self._on_base_branch(task) if not standing else ()):
            if clauses := comparison.differences(record, theirs):
                message = f"the record departs from its prediction at {entry.place} on the base branch"
                return Testimony(Proof.DIFFERS, f"{message}: {listed(clauses, '; ')}")
        for _, former in self._valid(self._withdrawn.get(task, ())):
            if clauses := list(comparison.of_estimates(record, former)):
                message = "the task's prediction was changed after it was committed"
                return Testimony(Proof.DIFFERS, f"{message}: {listed(clauses, '; ')}")
        if not standing:
            return Testimony(Proof.MISSING, f"the task has no prediction in {self._predictions.book.path}")
        if not history:
            return Testimony(Proof.NO_HISTORY, "outside git, nothing shows that the prediction came first")
        doubts = (self._doubt(history, record, commit) for commit in self._births[task])
        return min(filter(None, doubts), key=_is_like_a_squash, default=Testimony(Proof.PROVEN))

    def _on_base_branch(self, task: str) -> list[Entry]:
        """A merge will bring these together with the record."""
        change = self._change
        return self._predictions.entries(change.trusted, task) if new_rows.has_base_moved_on(change) else []

    def _doubt(self, history: History, record: CalibrationRecord, commit: Commit) -> Testimony | None:
        def holds(commit_id: str) -> bool:
            held = self._valid(self._predictions.entries(history.tree(commit_id), record.task_id))
            return any(not comparison.differences(record, prediction) for _, prediction in held)

        if any(map(holds, commit.parents)):
            return None
        if commit.id == UNCOMMITTED:
            return Testimony(Proof.SAME_COMMIT, "the prediction is not committed yet")
        if holds(commit.id):
            return Testimony(Proof.SAME_COMMIT, "one commit adds the record and its prediction", commit.id)
        return Testimony(Proof.LATER, "the record was committed without its prediction", commit.id)

    @cached_property
    def _births(self) -> Mapping[str, list[Commit]]:
        """The commits that write a record of each task. All count, or rewriting one would earn it a proof."""
        births, history = defaultdict(list), self._change.history
        if history is None:
            return {}
        for commit in self._records.book.commits():
            own, *parents = map(history.tree, (commit.id, *commit.parents))
            for task in self._records.touched(parents[0] if parents else None, own):
                inherited = {e.line.text for parent in parents for e in self._records.entries(parent, task)}
                if any(entry.line.text not in inherited for entry in self._records.entries(own, task)):
                    births[task].append(commit)
        return births

    @cached_property
    def _withdrawn(self) -> Mapping[str, list[Entry]]:
        """The predictions that base or a commit of the change had, and head has not."""
        # Dropping a task's second prediction changes nothing.
        return self._predictions.replaced(lambda entries: (e for e, _ in islice(self._valid(entries), 1)))

    def _valid(self, entries: Iterable[Entry]) -> Iterator[tuple[Entry, PredictionRow]]:
        for entry in entries:
            if isinstance(row := self._read(entry.line.text), PredictionRow):
                yield entry, row


def _is_like_a_squash(testimony: Testimony) -> bool:
    return testimony.proof is Proof.SAME_COMMIT
