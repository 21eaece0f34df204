"""Where the values of a `unique` field stand in a ledger's archives."""

from collections.abc import Sequence

from gatebook.gates.ledger.row_rules import unique_key
from gatebook.gates.ledger.sieve import Sieve
from gatebook.gates.ledger.store import content
from gatebook.gates.tally import Tally
from gatebook.git.tree import Tree
from gatebook.readers import jsonl


def key_of(row: jsonl.Row, field: str) -> bytes | None:
    key = unique_key(row, field)
    return None if key is None else key.encode()


class ArchivedKeys:
    """Read once, and asked by the ledger and by each of its archives."""

    def __init__(self, tree: Tree, archives: Sequence[str], field: str, sieve: Sieve | None) -> None:
        """With a sieve, it knows only the keys that the sieve looks for."""
        self._archives = archives
        # For a key, its last place, and its last place in an earlier file than that.
        self._last, self._earlier = Tally(), Tally()
        # The rows that stand there.
        self._rows = Tally()
        for index, archive in enumerate(archives):
            data = content(tree, archive)
            for line in sieve.lines(data) if sieve else jsonl.lines(data):
                if key := key_of(jsonl.lenient(line.text) or {}, field):
                    if (last := self._last[key]) and last % len(archives) != index:
                        self._earlier[key] = last
                    place = self._last[key] = line.number * len(archives) + index
                    self._rows[b"%d %b" % (index, line.text)] = place

    def rival(self, key: bytes, text: bytes, path: str) -> str | None:
        """The key's last place in another file than `path`, unless the very same row stands there."""
        for places in (self._last, self._earlier) if self._archives else ():
            if not (place := places[key]):
                break
            number, index = divmod(place, len(self._archives))
            if self._archives[index] != path:
                is_same = self._rows[b"%d %b" % (index, text)] == place
                return None if is_same else f"{self._archives[index]}:{number}"
        return None
