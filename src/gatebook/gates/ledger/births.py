"""The events in which rows came in, from no parent."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from gatebook.gates.ledger.packed import ABSENT, Lines, filled
from gatebook.gates.ledger.timeline import Event


class Births:
    """Rows that were added by the same events share one list of them, since there may be a million."""

    def __init__(self, events: Sequence[Event], wanted: Lines) -> None:
        self._wanted = wanted
        self._group_of = filled(0, len(wanted))
        groups: list[tuple[Event, ...]] = [()]
        for event in events if wanted else ():
            successors: dict[int, int] = {}
            first_new = len(groups)
            for position in wanted.positions_in(event.difference.added):
                if (group := self._group_of[position]) < first_new:
                    if group not in successors:
                        successors[group] = len(groups)
                        groups.append((*groups[group], event))
                    self._group_of[position] = successors[group]
        self._births = [list(_new_to_all_parents(group)) for group in groups]

    def __getitem__(self, text: bytes) -> Sequence[Event]:
        position = self._wanted.position(text)
        return () if position == ABSENT else self._births[self._group_of[position]]


def births(events: Sequence[Event], wanted: Iterable[bytes]) -> Births:
    return Births(events, Lines.of_texts(wanted))


def _new_to_all_parents(additions: Iterable[Event]) -> Iterator[Event]:
    parents_lacking: Counter[tuple[str, str]] = Counter()
    for event in additions:
        parents_lacking[event.commit, event.heir] += 1
        if parents_lacking[event.commit, event.heir] == max(len(event.step.commit.parents), 1):
            yield event
