"""A task has one prediction and one record."""

from collections.abc import Iterator, Mapping

from gatebook.gates import new_rows
from gatebook.gates.predictions import rules
from gatebook.gates.predictions.book import Entry, Index
from gatebook.gates.predictions.findings import Located
from gatebook.gates.predictions.settings import PREDICTIONS
from gatebook.gates.predictions.validation import Fault, broken_rules


def among(new: Mapping[Entry, str], index: Index) -> Iterator[Located]:
    """`new` gives each new row's task. It is the new row that is blamed, wherever it stands."""
    path, change = index.book.path, index.book.change
    noun = "prediction" if path == PREDICTIONS else "record"
    first: dict[str, str] = {}

    def counts(entry: Entry) -> bool:
        # A prediction that cannot be scored against must not bar one that can.
        return path != PREDICTIONS or not broken_rules(path, entry.line.text)

    held = index.at(change.head)
    for task, entries in held.items():
        if old := next((entry for entry in entries if entry not in new and counts(entry)), None):
            first[task] = f"at {old.place}"
    if new_rows.has_base_moved_on(change):
        # A merge will bring its rows together with these.
        known = {e.line.text for found in (held, index.at(change.base)) for es in found.values() for e in es}
        for task, entries in index.at(change.trusted).items():
            if any(entry.line.text not in known and counts(entry) for entry in entries):
                first.setdefault(task, "on the base branch")
    for entry, task in new.items():
        if task in first:
            message = f"it already has a {noun}, {first[task]}"
            yield entry, task, Fault(rules.DUPLICATE, message, rules.duplicate_hint(entry.path))
        first.setdefault(task, f"at {entry.place}")
