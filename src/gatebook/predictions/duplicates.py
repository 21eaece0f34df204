"""A task has one prediction and one record."""

from collections.abc import Iterator, Mapping

from gatebook.predictions import rules
from gatebook.predictions.book import Entry
from gatebook.predictions.findings import Located
from gatebook.predictions.index import Index
from gatebook.predictions.settings import PREDICTIONS
from gatebook.predictions.validation import Fault, broken_rules
from gatebook.rows import new_rows


def may_repeat(entry: Entry, task: str, index: Index) -> bool:
    """Only such rows need be kept for `among`."""
    change = index.book.change
    if index.has_other(change.head, task, entry):
        return True
    return new_rows.has_base_moved_on(change) and index.has_other(change.trusted, task)


def among(new: Mapping[Entry, str], index: Index) -> Iterator[Located]:
    """`new` gives each new row's task. It is the new row that is blamed, wherever it stands."""
    path, change = index.book.path, index.book.change
    noun = "prediction" if path == PREDICTIONS else "record"
    first: dict[str, str] = {}

    def counts(entry: Entry) -> bool:
        # A prediction that cannot be scored against must not bar one that can.
        return path != PREDICTIONS or not broken_rules(path, entry.line.text)

    def earlier(task: str) -> str | None:
        held = index.entries(change.head, task)
        if old := next((entry for entry in held if entry not in new and counts(entry)), None):
            return f"at {old.place}"
        if not new_rows.has_base_moved_on(change):
            return None
        # A merge will bring its rows together with these.
        known = {entry.line.text for entry in (*held, *index.entries(change.base, task))}
        theirs = index.entries(change.trusted, task)
        return "on the base branch" if any(e.line.text not in known and counts(e) for e in theirs) else None

    for entry, task in new.items():
        if task not in first and (place := earlier(task)):
            first[task] = place
        if task in first:
            message = f"it already has a {noun}, {first[task]}"
            yield entry, task, Fault(rules.DUPLICATE, message, rules.duplicate_hint(entry.path))
        first.setdefault(task, f"at {entry.place}")
