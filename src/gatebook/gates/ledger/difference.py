"""What happened to the rows between two versions of a ledger, in linear time."""

from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from gatebook.gates.ledger import edits, order
from gatebook.readers import jsonl
from gatebook.readers.jsonl import Line

_CHUNK = 1 << 16


@dataclass(frozen=True)
class Difference:
    # The new lines, rows or not, as the text of a file.
    added: bytes = b""
    # These four carry the old version's line numbers.
    lost: Sequence[Line] = ()
    moved: Sequence[Line] = ()
    removed_duplicates: Sequence[Line] = ()
    removed_non_rows: Sequence[Line] = ()
    # New rows that stand before an old one, with the new version's line numbers.
    inserted: Sequence[Line] = ()
    # For a lost row, the new row that took its place.
    replacements: Mapping[bytes, bytes] = field(default_factory=dict)
    # For a moved row, the line that it now comes after.
    follows: Mapping[bytes, bytes] = field(default_factory=dict)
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
    start, tail = _common_ends(old, new)
    first = old.count(b"\n", 0, start) + 1
    old_part, new_part = old[start : len(old) - tail], new[start : len(new) - tail]
    before, after = list(jsonl.lines(old_part, first)), list(jsonl.lines(new_part, first))
    old_texts, new_texts = [line.text for line in before], [line.text for line in after]
    old_counts, new_counts = Counter(old_texts), Counter(new_texts)

    gone = {text for text in old_counts if text not in new_counts}
    non_rows = {text for text in gone if not jsonl.is_row(text)}
    lost = gone - non_rows - jsonl.held(new, gone - non_rows)
    fewer = {text for text, count in old_counts.items() if new_counts[text] < count} - lost - non_rows
    rows_follow = any(jsonl.is_row(line.text) for line in jsonl.lines(old[len(old) - tail :]))
    replacements, inserted = _placements(before, after, lost, non_rows, rows_follow)
    copies = jsonl.held(old, set(replacements.values()))
    moved = order.moved(old_texts, new_texts)
    in_full = (line.text for line in jsonl.lines(new)) if moved else ()
    return Difference(
        added=b"\n".join(text for text, count in new_counts.items() if count > old_counts[text]),
        lost=_among(before, lost),
        moved=_among(before, moved),
        follows={row: previous for previous, row in pairwise(in_full) if row in moved},
        removed_duplicates=_among(before, set(filter(jsonl.is_row, fewer))),
        removed_non_rows=_among(before, non_rows),
        inserted=inserted,
        replacements={row: other for row, other in replacements.items() if other not in copies},
        reencoded=_first_reencoded(old_part, new_part, first),
    )


def _among(lines: Sequence[Line], texts: Collection[bytes]) -> list[Line]:
    """The first line with each of the texts."""
    found = {line.text: line for line in reversed(lines) if line.text in texts} if texts else {}
    return sorted(found.values())


def _placements(
    before: Sequence[Line], after: Sequence[Line], lost: set[bytes], non_rows: set[bytes], rows_follow: bool
) -> tuple[dict[bytes, bytes], list[Line]]:
    """Sort the new rows into replacements, insertions and appends, by the kept line that they follow."""
    spare = Counter(line.text for line in before)
    kept = {line.text for line in after if line.text in spare}
    went: dict[bytes | None, list[bytes]] = defaultdict(list)
    anchor = None
    for line in before:
        if line.text in kept:
            anchor = line.text
        else:
            went[anchor].append(line.text)
    came: dict[bytes | None, list[Line]] = defaultdict(list)
    anchor, standing = None, []
    for line in after:
        if spare[line.text]:
            spare[line.text] -= 1
            anchor = line.text
            standing.append(line)
        elif jsonl.is_row(line.text):
            came[anchor].append(line)
    last_row = next((line.number for line in reversed(standing) if jsonl.is_row(line.text)), 0)

    replacements: dict[bytes, bytes] = {}
    inserted: list[Line] = []
    for anchor, arrivals in came.items():
        at_end = not rows_follow and arrivals[0].number > last_row
        paired = dict(
            edits.pair([t for t in went[anchor] if t in lost], [line.text for line in arrivals], at_end)
        )
        replacements |= paired
        # A torn or glued line is mended where it stands.
        if not at_end and non_rows.isdisjoint(went[anchor]):
            stand_ins = set(paired.values())
            inserted += [line for line in arrivals if line.text not in stand_ins]
    return replacements, sorted(inserted)


def _first_reencoded(old: bytes, new: bytes, first: int) -> int | None:
    if not any(mark in part for part in (old, new) for mark in (b"\r", BOM_UTF8)):
        return None
    raw_lines = set(new.split(b"\n"))
    texts = {line.text for line in jsonl.lines(new)}
    old_lines = old.split(b"\n")
    for number, raw in enumerate(old_lines, first):
        # A last line with no line end may gain or lose either kind.
        unended = (raw + b"\r" in raw_lines and raw is old_lines[-1]) or new.endswith(raw.rstrip(b"\r"))
        if raw not in raw_lines and jsonl.bare(raw) in texts and not unended:
            return number
    return None


def _common_ends(old: bytes, new: bytes) -> tuple[int, int]:
    """How many bytes of whole lines the two share at their starts, and then at their ends."""
    limit = min(len(old), len(new))
    start = old.rfind(b"\n", 0, _shared(old, new, limit, from_end=False)) + 1
    tail = _shared(old, new, limit - start, from_end=True)
    at_line_start = all(len(data) - tail == start or data[-tail - 1] == ord("\n") for data in (old, new))
    if tail and not at_line_start:
        line_end = old.find(b"\n", len(old) - tail)
        tail = len(old) - line_end - 1 if line_end >= 0 else 0
    return start, tail


def _shared(old: bytes, new: bytes, limit: int, from_end: bool) -> int:
    def piece(data: bytes, offset: int, size: int) -> bytes:
        return (
            data[len(data) - offset - size : len(data) - offset] if from_end else data[offset : offset + size]
        )

    length, step = 0, _CHUNK
    while step:
        if length + step <= limit and piece(old, length, step) == piece(new, length, step):
            length += step
        else:
            step //= 2
    return length
