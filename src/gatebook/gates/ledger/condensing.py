"""Leaving out of a comparison the lines that cannot bear on it, so that memory follows the changed rows."""

from itertools import pairwise, zip_longest

from gatebook.gates.ledger import order
from gatebook.gates.ledger.spans import Span
from gatebook.readers import jsonl
from gatebook.readers.jsonl import Line

# Up to this size, holding every line is quicker.
_SMALL_BYTES = 256 * 1024


def lines(old: Span, new: Span) -> tuple[list[Line], list[Line]]:
    """Lines of each, on which a comparison finds just what it would on them all."""
    fewer = _condensed(old, new) if min(old.size, new.size) > _SMALL_BYTES else None
    return fewer or (list(old.lines()), list(new.lines()))


def _condensed(old: Span, new: Span) -> tuple[list[Line], list[Line]] | None:
    """The lines that came or went, and those that mark their places. None if rows may have moved."""
    changed = _recounted(old, new)
    wanted = set(changed)
    for span in old, new:
        wanted.update(previous for previous, text in pairwise(span.texts()) if text in changed)
    # The last row that stayed tells an append from an insertion.
    last = None
    for text in new.texts():
        last = last if text in changed else text
    if last is not None:
        if not jsonl.is_row(last):
            return None
        wanted.add(last)
    before, after = ([line for line in span.lines() if line.text in wanted] for span in (old, new))
    one_sided = {line.text for line in before} ^ {line.text for line in after}
    for part, whole in (old, new), (new, old):
        if order.is_subsequence((text for text in part.texts() if text not in one_sided), whole.texts()):
            return before, after
    return None


def _recounted(old: Span, new: Span) -> set[bytes]:
    """The texts of which one has more copies. Read side by side, the others soon cancel out."""
    balance: dict[bytes, int] = {}
    for went, came in zip_longest(old.texts(), new.texts()):
        for text, amount in ((went, -1), (came, 1)) if went != came else ():
            if text is not None and (count := balance.pop(text, 0) + amount):
                balance[text] = count
    return set(balance)
