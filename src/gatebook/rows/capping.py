"""Rows' faults, few enough to read: the last one shown of a kind stands for all the later ones."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

from gatebook import digests

Fault = TypeVar("Fault")
_MOST_OF_A_KIND = 20


class Shown(NamedTuple, Generic[Fault]):
    fault: Fault
    # One for each row that it stands for, so that a waiver covers those rows and no later ones.
    digests: tuple[str, ...]

    def told(self, message: str) -> str:
        more = len(self.digests) - 1
        return f"{message} (and {more:,} later lines break this rule too)" if more else message


def capped(
    faults: Iterable[Fault], describe: Callable[[Fault], tuple[str, bytes, Hashable]]
) -> list[Shown[Fault]]:
    """Return the faults to show. `describe` gives a fault's rule id, row, and what else sets it apart."""
    groups: dict[Hashable, list[tuple[Fault, list[str]]]] = defaultdict(list)
    copies: Counter[str] = Counter()
    for fault in faults:
        rule, row, kind = describe(fault)
        group, digest = groups[rule, kind], digests.of(rule, row)
        if len(group) < _MOST_OF_A_KIND:
            group.append((fault, []))
        copies[digest] += 1
        group[-1][1].append(digests.of(digest, str(copies[digest])))
    return [Shown(fault, tuple(covered)) for group in groups.values() for fault, covered in group]
