"""What happened to the rows between two versions of a ledger, in linear time."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from gatebook.gates.ledger import order, placements, spans
from gatebook.gates.ledger.matching import Matching
from gatebook.gates.ledger.packed import ABSENT, NO_LINES, NO_LINKS, Lines, Links, filled, integers
from gatebook.gates.ledger.spans import Span
from gatebook.gates.tally import Tally
from gatebook.readers import jsonl


@dataclass(frozen=True)
class Difference:
    # The new lines, rows or not, as the text of a file.
    added: bytes = b""
    # These four carry the old version's line numbers.
    lost: Lines = NO_LINES
    moved: Lines = NO_LINES
    removed_duplicates: Lines = NO_LINES
    removed_non_rows: Lines = NO_LINES
    # New rows that stand before an old one, with the new version's line numbers.
    inserted: Lines = NO_LINES
    # For a lost row, the new row that took its place.
    replacements: Links = field(default_factory=lambda: NO_LINKS)
    # For a moved row, the line that it now comes after.
    follows: Links = field(default_factory=lambda: NO_LINKS)
    # The first line whose line end or BOM changed.
    reencoded: int | None = None


def starts_with_lines(new: bytes, size: int, end: int) -> bool:
    """Whether the first `size` bytes of `new[:end]` are whole lines, so that the rest is an append."""
    return size in (0, end) or new[size - 1 : size] == b"\n" or new.startswith((b"\n", b"\r\n"), size, end)


def is_append(old: bytes, new: bytes) -> bool:
    return new.startswith(old) and starts_with_lines(new, len(old), len(new))


def compare(old: bytes, new: bytes) -> Difference:
    if is_append(old, new):
        return Difference(new[len(old) :])
    old_part, new_part = spans.differing(old, new)
    lines = Matching(Lines.of(old_part), Lines.of(new_part))
    reencoded = _first_reencoded(old_part, new_part, lines.after)
    lost, duplicates, non_rows = _removed(lines, new)
    rows_follow = any(map(jsonl.is_row, Span.from_offset(old, old_part.end).texts()))
    stand_ins, inserted = placements.of(lines, lost, non_rows, rows_follow)
    moved = order.moved(lines)
    return Difference(
        lost=lost,
        moved=moved,
        follows=_predecessors(moved, new),
        removed_duplicates=duplicates,
        removed_non_rows=non_rows,
        inserted=inserted,
        replacements=_replacements(lost, lines.after, stand_ins, old),
        added=jsonl.joined(lines.gained()),
        reencoded=reencoded,
    )


def _removed(lines: Matching, new: bytes) -> tuple[Lines, Lines, Lines]:
    """The rows that are lost, the rows that only lost a copy, and the other lines that went."""
    fewer = lines.before.pick(lines.lessened())
    rows = fewer.where(jsonl.is_row)
    duplicates = rows.held_in([new])
    non_rows = fewer.without(rows).where(lambda text: not lines.new_counts[lines.before.position(text)])
    return rows.without(duplicates), duplicates, non_rows


def _replacements(lost: Lines, after: Lines, stand_ins: Sequence[int], old: bytes) -> Links:
    """A copy of an old row replaces nothing."""
    copies = after.pick(at for at in stand_ins if at != ABSENT).held_in([old])
    targets = integers(ABSENT if at == ABSENT or copies.has(after.text(at)) else at for at in stand_ins)
    return Links(lost, after, targets)


def _predecessors(moved: Lines, new: bytes) -> Links:
    if not moved:
        return NO_LINKS
    in_full, targets = Lines.of(Span.whole(new)), filled(ABSENT, len(moved))
    for previous, text in enumerate(islice(in_full.texts(), 1, None)):
        if (position := moved.position(text)) != ABSENT:
            targets[position] = previous
    return Links(moved, in_full, targets)


def _first_reencoded(old: Span, new: Span, after: Lines) -> int | None:
    if not any(part.has(mark) for part in (old, new) for mark in (b"\r", BOM_UTF8)):
        return None
    raw_lines = Tally()
    for raw in new.raw_lines():
        raw_lines.add(raw)
    last = old.data.count(b"\n", 0, old.end) + 1
    for number, raw in enumerate(old.raw_lines(), old.first_number):
        if raw_lines[raw] or not after.has(jsonl.bare(raw)):
            continue
        # A last line with no line end may gain or lose either kind.
        gained = number == last and raw_lines[raw + b"\r"]
        if not (gained or new.data.endswith(raw.rstrip(b"\r"), new.start, new.end)):
            return number
    return None
