"""Which anchors a rubric may be tuned on, and which are kept back to test it."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from gatebook.judges.rows import Anchor
from gatebook.model import CannotCheck

_ONE_IN = 3


class Split(NamedTuple):
    """Each side is in the file's order, and neither is empty."""

    training: list[Anchor]
    held_out: list[Anchor]


def split(anchors: Sequence[Anchor]) -> Split:
    """By `held_out`, else by a hash of the id, so that adding or moving a row moves no other anchor.

    Only where a side would be empty does it take one unmarked anchor from the other.
    """
    held = {anchor.id for anchor in anchors if _is_held_out(anchor)}
    unmarked = [anchor for anchor in anchors if anchor.held_out is None]
    if unmarked and len(held) in (0, len(anchors)):
        held ^= {min(unmarked, key=_hash).id}
    if len(held) in (0, len(anchors)):
        raise CannotCheck(
            f"{'every' if held else 'no'} anchor is held out",
            'Have at least one anchor with `"held_out": true`, and one with `"held_out": false`.',
        )
    return Split(
        [anchor for anchor in anchors if anchor.id not in held],
        [anchor for anchor in anchors if anchor.id in held],
    )


def _is_held_out(anchor: Anchor) -> bool:
    return _hash(anchor) % _ONE_IN == 0 if anchor.held_out is None else anchor.held_out


def _hash(anchor: Anchor) -> int:
    return int.from_bytes(hashlib.sha256(anchor.id.encode(errors="backslashreplace")).digest())
