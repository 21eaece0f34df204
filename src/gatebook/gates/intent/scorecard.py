"""A spec's `gate-2a-eval-intent.yml`, as plain data."""

import hashlib
import json
from collections.abc import Sequence

from gatebook.gates.intent.reading.evals import Eval
from gatebook.gates.intent.reading.spec import Spec
from gatebook.gates.intent.scoring.analysis import Analysis
from gatebook.gates.intent.scoring.flags import Dimension
from gatebook.gates.intent.scoring.score import Score
from gatebook.gates.intent.settings import IntentSettings
from gatebook.git import paths
from gatebook.model import Finding, Severity

FILE_NAME = "gate-2a-eval-intent.yml"
_FLAG_KINDS = {"blocking": Severity.ERROR, "recommended": Severity.WARNING, "advisory": Severity.NOTE}
_UNITS = {
    Dimension.COVERAGE: "criteria",
    Dimension.ANTI_PATTERNS: "anti-patterns",
    Dimension.JOURNEYS: "journeys",
    Dimension.INDEPENDENCE: "criteria",
}


def label(findings: Sequence[Finding]) -> str:
    return "fail" if any(finding.severity is Severity.ERROR for finding in findings) else "pass"


def digest(spec: Spec, evals: Sequence[Eval]) -> str:
    """Of what was scored: a new status, a ticked box, rewrapping or a move leaves it the same."""
    scored = {
        "criteria": [(criterion.id, criterion.text) for criterion in spec.criteria],
        "anti_patterns": [entry.text for entry in spec.anti_patterns],
        "journeys": [entry.text for entry in spec.journeys],
        "amends": _plain(spec.header.get("amends") or []),
        "evals": sorted(
            (paths.name(each.path), each.title, [(p.part.value, p.text) for p in each.passages])
            for each in evals
        ),
    }
    return "sha256:" + hashlib.sha256(json.dumps(scored, sort_keys=True).encode()).hexdigest()


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, set):
        return sorted(map(str, value))
    return [_plain(each) for each in value] if isinstance(value, list) else str(value)


def build(
    spec: Spec,
    evals: Sequence[Eval],
    analysis: Analysis,
    score: Score,
    findings: Sequence[Finding],
    settings: IntentSettings,
    time: str | None,
) -> dict[str, object]:
    folder = paths.parent(spec.path)
    spec_id, minimum = spec.header.get("id"), settings.per_dimension_minimum
    return {
        "gate": "eval-intent",
        "spec_id": str(spec_id) if isinstance(spec_id, str | int) else paths.name(folder),
        "timestamp": time,
        "scorer": "gatebook-offline",
        "digest": digest(spec, evals),
        "eval_files_evaluated": [each.path for each in evals],
        "ac_count": len(spec.criteria),
        "dimensions": {dimension.value: score.dimensions.get(dimension) for dimension in Dimension},
        "weights": {name.value: round(float(weight), 6) for name, weight in score.applied_weights.items()},
        "overall": float(score.overall),
        "threshold": float(settings.threshold),
        "per_dimension_minimum": int(minimum) if minimum == int(minimum) else float(minimum),
        "result": label(findings),
        "system_spec_conflicts": [],
        "regression_signals": [],
        "flags": {
            kind: [_flag(finding, folder) for finding in findings if finding.severity is severity]
            for kind, severity in _FLAG_KINDS.items()
        },
        "reasoning": {dimension.value: _reason(dimension, analysis) for dimension in Dimension},
    }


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
