"""What happened to the rows between two versions of a ledger, in linear time."""

from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from gatebook.gates.ledger import condensing, edits, order, spans
from gatebook.gates.ledger.spans import Span
from gatebook.gates.tally import Tally
from gatebook.readers import jsonl
from gatebook.readers.jsonl import Line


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
    old_part, new_part = spans.differing(old, new)
    before, after = condensing.lines(old_part, new_part)
    old_texts, new_texts = [line.text for line in before], [line.text for line in after]
    old_counts, new_counts = Counter(old_texts), Counter(new_texts)

    gone = {text for text in old_counts if text not in new_counts}
    non_rows = {text for text in gone if not jsonl.is_row(text)}
    lost = gone - non_rows - jsonl.held(new, gone - non_rows)
    fewer = {text for text, count in old_counts.items() if new_counts[text] < count} - lost - non_rows
    rows_follow = any(map(jsonl.is_row, Span.from_offset(old, old_part.end).texts()))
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
        reencoded=_first_reencoded(old_part, new_part),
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


def _first_reencoded(old: Span, new: Span) -> int | None:
    if not any(part.has(mark) for part in (old, new) for mark in (b"\r", BOM_UTF8)):
        return None
    raw_lines, texts = Tally(), Tally()
    for raw in new.raw_lines():
        raw_lines.add(raw)
    for text in new.texts():
        texts.add(text)
    last = old.data.count(b"\n", 0, old.end) + 1
    for number, raw in enumerate(old.raw_lines(), old.first_number):
        if raw_lines[raw] or not texts[jsonl.bare(raw)]:
            continue
        # A last line with no line end may gain or lose either kind.
        gained = number == last and raw_lines[raw + b"\r"]
        if not (gained or new.data.endswith(raw.rstrip(b"\r"), new.start, new.end)):
            return number
    return None
