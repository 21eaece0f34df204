"""The offline verdict on a spec's evals, before any committed scorecard is heard."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from gatebook import digests
from gatebook.engine.gate import Job
from gatebook.intent import material, rules
from gatebook.intent.folders import SpecFolder
from gatebook.intent.material import Material
from gatebook.intent.scoring import score
from gatebook.intent.scoring.analysis import Analysis, analyse
from gatebook.intent.scoring.score import Score
from gatebook.intent.settings import IntentSettings
from gatebook.intent.system.review import SystemReview, review
from gatebook.model import Finding


@dataclass(frozen=True)
class Offline:
    material: Material
    system: SystemReview
    analysis: Analysis
    score: Score
    # At the severities that the policy sets.
    findings: Sequence[Finding]


def judge(job: Job[IntentSettings], folder: SpecFolder) -> Offline:
    settings = job.settings
    read = material.read(job.change.head, folder)
    spec = read.spec
    analysis = analyse(spec, read.evals, read.unreadable)
    # A rule that is switched off costs no points: every point lost has a finding.
    flags = [flag for flag in analysis.flags if job.graded([flag.finding])]
    findings = [*material.header_faults(spec), *(flag.finding for flag in flags)]
    if read.spec_fault:
        findings = [read.spec_fault, *(f for f in findings if f.rule != rules.NO_CRITERIA.id)]
    if not spec.criteria:
        findings = [_tied_to(read, finding) for finding in findings]
    system = review(job.change.head, spec, read.evals, settings)
    total = score.tally(flags, analysis.units, settings.weights)
    shortfalls = score.shortfalls(total, settings, spec.path) if spec.criteria else ()
    graded = job.graded([*_in_order([*findings, *system.findings]), *shortfalls])
    return Offline(read, system, replace(analysis, flags=flags), total, graded)


def _tied_to(read: Material, finding: Finding) -> Finding:
    """Where nothing can be scored, that is old debt only for as long as the evals stay the same."""
    if finding.rule not in (rules.NO_CRITERIA.id, rules.UNREADABLE.id):
        return finding
    return replace(finding, key=digests.of(finding.key, read.digest))


def _in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (len(f.path), f.path, f.line or 0, f.rule, f.key))
