"""What a model made of a set of evals. gatebook does the arithmetic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gatebook.intent.scoring.flags import Dimension
from gatebook.model import Severity


@dataclass(frozen=True)
class Remark:
    """A blocking, recommended or advisory flag."""

    severity: Severity
    # The eval that it is about, or else the spec, from the root.
    path: str
    message: str


@dataclass(frozen=True)
class Contradiction:
    """Between an eval and a behaviour of the system spec."""

    # The eval, from the root.
    path: str
    section: str
    behaviour: str
    explanation: str


@dataclass(frozen=True)
class Assessment:
    model: str
    # From 1 to 10. A dimension whose section the spec lacks is ignored.
    dimensions: Mapping[Dimension, int]
    reasoning: Mapping[Dimension, str]
    remarks: Sequence[Remark] = ()
    contradictions: Sequence[Contradiction] = ()
