"""Rows that a gate rejected may be mended until they reach the default branch."""

from collections.abc import Sequence

from gatebook.gates.ledger.discovery import LedgerJob
from gatebook.gates.ledger.reverts import Outcome, Reverts
from gatebook.gates.ledger.row_rules import RowRules, unique_key
from gatebook.gates.ledger.settings import LedgerSettings
from gatebook.gates.ledger.store import Store, content
from gatebook.gates.ledger.timeline import Event, births
from gatebook.git.history import History
from gatebook.model import Mode
from gatebook.readers import jsonl
from gatebook.readers.jsonl import Line


class Repairs:
    def __init__(
        self, job: LedgerJob, history: History, store: Store, events: Sequence[Event], reverts: Reverts
    ):
        self._job = job
        self._history = history
        self._store = store
        self._events = events
        self._reverts = reverts
        self._rules: dict[tuple[str | None, str], RowRules] = {}

    def among(self, outcome: Outcome) -> list[Line]:
        """The lost rows of a fault that were free to go."""
        fault, history = outcome.event, self._history
        rows = {line.text for line in outcome.lost}
        if self._job.change.mode is Mode.AUDIT:
            judges = {row: self._judge_then(fault, row) for row in rows}
        else:
            published = (
                self._store.held(history.tree(commit), fault.path, rows) for commit in history.published
            )
            judges = {row: self._rules_at(None, fault.path) for row in rows.difference(*published)}
        rejected = {row for row, rules in judges.items() if rules and rules.rejects(row)}
        for field in {field for rules in judges.values() if rules for field in rules.unique_fields}:
            rejected |= self._repeats(
                fault, field, [r for r, rules in judges.items() if rules and field in rules.unique_fields]
            )
        return [line for line in outcome.lost if line.text in rejected]

    def _judge_then(self, fault: Event, row: bytes) -> RowRules | None:
        """The rules that a row was under before it was merged; None if it was merged before the fault."""
        born = self._reverts.births_of(row, fault.path)
        if not born:
            return None
        birth = born[0]
        # The rules in force when the row came in: later ones do not make an old row free to go.
        rules = self._rules_at(birth.step.parent or birth.commit, fault.path)
        if not (rules.unique_fields or rules.rejects(row)):
            return None
        landed = self._history.landing(birth.commit)
        # A rebase or fast-forward leaves no trace of where the pull request began.
        rebased = landed == birth.commit and self._history.landing(fault.commit) == fault.commit
        return rules if rebased or landed in (None, self._history.landing(fault.commit)) else None

    def _repeats(self, fault: Event, field: str, rows: Sequence[bytes]) -> set[bytes]:
        """Rows whose key another row had first. The first holder of a key is never the one to go."""
        keys = {row: key for row in rows if (key := unique_key(jsonl.lenient(row) or {}, field)) is not None}
        wanted = set(keys.values())
        old, new = self._history.tree(fault.step.parent), self._history.tree(fault.commit)
        # In a merge the other holder of the key may come from another parent.
        tree, path = (new, fault.heir) if fault.step.is_merge else (old, fault.path)
        holders: dict[str | None, list[bytes]] = {}
        for file in (*self._store.archives(tree, path), path) if keys else ():
            for line in jsonl.lines(content(tree, file)):
                if (key := unique_key(jsonl.lenient(line.text) or {}, field)) in wanted:
                    holders.setdefault(key, []).append(line.text)
        born = births(self._events, {row for group in holders.values() for row in group} | set(keys))

        def came_before(row: bytes, other: bytes, group: list[bytes]) -> bool:
            if not (born[row] and born[other]):
                return bool(born[other])
            if born[row][0].commit == born[other][0].commit:
                return row in group and group.index(row) < group.index(other)
            return self._history.precedes(born[row][0].commit, born[other][0].commit)

        return {
            row
            for row, key in keys.items()
            if any(
                other != row and not came_before(row, other, holders[key]) for other in holders.get(key, ())
            )
        }

    def _rules_at(self, commit: str | None, path: str) -> RowRules:
        if (commit, path) not in self._rules:
            settings: LedgerSettings = self._job.settings
            then = settings.of_tree(self._history.tree(commit)) if commit else settings
            self._rules[commit, path] = RowRules(then, path)
        return self._rules[commit, path]
