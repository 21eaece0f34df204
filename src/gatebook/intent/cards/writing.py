"""A spec's `gate-2a-eval-intent.yml`, as plain data."""

from collections.abc import Iterable, Mapping, Sequence

from gatebook.git import paths
from gatebook.intent.cards.reading import FAIL, OFFLINE_SCORER, OVERRIDE_PASS, PASS
from gatebook.intent.offline import Offline
from gatebook.intent.scoring.analysis import Analysis
from gatebook.intent.scoring.flags import Dimension
from gatebook.intent.scoring.score import Score
from gatebook.intent.settings import IntentSettings
from gatebook.model import Finding, Metric, Severity, State

SCHEMA = 1
FLAG_KINDS = {"blocking": Severity.ERROR, "recommended": Severity.WARNING, "advisory": Severity.NOTE}
_UNITS = {
    Dimension.COVERAGE: "criteria",
    Dimension.ANTI_PATTERNS: "anti-patterns",
    Dimension.JOURNEYS: "journeys",
    Dimension.INDEPENDENCE: "criteria",
}


def label(findings: Iterable[Finding]) -> str:
    states = {finding.state for finding in findings if finding.severity is Severity.ERROR}
    return PASS if not states else OVERRIDE_PASS if states == {State.WAIVED} else FAIL


def metrics(score: Score) -> dict[str, Metric]:
    return {"overall": float(score.overall), **_dimensions(score)}


def build(
    offline: Offline, score: Score, findings: Sequence[Finding], settings: IntentSettings, time: str | None
) -> dict[str, object]:
    spec, folder = offline.material.spec, offline.material.folder.path
    spec_id, minimum = spec.header.get("id"), settings.per_dimension_minimum
    return {
        "gate": "eval-intent",
        "schema": SCHEMA,
        "spec_id": str(spec_id) if isinstance(spec_id, str | int) else paths.name(folder),
        "timestamp": time,
        "scorer": OFFLINE_SCORER,
        "model": None,
        "digest": offline.material.digest,
        "eval_files_evaluated": [each.path for each in offline.material.evals],
        "ac_count": len(spec.criteria),
        "dimensions": _dimensions(score),
        "weights": {name.value: round(float(weight), 6) for name, weight in score.applied_weights.items()},
        "overall": float(score.overall),
        "threshold": float(settings.threshold),
        "per_dimension_minimum": int(minimum) if minimum == int(minimum) else float(minimum),
        "result": label(findings),
        "system_spec_conflicts": list(map(dict, offline.system.conflicts)),
        "regression_signals": list(map(dict, offline.system.regression_signals)),
        "flags": {
            kind: [_flag(finding, folder) for finding in findings if finding.severity.reported is severity]
            for kind, severity in FLAG_KINDS.items()
        },
        "reasoning": {dimension.value: _reason(dimension, offline.analysis) for dimension in Dimension},
    }


def _dimensions(score: Score) -> Mapping[str, Metric]:
    return {dimension.value: score.dimensions.get(dimension) for dimension in Dimension}


def _flag(finding: Finding, folder: str) -> str:
    path = paths.relative(finding.path, folder) if paths.is_within(finding.path, folder) else finding.path
    return f"{path}:{finding.line or 1}: {finding.message} ({finding.rule})"


def _reason(dimension: Dimension, analysis: Analysis) -> str:
    if dimension not in analysis.units:
        return f"Not scored: the spec has no {_UNITS[dimension]} that can be compared with its evals."
    costly = [flag for flag in analysis.flags if flag.dimension is dimension and flag.cost]
    broken = ", ".join(sorted({flag.finding.rule for flag in costly}))
    counted = f"{len({flag.unit for flag in costly})} of {analysis.units[dimension]} {_UNITS[dimension]}"
    return f"Findings on {counted}" + (f": {broken}." if broken else ".")
