"""Whether rows kept their order."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from gatebook.gates.ledger.spans import Span
from gatebook.gates.tally import Tally
from gatebook.readers import jsonl


def is_subsequence(part: Iterable[bytes], whole: Iterable[bytes]) -> bool:
    rest = iter(whole)
    return all(text in rest for text in part)


def moved(old: Sequence[bytes], new: Sequence[bytes]) -> set[bytes]:
    """The rows that changed places, among the lines that both versions have."""
    if _kept_order(old, new):
        return set()
    # Parsing is the slow part, so it waits until the order is in doubt.
    shared = set(filter(jsonl.is_row, set(old) & set(new)))
    old, new = ([text for text in version if text in shared] for version in (old, new))
    if _kept_order(old, new):
        return set()
    return _outside_longest_run(_firsts(old), _firsts(new)) or shared


def in_place(rows: Collection[bytes], reference: bytes, content: bytes) -> bool:
    """Whether each of `rows` stands between the same neighbours in `content` as in `reference`."""
    position, seen = Tally(), Tally()
    for line in jsonl.lines(content):
        position.setdefault(line.text, line.number)
    firsts = (text for text in Span.from_offset(reference, 0).texts() if seen.add(text) == 1)
    shared = ((text in rows, number) for text in firsts if (number := position[text]))
    return all(one < two for (is_one, one), (is_two, two) in pairwise(shared) if is_one or is_two)


def _kept_order(old: Sequence[bytes], new: Sequence[bytes]) -> bool:
    """Exact duplicates may go, so it is enough that one copy of each row is in order."""
    in_old, in_new = set(old), set(new)
    survivors = [text for text in old if text in in_new]
    return (
        is_subsequence(_firsts(survivors), new)
        or is_subsequence(_firsts(survivors[::-1])[::-1], new)
        or is_subsequence((text for text in new if text in in_old), survivors)
    )


def _outside_longest_run(old: Sequence[bytes], new: Sequence[bytes]) -> set[bytes]:
    """The fewest rows whose moving explains the new order: all but a longest increasing subsequence."""
    rank = {text: position for position, text in enumerate(old)}
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    for position in map(rank.__getitem__, reversed(new)):
        length = bisect_left(ends, -position)
        previous[position] = -ends[length - 1] if length else None
        ends[length : length + 1] = [-position]
    displaced, stays = set(old), -ends[-1] if ends else None
    while stays is not None:
        displaced.remove(old[stays])
        stays = previous[stays]
    return displaced


def _firsts(texts: Sequence[bytes]) -> list[bytes]:
    return list(dict.fromkeys(texts))
