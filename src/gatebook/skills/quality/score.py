"""The five criteria, their weighted mean and the label."""

from dataclasses import dataclass
from decimal import ROUND_DOWN, Decimal

from gatebook.model import Metric
from gatebook.skills.proof import Behaviour, Proof
from gatebook.skills.python.habits import Need
from gatebook.skills.python.layout import is_logic
from gatebook.skills.quality.analysis import Analysis
from gatebook.skills.settings import SkillsSettings

CRITERIA = ("contract", "coverage", "offline", "stdlib_only", "deterministic")
NO_METRICS: dict[str, Metric] = dict.fromkeys(("score", *CRITERIA, "behaviours", "tested", "coverage_basis"))


@dataclass(frozen=True)
class Score:
    value: Decimal
    criteria: dict[str, Decimal]
    tested: frozenset[Behaviour]
    label: str
    # What rules out `accept` whatever the value; empty if nothing does.
    bar: str


def score(analysis: Analysis, proof: Proof | None, settings: SkillsSettings) -> Score:
    tested, contract = analysis.coverage.tested, analysis.coverage.is_exercised
    if proof:
        tested &= proof.proven
        contract &= bool(tested) if analysis.behaviours else len(proof.broken) < len(analysis.tests)
    needs = {habit.need for habit in analysis.habits}
    is_opaque = any(h.need is Need.PACKAGE and not is_logic(h.path, analysis.folder) for h in analysis.habits)
    shares = {
        "contract": (contract, 1),
        "coverage": (len(tested), len(analysis.behaviours)) if analysis.behaviours else (contract, 1),
        "offline": (Need.NETWORK not in needs and not is_opaque, 1),
        "stdlib_only": (Need.PACKAGE not in needs, 1),
        "deterministic": (needs.isdisjoint({Need.CLOCK, Need.CHANCE}) and not is_opaque, 1),
    }
    # Dividing last keeps a third of 0.30 at exactly 0.10.
    weights: dict[str, Decimal] = vars(settings.weights)
    value = sum((weights[name] * part / whole for name, (part, whole) in shares.items()), Decimal(0))
    bar = _bar(analysis, proof, contract)
    label = "reject" if value < settings.rework else "rework" if bar or value < settings.accept else "accept"
    criteria = {name: Decimal(part) / whole for name, (part, whole) in shares.items()}
    return Score(value, criteria, tested, label, bar)


def metrics(analysis: Analysis, result: Score, is_proven: bool) -> dict[str, Metric]:
    return {
        "score": float(shown(result.value)),
        **{name: float(shown(value)) for name, value in result.criteria.items()},
        "behaviours": len(analysis.behaviours),
        "tested": len(result.tested),
        "coverage_basis": "proven" if is_proven else "static",
    }


def shown(value: Decimal) -> Decimal:
    """Rounded down, so that a score just under a bar never looks as if it met it."""
    return value.quantize(Decimal("0.0001"), ROUND_DOWN)


def _bar(analysis: Analysis, proof: Proof | None, contract: bool) -> str:
    if proof and proof.broken:
        return "a contract test does not pass"
    if analysis.unread:
        return "some of its Python could not be analysed"
    if not contract:
        return "no contract test exercises the logic" if analysis.tests else "it has no contract test"
    return ""
