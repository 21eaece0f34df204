"""Whether rows kept their order."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, pairwise

from gatebook.gates.ledger.matching import Matching
from gatebook.gates.ledger.packed import ABSENT, NO_LINES, Lines, filled, integers
from gatebook.gates.ledger.spans import Span
from gatebook.readers import jsonl


def is_subsequence(part: Iterable[object], whole: Iterable[object]) -> bool:
    rest = iter(whole)
    return all(item in rest for item in part)


def moved(lines: Matching) -> Lines:
    """The rows that changed places, among the lines that both versions have."""
    size = len(lines.before)
    is_shared = bytearray(map(bool, lines.new_counts))
    if _kept_order(*_only(is_shared, lines), size):
        return NO_LINES
    # Parsing is the slow part, so it waits until the order is in doubt.
    for line_id in compress(range(size), is_shared):
        is_shared[line_id] = jsonl.is_row(lines.before.text(line_id))
    old, new = _only(is_shared, lines)
    if _kept_order(old, new, size):
        return NO_LINES
    is_displaced = is_shared.copy()
    for line_id in _longest_run(_firsts(new, size), size):
        is_displaced[line_id] = False
    return lines.before.pick(compress(range(size), is_displaced if any(is_displaced) else is_shared))


def in_place(rows: Lines, reference: bytes, content: bytes) -> bool:
    """Whether each of `rows` stands between the same neighbours in `content` as in `reference`."""
    now = Lines.of(Span.whole(content))
    positions = (at for at in map(now.position, Span.whole(reference).texts()) if at != ABSENT)
    shared = ((rows.has(now.text(at)), at) for at in _firsts(positions, len(now)))
    return all(one < two for (is_one, one), (is_two, two) in pairwise(shared) if is_one or is_two)


def _only(is_wanted: bytearray, lines: Matching) -> tuple["array[int]", "array[int]"]:
    old, new = (
        integers(line_id for line_id in ids if line_id != ABSENT and is_wanted[line_id])
        for ids in (lines.old_ids, lines.new_ids)
    )
    return old, new


def _kept_order(old: Sequence[int], new: Sequence[int], size: int) -> bool:
    """Exact duplicates may go, so it is enough that one copy of each row is in order."""
    return (
        is_subsequence(_firsts(old, size), new)
        or is_subsequence(reversed(_firsts(reversed(old), size)), new)
        or is_subsequence(new, old)
    )


def _longest_run(ids: Sequence[int], size: int) -> Iterator[int]:
    """A longest increasing subsequence. The others are the fewest rows whose moving explains the order."""
    ends, following = integers(), filled(ABSENT, size)
    for line_id in reversed(ids):
        length = bisect_left(ends, -line_id)
        following[line_id] = -ends[length - 1] if length else ABSENT
        if length == len(ends):
            ends.append(0)
        ends[length] = -line_id
    stays = -ends[-1] if ends else ABSENT
    while stays != ABSENT:
        yield stays
        stays = following[stays]


def _firsts(ids: Iterable[int], size: int) -> "array[int]":
    firsts, is_seen = integers(), bytearray(size)
    for line_id in ids:
        if not is_seen[line_id]:
            is_seen[line_id] = True
            firsts.append(line_id)
    return firsts
