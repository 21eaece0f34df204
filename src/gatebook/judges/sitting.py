"""The judgments made with one rubric and one set of anchors, and what they show."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from gatebook.judges import rows
from gatebook.judges.anchor_set import AnchorSet
from gatebook.judges.rows import Judgment
from gatebook.judges.runs import Run
from gatebook.judges.stats import Stats, measure

_UNKNOWN_PAIR = {"input": "", "better": "", "worse": "", "source": rows.SELF_MADE}


def contradicts_scores(judgment: Judgment) -> bool:
    scores = judgment.scores
    is_hit = judgment.test == rows.ANCHOR and judgment.choice == rows.BETTER
    return is_hit and scores is not None and scores.better < scores.worse


def _is_miss(judgment: Judgment) -> bool:
    return judgment.test == rows.ANCHOR and judgment.choice != rows.BETTER


def _slot(judgment: Judgment) -> object:
    return judgment.model, judgment.anchor, judgment.test, judgment.order, judgment.replica


class Sitting:
    """A doubtful row can count against a judge but never for it, so trust has to hold on two readings."""

    def __init__(self, anchors: AnchorSet, runs: Sequence[Run]) -> None:
        self.anchors, self.runs = anchors, runs

    @cached_property
    def plain(self) -> Stats:
        """Without the doubtful rows."""
        return measure(self.anchors.counted, self._sound.values())

    @cached_property
    def stats(self) -> Stats:
        """With each miss that a doubtful row holds or may hide. These are the figures that are shown."""
        worst, beside = dict(self._sound), []
        for run in self.runs:
            judgment, slot = run.judgment, _slot(run.judgment)
            if contradicts_scores(judgment):
                judgment = judgment.model_copy(update={"choice": rows.WORSE})
            if run.fault:
                beside.append(judgment)
            elif _is_miss(judgment) and not (slot in worst and _is_miss(worst[slot])):
                worst[slot] = judgment
        if worst == self._sound and not beside:
            return self.plain
        return measure(self.anchors.counted, [*worst.values(), *beside])

    @cached_property
    def uncovered(self) -> list[str]:
        """The anchors that were not judged in both orders."""
        asked = self._times_asked
        return [a.id for a in self.anchors.counted if not all(asked[a.id, order] for order in rows.ORDERS)]

    @cached_property
    def unrepeated(self) -> list[str]:
        """The anchors that one model was never asked about twice in one order."""
        asked = Counter((each.model, each.anchor, each.order) for each in self._judged())
        repeated = {anchor for (_, anchor, _), times in asked.items() if times > 1}
        return [anchor.id for anchor in self.anchors.counted if anchor.id not in repeated]

    @property
    def is_complete(self) -> bool:
        return bool(self.anchors.counted) and not self.uncovered

    def on_own_anchors(self) -> "Sitting":
        """For runs whose anchors have since changed: every anchor that they name is taken to count."""
        names = dict.fromkeys(run.judgment.anchor for run in self.runs if not run.fault)
        anchors = [rows.Anchor.model_validate({"id": name, **_UNKNOWN_PAIR}) for name in names]
        return Sitting(AnchorSet(anchors), self.runs)

    def doubts(self) -> Iterator[tuple[Run, str]]:
        """The well-formed rows that do not count as written, and why."""
        known = self.anchors.ids | {anchor.id for anchor, _ in self.anchors.idle.values()}
        seen: set[object] = set()
        for run in (run for run in self.runs if not run.fault):
            if run.judgment.anchor not in known:
                yield run, "judges an anchor that anchors.jsonl does not have"
            elif _slot(run.judgment) in seen:
                yield run, "has the anchor, test, order and replica of an earlier row"
            elif contradicts_scores(run.judgment):
                yield run, "chooses `better` but scores `worse` higher"
            seen.add(_slot(run.judgment))

    @cached_property
    def _sound(self) -> dict[object, Judgment]:
        known, first = self.anchors.ids, dict[object, Judgment]()
        for run in self.runs:
            if not run.fault and run.judgment.anchor in known:
                first.setdefault(_slot(run.judgment), run.judgment)
        return first

    @cached_property
    def _times_asked(self) -> Counter[tuple[str, str]]:
        return Counter((each.anchor, each.order) for each in self._judged())

    def _judged(self) -> Iterator[Judgment]:
        return (each for each in self._sound.values() if each.test == rows.ANCHOR)
