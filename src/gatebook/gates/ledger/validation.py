"""The lines that a ledger has at head: new ones must be valid, and old ones never block."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from gatebook.gates.ledger import rules
from gatebook.gates.ledger.discovery import LedgerJob
from gatebook.gates.ledger.novelty import NewLines
from gatebook.gates.ledger.row_rules import Problem, RowRules
from gatebook.gates.ledger.sieve import Sieve
from gatebook.gates.ledger.store import Store, content, stand_in
from gatebook.gates.ledger.uniqueness import ArchivedKeys, key_of
from gatebook.gates.tally import Tally
from gatebook.git.tree import Kind, Tree
from gatebook.model import Finding, Mode, State
from gatebook.readers import jsonl
from gatebook.readers.errors import MAX_LEDGER_BYTES, too_large
from gatebook.readers.jsonl import Line
from gatebook.readers.text import SAVE_AS_UTF8, is_utf16

# Where old rows need not be judged, they are read again, to count old debt, only in a ledger this small.
SMALL_LEDGER_BYTES = 256 * 1024
# For more rows than this, every `unique` key is read.
_FEW_KEYS = 50_000


class Flaw(NamedTuple):
    line: Line
    problem: Problem
    is_new: bool


class Validation:
    def __init__(
        self,
        job: LedgerJob,
        store: Store,
        path: str,
        archived: Callable[[tuple[str, ...], str, Sieve | None], ArchivedKeys],
        sifts_archives: bool,
    ) -> None:
        """`archived` gives the keys that some archives have for a field."""
        # Many ledgers had better share one full reading of their archives.
        self._sifts_archives = sifts_archives
        self._archived = archived
        self._job = job
        self._store = store
        self._path = path
        self._rules = RowRules(job.settings, path)
        self._is_archive = any(entry.archives(path) for entry in store.entries(path))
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
        new_lines = () if self._is_audit else NewLines(self.content, map(self._sources, self._bases))
        every_line = self._job.change.checks_everything or len(self.content) <= SMALL_LEDGER_BYTES
        lines: Iterable[Line] = jsonl.lines(self.content) if every_line else new_lines
        for line in lines:
            for problem in self._rules.problems(line.text):
                yield Flaw(line, problem, line.number in new_lines)
        for field in self._rules.unique_fields:
            yield from self._repeated(field, new_lines, every_line)

    def _sources(self, base: Tree) -> Iterator[bytes]:
        """The files of base from which rows may have come into this one."""
        yield content(base, self._path)
        entries, others = self._store.entries(self._path), set(self._store.names(self._path))
        if self._is_archive:
            others.update(file for file in base.files() if any(entry.covers(file) for entry in entries))
        yield from (content(base, file) for file in sorted(others - {self._path}))

    def _repeated(self, field: str, new_lines: NewLines | tuple[()], every_line: bool) -> Iterator[Flaw]:
        # Two old rows may clash in a merge.
        judges_all = every_line or len(self._bases) > 1
        keys = self._few_keys(field, jsonl.lines(self.content) if judges_all else new_lines)
        if keys == set():
            return
        # A row with no key cannot be searched for, and its digest counts its copies.
        sieve = None if keys is None or None in keys else Sieve(field, set(filter(None, keys)))
        candidates = sieve.lines(self.content) if sieve else jsonl.lines(self.content)
        archived, firsts = self._archived_keys(field, sieve), Tally()
        # Old rows go first, so that a new row is the one blamed, wherever it stands.
        for line in chain((line for line in candidates if line.number not in new_lines), new_lines):
            if (row := jsonl.lenient(line.text)) is None:
                continue
            key, new = key_of(row, field), line.number in new_lines
            if sieve and key not in sieve.keys:
                continue
            if key is None:
                yield Flaw(line, Problem(rules.NO_UNIQUE_KEY, f"the row has no `{field}`"), new)
            elif (first := firsts.setdefault(key, line.number)) != line.number:
                problem = Problem(rules.NOT_UNIQUE, f"`{field}` is the same as on line {first}")
                yield Flaw(line, problem, new or self._meet_in_merge(first, line))
            elif place := archived.rival(key, line.text, self._path):
                yield Flaw(line, Problem(rules.NOT_UNIQUE, f"`{field}` is the same as at `{place}`"), new)

    def _few_keys(self, field: str, lines: Iterable[Line]) -> set[bytes | None] | None:
        """The keys of the rows among the lines, or None where all of the ledger's are to be read."""
        if self._job.change.checks_everything:
            return None
        rest = iter(lines)
        rows = (jsonl.lenient(line.text) for line in islice(rest, _FEW_KEYS))
        keys = {key_of(row, field) for row in rows if row is not None}
        return None if any(rest) else keys

    def _archived_keys(self, field: str, sieve: Sieve | None) -> ArchivedKeys:
        others = self._store.archives(self._job.change.head, self._path)
        # With itself among them, each archive asks for the same keys as its ledger.
        archives = sorted([*others, self._path]) if others and self._is_archive else others
        return self._archived(tuple(archives), field, sieve if self._sifts_archives else None)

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
