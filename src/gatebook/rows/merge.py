"""A three-way merge that knows rows. The merge driver, `fix`, `sync` and `check --base` all use it."""

import io
import math
import re
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

from gatebook import digests
from gatebook.formats import jsonl
from gatebook.formats.errors import MAX_LEDGER_BYTES
from gatebook.formats.text import is_utf16
from gatebook.git.tree import Kind, Tree
from gatebook.rows import edits
from gatebook.rows.difference import common_start, compare, is_subsequence, out_of_order
from gatebook.rows.row_rules import UniqueKey
from gatebook.rows.settings import Shape
from gatebook.rows.store import Ledgers, content, substitute

_LINES_TO_SAMPLE = 100
_HEADING = re.compile(rb"(#{1,6})\s")
_BELOW_HEADINGS = 7


class Conflict(NamedTuple):
    """Lines between which the merge cannot choose."""

    reason: str
    # Those of the side that comes first in the result, and those of the other.
    first: bytes
    second: bytes
    # Both can stand, and the gate then says what is wrong with that.
    keeps_both: bool = False


class Merged(NamedTuple):
    parts: Sequence[bytes | Conflict]
    # Whether git's `ours` comes first.
    is_ours_first: bool

    @property
    def conflicts(self) -> list[Conflict]:
        return [part for part in self.parts if isinstance(part, Conflict)]

    @property
    def reasons(self) -> str:
        return "; ".join(dict.fromkeys(conflict.reason for conflict in self.conflicts))

    def text(self, marker_size: int = 7) -> bytes:
        """Return the result, with git's markers around each conflict."""

        def marked(conflict: Conflict) -> bytes:
            ours, theirs = conflict[1:3] if self.is_ours_first else conflict[2:0:-1]
            start, middle, end = (mark * marker_size for mark in (b"<", b"=", b">"))
            return b"%b ours\n%b%b\n%b%b theirs\n" % (start, ours, middle, theirs, end)

        return b"".join(marked(part) if isinstance(part, Conflict) else part for part in self.parts)

    def with_both_sides(self) -> bytes | None:
        """Return the result with both sides of each conflict, or None if a conflict allows only one."""
        if not all(conflict.keeps_both for conflict in self.conflicts):
            return None
        return b"".join(
            part.first + part.second if isinstance(part, Conflict) else part for part in self.parts
        )


class LedgerMerge:
    """Merges versions of ledgers as the default branch's policy, archives and waivers require."""

    def __init__(self, ledgers: Ledgers, default_branch: Sequence[Tree]) -> None:
        """`default_branch` has the tips that this clone knows of it, the most authoritative first."""
        self._ledgers, self._tips = ledgers, default_branch

    def merge(self, path: str, ancestor: bytes, ours: bytes, theirs: bytes) -> Merged:
        shape = self._shape(path, ours or theirs)
        if shape.format == "files":
            return Merged([Conflict("both sides wrote this file", _ended(ours), _ended(theirs))], True)
        if any(is_utf16(data) or substitute(Kind.FILE, data) for data in (ancestor, ours, theirs)):
            return Merged([Conflict("one side is not UTF-8 rows", _ended(ours), _ended(theirs))], True)
        start = min(common_start(ancestor, ours), common_start(ancestor, theirs))
        old, *sides = (_lines(_ended(data)[start:]) for data in (ancestor, ours, theirs))
        is_ours_first = self._rank(path, ours, old, sides[0]) >= self._rank(path, theirs, old, sides[1])
        first, second = sides if is_ours_first else reversed(sides)
        gone = self._gone(path, set(_texts([*first, *second])).difference(_texts(old)))
        if shape.format == "lines":
            parts = list(_merged_lines(ancestor[:start], old, first, second, gone))
        else:
            keys = self._ledgers.row_rules(path).unique_keys
            # Only a rotation that took all of the ancestor's rows can have taken later ones.
            is_rotated = keys and not start and set(_texts(old)).isdisjoint(_texts(first))
            archived = self._archived(path).difference(_texts([*old, *second])) if is_rotated else set()
            parts = list(_merged_rows(old, first, second, gone, archived, keys, shape))
            if not shape.is_ordered and all(_is_sorted(data) for data in (ours, theirs)):
                rows = [*_lines(ancestor[:start]), *(part for part in parts if isinstance(part, bytes))]
                start, parts = 0, [*sorted(rows), *(part for part in parts if isinstance(part, Conflict))]
        has_bom = not start and any(data.startswith(BOM_UTF8) for data in (ours, theirs))
        return Merged([BOM_UTF8 if has_bom else ancestor[:start], *parts], is_ours_first)

    def _shape(self, path: str, data: bytes) -> Shape:
        if self._ledgers.entries(path):
            return self._ledgers.shape(path)
        # .gitattributes may give the driver a file that the policy does not name.
        rows = list(map(jsonl.is_row, islice(jsonl.texts(data), _LINES_TO_SAMPLE)))
        return Shape("jsonl" if 2 * sum(rows) >= len(rows) else "lines")

    def _rank(self, path: str, data: bytes, old: Sequence[bytes], side: Sequence[bytes]) -> list[float]:
        """Return how much of a side's news the default branch has. git does not say which side that is."""
        added = set(_texts(side)).difference(_texts(old))
        versions = (content(tip, path) for tip in self._tips)
        return [math.inf if tip == data else len(jsonl.find_lines(tip, added)) for tip in versions]

    def _archived(self, path: str) -> set[bytes]:
        files = (content(tip, file) for tip in self._tips for file in self._ledgers.archives(tip, path))
        return {text for data in files for text in jsonl.texts(data)}

    def _gone(self, path: str, rows: set[bytes]) -> set[bytes]:
        """Return those of the new rows that the default branch has had, and archived or redacted."""
        ledgers, gone = self._ledgers, set()
        if redacted := set(map(digests.lost_row, ledgers.settings.waived.get(path, ()))):
            gone = {row for row in rows if digests.of_loss(row) in redacted}
        for tip in () if ledgers.is_archive(path) else self._tips:
            files = (content(tip, file) for file in ledgers.archives(tip, path))
            archived = {row for data in files for row in jsonl.find_lines(data, rows) if edits.identity(row)}
            # Where equal rows are usual, one more is another event.
            gone |= archived if archived and not ledgers.repeats_rows(tip, path) else set()
        return gone.difference(*(jsonl.find_lines(content(tip, path), gone) for tip in self._tips if gone))


class LedgerResolver:
    """Merges the ledgers in a merge of two commits, of which `base` is the first."""

    def __init__(self, ledgers: Ledgers, base: Tree, *, keeps_clashes: bool = False) -> None:
        self._ledgers, self._rows, self._keeps_clashes = ledgers, LedgerMerge(ledgers, [base]), keeps_clashes

    def handles(self, path: str) -> bool:
        return bool(self._ledgers.entries(path))

    def resolve(self, path: str, ancestor: bytes, ours: bytes, theirs: bytes) -> bytes | str:
        if max(map(len, (ancestor, ours, theirs))) > MAX_LEDGER_BYTES:
            return f"it is over {MAX_LEDGER_BYTES >> 20} MiB"
        merged = self._rows.merge(path, ancestor, ours, theirs)
        data = merged.with_both_sides() if self._keeps_clashes or not merged.conflicts else None
        return merged.reasons if data is None else data


def _merged_rows(
    old: list[bytes],
    first: list[bytes],
    second: list[bytes],
    gone: Collection[bytes],
    archived: Collection[bytes],
    keys: Sequence[UniqueKey],
    shape: Shape,
) -> Iterator[bytes | Conflict]:
    """Yield the first side's rows with the second's removals and edits, and then the second's new rows."""
    had, one, two = (Counter(_texts(lines)) for lines in (old, first, second))
    to_remove, to_add = (had - two) - (had - one), (two - had) - (one - had)
    own_edits, other_edits = _edits(old, first), _edits(old, second)
    written = {jsonl.bare(line): line for line in (*first, *second)}
    disputed = {
        row: (own_edits.get(row), other_edits.get(row))
        for row in (*own_edits, *other_edits)
        if not (one[row] or two[row] or two[own_edits.get(row, b"")] or one[other_edits.get(row, b"")])
    }
    if shape.is_ordered and out_of_order(_texts(old), _texts(second)):
        if not out_of_order(_texts(old), _texts(first)):
            first = _in_order_of(second, first, had)
        elif out_of_order(*([text for text in _texts(lines) if text in had] for lines in (first, second))):
            yield Conflict("both sides reordered the rows", b"".join(first), b"".join(second))
            return
    in_conflict = {edit for pair in disputed.values() for edit in pair if edit}
    clashes = _clashes(keys, [*sorted(archived), *(one - had) - (two - had)], to_add, in_conflict)
    in_conflict.update(row for pair in clashes for row in pair[1:])
    for line in first:
        text = jsonl.bare(line)
        if to_remove[text] > 0:
            to_remove[text] -= 1
            if to_add[edit := other_edits.get(text, b"")] > 0 and edit not in in_conflict:
                to_add[edit] -= 1
                yield written[edit]
        elif text not in gone and text not in in_conflict:
            yield line
    for own, other in disputed.values():
        reason = (
            "both sides edited one row" if own and other else "one side edited a row that the other removed"
        )
        yield Conflict(reason, written[own] if own else b"", written[other] if other else b"")
    for key, own, other in clashes:
        reason = f"both sides added a row with the same {key}"
        yield Conflict(reason, written.get(own, b""), written[other], True)
    left_out = {*gone, *in_conflict}
    yield from (line for line in _last_copies(second, to_add) if jsonl.bare(line) not in left_out)


def _edits(old: Sequence[bytes], side: Sequence[bytes]) -> dict[bytes, bytes]:
    """Return the rows that a side edited, each with its new form. At the end, the two must be alike."""
    before, after = b"".join(old), b"".join(side)
    replacements = compare(before, after).replacements
    if not replacements:
        return {}
    texts, had = _texts(side), set(_texts(old))
    last_kept = max((at for at, text in enumerate(texts) if text in had), default=0)
    inside = set(texts[:last_kept])
    return {
        row: edit
        for row, edit in replacements.items()
        if edit in inside
        or edits.identity(row) == edits.identity(edit) != ()
        or len(edits.changed_fields(row, edit)) < 2
    }


def _clashes(
    keys: Sequence[UniqueKey], own: Collection[bytes], other: Collection[bytes], skipped: set[bytes]
) -> list[tuple[UniqueKey, bytes, bytes]]:
    found, taken = [], set(skipped)
    for key in keys:
        holders = {key.of(jsonl.lenient(row) or {}): row for row in own}
        for row in other:
            value = key.of(jsonl.lenient(row) or {})
            if value and value in holders and taken.isdisjoint((row, holders[value])):
                found.append((key, holders[value], row))
                taken.update((row, holders[value]))
    return found


def _in_order_of(model: Sequence[bytes], lines: Sequence[bytes], among: Collection[bytes]) -> list[bytes]:
    """Put those of the lines that are `among` and in the model in the model's order, in the same places."""
    ranks = {text: rank for rank, text in enumerate(dict.fromkeys(_texts(model))) if text in among}
    shared = iter(
        sorted((line for line in lines if jsonl.bare(line) in ranks), key=lambda x: ranks[jsonl.bare(x)])
    )
    return [next(shared) if jsonl.bare(line) in ranks else line for line in lines]


def _last_copies(lines: Sequence[bytes], counts: Counter[bytes]) -> list[bytes]:
    found, left = [], counts.copy()
    for line in reversed(lines):
        if left[text := jsonl.bare(line)] > 0:
            left[text] -= 1
            found.append(line)
    return found[::-1]


class _Changes(NamedTuple):
    """What one side did to a text: the lines it put before each old line, and the old ones it removed."""

    added: dict[int, list[bytes]]
    removed: set[int]


def _merged_lines(
    start: bytes, old: list[bytes], first: list[bytes], second: list[bytes], gone: Collection[bytes]
) -> Iterator[bytes | Conflict]:
    """Yield a text log's lines. New ones stay where their side put them, the first side's ahead."""
    one, two = _changes(old, first), _changes(old, second)
    # A line that the log already has, such as a rule or a status, belongs to each entry that repeats it.
    novel = set(_texts(second)).difference(_texts(old))
    _drop_shared_entries(one, two, novel - jsonl.find_lines(start, novel))
    for index in range(len(old) + 1):
        own, other = one.added.get(index, []), two.added.get(index, [])
        own, other = ([line for line in lines if jsonl.bare(line) not in gone] for lines in (own, other))
        if own == other and index in one.removed:
            other = []
        if own and other and index in one.removed and index in two.removed:
            yield Conflict("both sides edited one line", b"".join(own), b"".join(other))
        else:
            yield from (*own, *other)
        if index < len(old) and index not in one.removed and index not in two.removed:
            yield old[index]


def _drop_shared_entries(one: _Changes, two: _Changes, novel: set[bytes]) -> None:
    """Take out of the second side each run that the first added too and that opens with a novel line.

    None opens inside an entry that only the second side has: its status is its own, however usual.
    """
    runs = [line for lines in one.added.values() for line in (*map(jsonl.bare, lines), None)]
    starts: dict[bytes | None, list[int]] = defaultdict(list)
    for position, text in enumerate(runs):
        starts[text].append(position)
    for lines in two.added.values():
        kept, at, entry_depth = [], None, math.inf
        for line in lines:
            text = jsonl.bare(line)
            if text.strip() and _depth(line) <= entry_depth:
                entry_depth = math.inf
            if at is None or runs[at] != text:
                candidates = starts[text] if text in novel and entry_depth == math.inf else ()
                at = next((position for position in candidates if runs[position] == text), None)
            if at is None:
                kept.append(line)
                entry_depth = min(entry_depth, _depth(line)) if text.strip() else entry_depth
            else:
                runs[at], at = None, at + 1
        lines[:] = kept


def _depth(line: bytes) -> int:
    """Return how deep a line is nested: headings by their level, and then other lines by their indent."""
    heading = _HEADING.match(line)
    return len(heading[1]) if heading else _BELOW_HEADINGS + len(line) - len(line.lstrip())


def _changes(old: Sequence[bytes], side: Sequence[bytes]) -> _Changes:
    before, after = ([jsonl.bare(line) for line in lines] for lines in (old, side))
    changes = _Changes({}, set())
    if is_subsequence(before, after):
        index = 0
        for text, line in zip(after, side, strict=True):
            if index < len(before) and text == before[index]:
                index += 1
            else:
                changes.added.setdefault(index, []).append(line)
        return changes
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            changes.removed.update(range(old_start, old_end))
            changes.added[old_start] = list(side[new_start:new_end])
    return changes


def _lines(data: bytes) -> list[bytes]:
    """Return the lines as they are stored, without a BOM."""
    return list(io.BytesIO(data.removeprefix(BOM_UTF8)))


def _ended(data: bytes) -> bytes:
    return data + (b"" if data[-1:] in (b"", b"\n") else b"\r\n" if b"\r\n" in data else b"\n")


def _texts(lines: Sequence[bytes]) -> list[bytes]:
    return list(jsonl.texts(b"".join(lines)))


def _is_sorted(data: bytes) -> bool:
    texts = list(jsonl.texts(data))
    return texts == sorted(texts)
