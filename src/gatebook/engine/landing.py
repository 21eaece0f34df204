"""What a branch would be once it is merged into the tip of its base."""

from collections.abc import Sequence
from dataclasses import replace

from gatebook.engine.gate import Policies
from gatebook.engine.policy_rules import WAIVER_ADDED
from gatebook.git import changes, merging
from gatebook.git.change import Change
from gatebook.model import CannotCheck, Finding, Result, State
from gatebook.rows.merge import LedgerResolver
from gatebook.rows.store import Ledgers
from gatebook.wording import first_few

_MAX_LISTED = 3
_NOT_JUDGED = "The merge into base was not judged"


def merged_change(change: Change, policies: Policies) -> Change | str:
    """Return the change that the merge would be, or else a sentence that says why there is none."""
    assert change.history
    assert change.base_id
    assert change.head_id
    repo = change.history.repo
    ledgers = Ledgers(policies.ledgers, policies.applied.excludes)
    # With both rows of a clash in the result, the gate says what is wrong with them.
    resolver = LedgerResolver(ledgers, change.trusted, keeps_clashes=True)
    try:
        merge = merging.merge(repo, change.base_id, change.head_id, resolver)
    except CannotCheck as error:
        return f"{_NOT_JUDGED}: {error.cause}."
    if merge.tree is None:
        files = first_few([f"`{path}`" for path in sorted(merge.conflicts)], _MAX_LISTED)
        return f"{_NOT_JUDGED}: it conflicts in {files}."
    commit = repo.scratch_commit(merge.tree, [change.base_id, change.head_id])
    return replace(changes.between(repo, change.base_id, commit), named=change.named, landed=change.landed)


def with_merged_findings(
    results: Sequence[Result], merged: Sequence[Result], commit: str | None
) -> list[Result]:
    """Add what blocks, or needs approval, only once the branch is merged. `commit` is that merge."""
    by_subject = {(result.gate, result.subject): result for result in results}
    known = {_identity(f) for result in results for f in result.findings if f.state is State.NEW}
    for result in merged:
        decisive = (
            f for f in result.findings if (f.blocks or f.needs_approval) and _identity(f) not in known
        )
        if findings := [_as_merged(finding, commit) for finding in decisive]:
            own = by_subject.get((result.gate, result.subject), Result(result.gate, result.subject))
            by_subject[result.gate, result.subject] = replace(own, findings=(*own.findings, *findings))
    return list(by_subject.values())


def without_landed_waivers(results: Sequence[Result], merged: Sequence[Result]) -> list[Result]:
    """Ask no approval for a stacked branch's waivers if base has them all. Its merge was judged without."""
    if any(finding.rule == WAIVER_ADDED.id for result in merged for finding in result.findings):
        return list(results)
    return [replace(r, findings=tuple(f for f in r.findings if f.rule != WAIVER_ADDED.id)) for r in results]


def _identity(finding: Finding) -> tuple[str, ...]:
    return finding.rule, finding.path, finding.key


def _as_merged(finding: Finding, merge: str | None) -> Finding:
    # Its line is one of the merged file, which the user does not have yet.
    return replace(
        finding,
        line=None,
        commit=None if finding.commit == merge else finding.commit,
        message=f"once merged into base, {finding.message}",
        hint=f"Merge base into this branch to see it. {finding.hint}",
    )
