"""The lines that a ledger has at head: new ones must be valid, and old ones never block."""

from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from gatebook.gates.ledger import rules
from gatebook.gates.ledger.difference import is_append
from gatebook.gates.ledger.discovery import LedgerJob
from gatebook.gates.ledger.row_rules import Problem, RowRules, unique_key
from gatebook.gates.ledger.store import Store, content, stand_in
from gatebook.git.tree import Kind, Tree
from gatebook.model import Finding, Mode, State
from gatebook.readers import jsonl
from gatebook.readers.errors import MAX_LEDGER_BYTES, too_large
from gatebook.readers.jsonl import Line
from gatebook.readers.text import SAVE_AS_UTF8, is_utf16

# A commit or a pull request reads old rows again, to count old debt, only in a ledger this small.
_SMALL_LEDGER_BYTES = 256 * 1024


class Flaw(NamedTuple):
    line: Line
    problem: Problem
    is_new: bool


class Validation:
    def __init__(self, job: LedgerJob, store: Store, path: str) -> None:
        self._job = job
        self._store = store
        self._path = path
        self._rules = RowRules(job.settings, path)
        change = job.change
        self._bases = (change.base, *change.merging) if change.history else ()
        self._is_audit = change.mode is Mode.AUDIT
        self.content = content(change.head, path)

    def file_findings(self) -> Iterator[Finding]:
        """What keeps the whole file from being checked is never old debt."""
        path, head = self._path, self._job.change.head
        if what := stand_in(head.kind(path), self.content):
            yield rules.NOT_A_FILE.finding(path, None, f"the ledger is {what}, so git does not hold its rows")
        elif head.kind(path) is Kind.FILE and head.size(path) > MAX_LEDGER_BYTES:
            message = too_large("the ledger", head.size(path), MAX_LEDGER_BYTES).message
            yield rules.TOO_LARGE.finding(path, None, message)
        elif is_utf16(self.content):
            message = "the ledger is UTF-16, so none of its lines is a row"
            yield rules.INVALID_ROW.finding(path, 1, message, hint=SAVE_AS_UTF8)
        elif self.content.startswith(BOM_UTF8):
            finding = rules.BOM.finding(path, 1, "the ledger starts with a byte order mark")
            is_old = self._is_audit or any(content(base, path).startswith(BOM_UTF8) for base in self._bases)
            yield replace(finding, state=State.EXISTING) if is_old else finding

    def flaws(self) -> Iterator[Flaw]:
        if is_utf16(self.content) or stand_in(Kind.FILE, self.content):
            return
        new_lines = self._new_lines()
        every_line = self._job.change.checks_everything or len(self.content) <= _SMALL_LEDGER_BYTES
        lines = jsonl.lines(self.content, only=None if every_line else new_lines)
        for line in lines:
            for problem in self._rules.problems(line.text):
                yield Flaw(line, problem, line.number in new_lines)
        for field in self._rules.unique_fields:
            yield from self._repeated(field, new_lines)

    def _new_lines(self) -> Container[int]:
        """The numbers of the lines that base lacks."""
        if self._is_audit:
            return ()
        before = content(self._bases[0], self._path) if len(self._bases) == 1 else b""
        is_archive = any(entry.archives(self._path) for entry in self._store.entries(self._path))
        alone = len(self._bases) < 2 and not is_archive and len(self._store.names(self._path)) == 1
        if alone and is_append(before, self.content):
            return range(jsonl.line_count(before) + 1, jsonl.line_count(self.content) + 1)
        spare: Counter[bytes] = Counter()
        for base in self._bases:
            sources = self._sources(base, is_archive)
            spare |= Counter(line.text for file in sources for line in jsonl.lines(content(base, file)))
        new_lines = set()
        for line in jsonl.lines(self.content):
            spare[line.text] -= 1
            if spare[line.text] < 0:
                new_lines.add(line.number)
        return new_lines

    def _sources(self, base: Tree, is_archive: bool) -> set[str]:
        """The files of base from which rows may have come into this one."""
        entries = self._store.entries(self._path)
        rotated = (
            (file for file in base.files() if any(entry.covers(file) for entry in entries))
            if is_archive
            else ()
        )
        return {*self._store.names(self._path), *rotated}

    def _repeated(self, field: str, new_lines: Container[int]) -> Iterator[Flaw]:
        head = self._job.change.head
        archived = {
            unique_key(jsonl.lenient(line.text) or {}, field): (archive, line)
            for archive in self._store.archives(head, self._path)
            for line in jsonl.lines(content(head, archive))
        }
        first: dict[str, int] = {}
        # Old rows go first, so that a new row is the one blamed, wherever it stands.
        for new in False, True:
            for line in jsonl.lines(self.content):
                row = jsonl.lenient(line.text) if (line.number in new_lines) == new else None
                if row is None:
                    continue
                key = unique_key(row, field)
                if key is None:
                    yield Flaw(line, Problem(rules.NO_UNIQUE_KEY, f"the row has no `{field}`"), new)
                elif first.setdefault(key, line.number) != line.number:
                    problem = Problem(rules.NOT_UNIQUE, f"`{field}` is the same as on line {first[key]}")
                    yield Flaw(line, problem, new or self._meet_in_merge(first[key], line))
                elif key in archived and archived[key][1].text != line.text:
                    place = f"{archived[key][0]}:{archived[key][1].number}"
                    yield Flaw(line, Problem(rules.NOT_UNIQUE, f"`{field}` is the same as at `{place}`"), new)

    def _meet_in_merge(self, earlier: int, line: Line) -> bool:
        """Whether two old rows come from different parents of the merge that is being committed."""
        if len(self._bases) < 2:
            return False
        texts, parents = self._merged_texts
        return not any({texts[earlier], line.text} <= parent for parent in parents)

    @cached_property
    def _merged_texts(self) -> tuple[dict[int, bytes], list[set[bytes]]]:
        parents = [{line.text for line in jsonl.lines(content(base, self._path))} for base in self._bases]
        return dict(jsonl.lines(self.content)), parents
