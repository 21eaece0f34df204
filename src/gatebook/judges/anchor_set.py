"""The anchors that count: each is a pair of two different outputs, and no copy of another."""

from dataclasses import dataclass, field

from gatebook.judges import rows
from gatebook.judges.rows import Anchor, BadLine


@dataclass
class AnchorSet:
    counted: list[Anchor] = field(default_factory=list)
    # By line, with the reason that it does not count.
    idle: dict[int, tuple[Anchor, str]] = field(default_factory=dict)
    bad: list[BadLine] = field(default_factory=list)

    @property
    def ids(self) -> set[str]:
        return {anchor.id for anchor in self.counted}

    @property
    def independent(self) -> int:
        return sum(anchor.source != rows.SELF_MADE for anchor in self.counted)


def read(data: bytes) -> AnchorSet:
    found = rows.anchors(data)
    anchors, originals = AnchorSet(bad=found.bad), dict[object, int]()
    for line, anchor in found.by_line.items():
        words = _plain(anchor.input), frozenset({_plain(anchor.better), _plain(anchor.worse)})
        if anchor.better.strip() == anchor.worse.strip():
            anchors.idle[line] = anchor, "has the same text as `better` and as `worse`"
        elif originals.setdefault(words, line) != line:
            anchors.idle[line] = anchor, f"repeats the pair on line {originals[words]}"
        else:
            anchors.counted.append(anchor)
    return anchors


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
