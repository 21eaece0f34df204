"""Sorting new rows into replacements, insertions and appends, by the kept line that they follow."""

from array import array
from collections import defaultdict
from itertools import compress

from gatebook.gates.ledger import edits
from gatebook.gates.ledger.matching import Matching
from gatebook.gates.ledger.packed import ABSENT, Lines, filled, integers
from gatebook.readers import jsonl

# Positions, by the id of the kept line that they follow.
_Runs = dict[int, "array[int]"]


def of(lines: Matching, lost: Lines, non_rows: Lines, rows_follow: bool) -> tuple["array[int]", Lines]:
    """For each lost row, the position of the new one in its place, or ABSENT. And the inserted rows."""
    before, after = lines.before, lines.after
    came, last_row = _arrivals(lines)
    went = _departures(lines, came)
    replacements, is_inserted = filled(ABSENT, len(lost)), bytearray(len(after))
    for anchor, positions in came.items():
        at_end = not rows_follow and positions[0] > last_row
        gone, arrivals = before.pick(went[anchor]), after.pick(positions)
        paired = integers()
        for old, new in edits.pair(gone.where(lost.has), arrivals, at_end):
            paired.append(lost.position(old))
            replacements[paired[-1]] = positions[arrivals.position(new)]
        # A torn or glued line is mended where it stands.
        if not at_end and not any(map(non_rows.has, gone.texts())):
            stand_ins = after.pick(map(replacements.__getitem__, paired))
            for position, text in zip(positions, arrivals.texts(), strict=True):
                is_inserted[position] = not stand_ins.has(text)
    return replacements, after.pick(compress(range(len(after)), is_inserted))


def _arrivals(lines: Matching) -> tuple[_Runs, int]:
    """The rows that came, and the position of the last row that stayed."""
    came: _Runs = defaultdict(integers)
    anchor, standing, spare = ABSENT, integers(), integers(lines.old_counts)
    for position, line_id in enumerate(lines.new_ids):
        if line_id != ABSENT and spare[line_id]:
            spare[line_id] -= 1
            anchor = line_id
            standing.append(position)
        elif jsonl.is_row(lines.after.text(position)):
            came[anchor].append(position)
    return came, next((at for at in reversed(standing) if jsonl.is_row(lines.after.text(at))), ABSENT)


def _departures(lines: Matching, came: _Runs) -> _Runs:
    """The lines that went from the places at which rows came."""
    went: _Runs = defaultdict(integers)
    anchor = ABSENT
    for position, line_id in enumerate(lines.old_ids):
        if lines.new_counts[line_id]:
            anchor = line_id
        elif anchor in came:
            went[anchor].append(position)
    return went
