"""Rows that a gate rejected may be mended until they reach the default branch."""

import functools
from collections.abc import Sequence

from gatebook.gates.ledger import edits, order
from gatebook.gates.ledger.births import Births, births
from gatebook.gates.ledger.discovery import LedgerJob
from gatebook.gates.ledger.matching import Matching
from gatebook.gates.ledger.packed import NO_LINES, Lines
from gatebook.gates.ledger.reverts import Outcome
from gatebook.gates.ledger.row_rules import RowRules, unique_key
from gatebook.gates.ledger.spans import Span
from gatebook.gates.ledger.store import Store, content
from gatebook.gates.ledger.timeline import Event
from gatebook.git.history import History
from gatebook.model import Mode
from gatebook.readers import jsonl
from gatebook.readers.jsonl import Line


class Repairs:
    def __init__(self, job: LedgerJob, history: History, store: Store, events: Sequence[Event]) -> None:
        self._job = job
        self._history = history
        self._store = store
        self._events = events
        self._rules: dict[tuple[str | None, str], RowRules] = {}
        self._insertions = {
            line.text: event
            for event in events
            if not event.step.is_merge and any(entry.strict for entry in store.entries(event.path))
            for line in event.difference.inserted
        }

    @functools.cached_property
    def _births(self) -> Births:
        return Births(self._events, Lines.joined(event.difference.lost for event in self._events))

    def mend(self, outcome: Outcome) -> list[Line]:
        """Take the rows that were free to go, or to move, out of a fault, and return them."""
        fault = outcome.event
        judges = self._judges(fault, outcome.lost)
        free = {row for row, rules in judges.items() if rules.rejects(row)}
        for field in {field for rules in judges.values() for field in rules.unique_fields}:
            free |= self._repeats(fault, field, [row for row in judges if field in judges[row].unique_fields])
        inserted = self._refused_insertions(fault)
        free |= inserted
        mended = [line for line in outcome.lost if line.text in free] if free else []
        outcome.lost = outcome.lost.without(free)
        if outcome.moved and inserted:
            old = Lines.of(Span.whole(content(self._history.tree(fault.step.parent), fault.path)))
            new = Lines.of(Span.whole(content(self._history.tree(fault.commit), fault.heir)))
            if not order.moved(Matching(old.without(inserted), new.without(inserted))):
                outcome.moved = NO_LINES
                mended += [line for line in old if line.text in inserted and line not in mended]
        return mended

    def _judges(self, fault: Event, rows: Lines) -> dict[bytes, RowRules]:
        """For each doubtful row that had not reached the default branch, the rules that it was under."""
        if self._job.change.mode is not Mode.AUDIT:
            now, unpublished = self._rules_at(None, fault.path), rows.without(self._published(fault, rows))
            return {row: now for row in unpublished.texts() if now.unique_fields or now.rejects(row)}
        judges = {}
        looks_mended = functools.cache(lambda rules: self._looks_mended(fault, rules))
        for row in filter(self._births.__getitem__, rows.texts()):
            birth = self._births[row][0]
            at_fault = self._rules_at(fault.step.parent, fault.path)
            at_birth = self._rules_at(birth.step.parent or birth.commit, fault.path)
            if not any(rules.unique_fields or rules.rejects(row) for rules in (at_fault, at_birth)):
                continue
            if not self._landed_before(birth, fault):
                judges[row] = at_fault
            # A rebase or fast-forward leaves no trace of where the pull request began. There, only a
            # row that was refused from the start can have been mended in time.
            elif all(map(self._is_on_mainline, (birth, fault))) and looks_mended(at_birth):
                judges[row] = at_birth
        return judges

    def _looks_mended(self, fault: Event, rules: RowRules) -> bool:
        """A repair leaves rows that pass, and no better news. Tampering with old, loose rows does not."""
        lost, added = fault.difference.lost, jsonl.lines(fault.difference.added)
        if weigh := self._job.settings.bad_news.get(fault.path):
            before, after = (sum(weigh(line.text) for line in side) for side in (lost, added))
            if after < before:
                return False
        left = Lines.of(Span.whole(content(self._history.tree(fault.commit), fault.heir)))
        if not left:
            return False
        first = min(lost[0].number, left[-1].number)
        return not any(rules.rejects(line.text) for line in left if line.number >= first)

    def _refused_insertions(self, fault: Event) -> set[bytes]:
        """Rows put before the end of a `strict` ledger, and not yet merged."""
        ledger = self._store.names(fault.path)
        rows = {row for row, event in self._insertions.items() if event.heir in ledger and event is not fault}
        if self._job.change.mode is Mode.AUDIT:
            return {row for row in rows if not self._landed_before(self._insertions[row], fault)}
        return rows.difference(self._published(fault, Lines.of_texts(rows)).texts())

    def _published(self, fault: Event, rows: Lines) -> Lines:
        trees = map(self._history.tree, self._history.published if rows else ())
        return rows.held_in(data for tree in trees for data in self._store.contents(tree, fault.path))

    def _is_on_mainline(self, event: Event) -> bool:
        return self._history.landing(event.commit) == event.commit

    def _landed_before(self, birth: Event, fault: Event) -> bool:
        return self._history.landing(birth.commit) not in (None, self._history.landing(fault.commit))

    def _repeats(self, fault: Event, field: str, rows: Sequence[bytes]) -> set[bytes]:
        """Rows whose key another row had first. The first holder of a key is never the one to go."""
        keys = {row: key for row in rows if (key := unique_key(jsonl.lenient(row) or {}, field)) is not None}
        holders = self._holders(fault, field, set(keys.values())) if keys else {}
        born = births(self._events, {row for group in holders.values() for row in group} | set(keys))
        is_audit = self._job.change.mode is Mode.AUDIT

        def yields_to(row: bytes, other: bytes, group: list[bytes]) -> bool:
            if not (born[row] and born[other]):
                return bool(born[row])
            mine, theirs = born[row][0], born[other][0]
            if mine.commit == theirs.commit:
                return row in group and group.index(other) < group.index(row)
            if self._history.precedes(mine.commit, theirs.commit):
                return False
            merged = (
                self._landed_before(theirs, fault)
                if is_audit
                else self._published(fault, Lines.of_texts([other]))
            )
            # Between two branches neither is first, so the row may take a new key and nothing more.
            return (
                self._history.precedes(theirs.commit, mine.commit)
                or bool(merged)
                or _rekeyed(fault, row, field)
            )

        return {
            row
            for row, key in keys.items()
            if any(other != row and yields_to(row, other, holders[key]) for other in holders.get(key, ()))
        }

    def _holders(self, fault: Event, field: str, keys: set[str]) -> dict[str, list[bytes]]:
        # In a merge the other holder of a key comes from another parent.
        commit, path = (fault.commit, fault.heir) if fault.step.is_merge else (fault.step.parent, fault.path)
        tree = self._history.tree(commit)
        holders: dict[str, list[bytes]] = {}
        for file in (*self._store.archives(tree, path), path):
            for line in jsonl.lines(content(tree, file)):
                key = unique_key(jsonl.lenient(line.text) or {}, field)
                if key and key in keys:
                    holders.setdefault(key, []).append(line.text)
        return holders

    def _rules_at(self, commit: str | None, path: str) -> RowRules:
        if (commit, path) not in self._rules:
            settings = self._job.settings
            then = settings.of_tree(self._history.tree(commit)) if commit else settings
            self._rules[commit, path] = RowRules(then, path)
        return self._rules[commit, path]


def _rekeyed(fault: Event, row: bytes, field: str) -> bool:
    only_key = ([field], [field.split(".")[0]])
    return any(
        edits.changed_fields(row, line.text) in only_key for line in jsonl.lines(fault.difference.added)
    )
