"""Running the gates on a change."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from gatebook.engine import baseline
from gatebook.engine.policy import effective
from gatebook.engine.registry import GATES
from gatebook.gates.base import Gate, Job, Progress, no_progress
from gatebook.git import paths
from gatebook.git.change import Change
from gatebook.model import Finding, Report, Result, Severity, State

_UNEXCLUDABLE = "policy"


def check(change: Change, only: Collection[str] = (), progress: Progress = no_progress) -> Report:
    """Raises CannotCheck where no verdict is possible."""
    policies = effective.resolve(change)
    policy = policies.applied
    gates = [(gate, settings) for gate, settings in GATES if not only or gate.name in only]
    results: list[Result] = []
    for gate, settings in gates:
        job = Job(change, settings(policies), policy.levels, progress=progress)
        results += _run(
            gate, job if gate.name == _UNEXCLUDABLE else replace(job, is_excluded=policy.excludes)
        )
    names = tuple(gate.name for gate, _ in gates)
    return Report(change.mode, tuple(results), names, change.base_id, change.head_id, policy.digest)


def _run(gate: Gate[Any], job: Job[Any]) -> list[Result]:
    candidates = {subject for subject in gate.subjects(job) if not job.is_excluded(subject)}
    subjects = sorted(_among(job.change.named, candidates) if job.change.named else candidates)
    if not subjects:
        return []
    results = [replace(result, findings=job.graded(result.findings)) for result in gate.check(job, subjects)]
    if not (gate.reads_history or job.change.checks_everything):
        results = baseline.mark_existing(gate, job, results)
    return [replace(result, findings=_in_reading_order(result.findings)) for result in results]


def _among(named: Sequence[str], subjects: set[str]) -> set[str]:
    """The subjects under the named paths, and the nearest one that holds each."""
    chosen = {subject for subject in subjects if any(paths.is_within(subject, path) for path in named)}
    for path in set(named) - subjects:
        holders = [folder for folder in paths.ancestors(path) if folder in subjects]
        chosen.update(holders[:1])
    return chosen


def _in_reading_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """What blocks comes first; otherwise the gate's own order stands."""
    states, severities = list(State), list(Severity)
    return tuple(sorted(findings, key=lambda f: (states.index(f.state), severities.index(f.severity))))
