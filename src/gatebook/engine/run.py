"""Running the gates on a change."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gatebook.engine import approval, baseline, cores, waivers
from gatebook.engine.policy import effective
from gatebook.engine.policy.effective import Policies
from gatebook.engine.registry import GATES
from gatebook.gates.base import Gate, Job, Progress, Settings, no_progress
from gatebook.git import paths
from gatebook.git.change import Change
from gatebook.git.tree import Kind, Tree
from gatebook.model import CannotCheck, Finding, Mode, Report, Result, Severity, State
from gatebook.readers.errors import MAX_LEDGER_BYTES, too_large

if TYPE_CHECKING:
    from gatebook.gates.skills.proof import Prover


def check(
    change: Change,
    only: Collection[str] = (),
    progress: Progress = no_progress,
    prover: "Prover | None" = None,
) -> Report:
    """Raises CannotCheck where no verdict is possible. No code of the change runs without a `prover`."""
    policies = effective.resolve(change)
    names: list[str] = []
    results: list[Result] = []
    for gate in GATES:
        is_chosen = not only or gate.name in only
        # Leaving the policy gate out must not spare a change the approval of its exceptions.
        if is_chosen or (gate.name == "policy" and not change.checks_everything):
            job, subjects = _job(gate, change, policies, progress)
            found = _run(gate, replace(job, prover=prover, spread=cores.spread), subjects)
            if is_chosen or any(finding.is_exception for result in found for finding in result.findings):
                names.append(gate.name)
                results += waivers.apply(found, policies.waived, change.head)
    if "ledger" not in names:
        _refuse_unread_ledgers(results, change.head)
    results = [replace(result, findings=_in_reading_order(result.findings)) for result in results]
    report = Report(
        change.mode, tuple(results), tuple(names), change.base_id, change.head_id, policies.applied.digest
    )
    report = replace(report, only=tuple(sorted(set(only))))
    return replace(report, approval=approval.needed(report, change, policies.applied))


def job_for(gate: Gate[Settings], change: Change, progress: Progress) -> tuple[Job[Settings], list[str]]:
    """A gate's job and subjects, for a command that does something else with them than check."""
    return _job(gate, change, effective.resolve(change), progress)


def _job(
    gate: Gate[Any], change: Change, policies: Policies, progress: Progress
) -> tuple[Job[Any], list[str]]:
    policy = policies.applied
    # Nothing hides the policy from its own gate, or a ledger from an audit that names it.
    named = change.named if change.mode is Mode.AUDIT else ()

    def is_excluded(path: str) -> bool:
        return gate.name != "policy" and path not in named and policy.excludes(path)

    job = Job(change, GATES[gate](policies), policy.levels, is_excluded, progress)
    candidates = {subject for subject in gate.subjects(job) if not job.is_excluded(subject)}
    return job, sorted(_among(change.named, candidates) if change.named else candidates)


def _run(gate: Gate[Any], job: Job[Any], subjects: Sequence[str]) -> list[Result]:
    if not subjects:
        return []
    results = [replace(result, findings=job.graded(result.findings)) for result in gate.check(job, subjects)]
    if not (gate.reads_history or job.change.checks_everything):
        return baseline.mark_existing(gate, job, results)
    return results


def _refuse_unread_ledgers(results: Iterable[Result], head: Tree) -> None:
    """The other gates take a ledger over the limit for empty, and leave it to the ledger gate to say so."""
    for path in waivers.FILE, *(path for result in results for path in (result.subject, *result.inputs)):
        if path.endswith(".jsonl") and head.kind(path) is Kind.FILE and head.size(path) > MAX_LEDGER_BYTES:
            cause = too_large(path, head.size(path), MAX_LEDGER_BYTES).message
            raise CannotCheck(cause, "`gatebook explain ledger/too-large` says what to do.")


def _among(named: Sequence[str], subjects: set[str]) -> set[str]:
    """The subjects under the named paths, and the nearest one that holds each."""
    wanted = set(named)
    chosen = {subject for subject in subjects if not wanted.isdisjoint((subject, *paths.ancestors(subject)))}
    for path in wanted - subjects:
        holders = [folder for folder in paths.ancestors(path) if folder in subjects]
        chosen.update(holders[:1])
    return chosen


def _in_reading_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """What blocks comes first; otherwise the gate's own order stands."""
    states, severities = list(State), list(Severity)
    return tuple(sorted(findings, key=lambda f: (states.index(f.state), severities.index(f.severity))))
