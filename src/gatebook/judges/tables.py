"""What a reviewer sees of a judge."""

from collections.abc import Iterator

from gatebook.judges import figures
from gatebook.judges.assessment import Assessment
from gatebook.judges.figures import shown
from gatebook.model import Table


def of(assessment: Assessment) -> Iterator[Table]:
    stats, anchors = assessment.stats, assessment.evidence.anchors
    cells = {
        "Claimed": assessment.claimed or "nothing",
        "Computed": assessment.level,
        "Anchor agreement": figures.in_full(stats, "anchor_agreement"),
        "Swap symmetry": shown(stats.swap_symmetry),
        "Repeat variance": shown(stats.repeat_variance),
        "Anchors": f"{len(anchors.counted):,} ({anchors.independent:,} independent)",
    }
    yield Table("Judge trust", tuple(cells), (tuple(cells.values()),))
    if lacks := assessment.lacks_for(assessment.next_level):
        rows = tuple((lack.reason, lack.need) for lack in lacks)
        yield Table(f"What {assessment.next_level} trust needs", ("Now", "To do"), rows)
