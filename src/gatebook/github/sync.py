"""The Action's `sync` mode: merging the default branch into the pull requests that conflict in ledgers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gatebook.gates import GATES
from gatebook.git import origin
from gatebook.git.local_branches import Branch
from gatebook.git.repository import Repository
from gatebook.github import event
from gatebook.github.api import ApiError, dig, retrying
from gatebook.github.runner import Runner
from gatebook.ledger.sync import BranchResult, Status, Sync, SyncResult
from gatebook.model import CannotCheck
from gatebook.render import annotations
from gatebook.render.markdown_text import code, prose, row

# action.yml sets it to the `token` input, unless that is the job's own token.
_TOKEN = "GATEBOOK_SYNC_TOKEN"
_NO_TOKEN = (
    "syncing needs a GitHub App's token or a personal one: a push made with GITHUB_TOKEN starts no workflow, "
    "so the pull request's required checks would wait for ever"
)
_GIVE_TOKEN = (
    f"Give one as this step's `token`, or as {_TOKEN} outside the Action, and check that its secret is set. "
    "See docs/github.md#syncing-pull-requests."
)
_PERMISSIONS = "The token has to read pull requests, and to write contents and workflows."
_ATTEMPTS = 3
_LEVELS = {Status.CONFLICT: "warning", Status.BUSY: "warning", Status.ERROR: "error"}
_MAX_SUMMARY_ROWS = 100


@dataclass(frozen=True)
class SyncedPulls:
    result: SyncResult
    # Each pull request's number, by its branch.
    numbers: dict[str, str]

    def lines(self) -> Iterator[str]:
        yield from (self._line(branch) for branch in self.result.branches)
        if not self.result.branches:
            yield "No pull request of this repository into its default branch is open."

    def annotations(self) -> Iterator[str]:
        for branch in self.result.branches:
            if level := _LEVELS.get(branch.status):
                yield annotations.command(level, self._line(branch), branch.hint or "", title="gatebook sync")

    def summary(self) -> str:
        notable = [branch for branch in self.result.branches if branch.status is not Status.CLEAN]
        notable.sort(key=lambda branch: branch.status is Status.SYNCED)
        rows = [
            row(f"#{self.numbers[b.branch]}", code(b.branch), f"{prose(b.sentence)}. {prose(b.hint or '')}")
            for b in notable[:_MAX_SUMMARY_ROWS]
        ]
        table = [row("Pull request", "Branch", "Result"), row(*["---"] * 3), *rows, ""] if rows else []
        more = ["The log lists the rest.", ""] if len(notable) > len(rows) else []
        synced = sum(branch.status is Status.SYNCED for branch in notable)
        heading = f"## gatebook: synced {synced} of {len(self.result.branches)} open pull requests"
        return "\n".join([heading, "", *table, *more])

    def _line(self, branch: BranchResult) -> str:
        return f"#{self.numbers[branch.branch]} {branch.branch}: {branch.sentence}"


def sync(runner: Runner) -> SyncedPulls:
    base_branch = _default_branch(runner)
    if not (token := runner.variable(_TOKEN)):
        raise CannotCheck(_NO_TOKEN, _GIVE_TOKEN)
    runner = Runner({**runner.environ, "GITHUB_TOKEN": token})
    numbers = _open_pulls(runner, base_branch)
    server = runner.variable("GITHUB_SERVER_URL")
    # actions/checkout may have left the job's own token behind.
    with runner.checkout() as unsigned, origin.signed_in(unsigned, server, token, replace=True):
        waiting = list(numbers)
        done: dict[str, BranchResult] = {}
        for _ in range(_ATTEMPTS):
            base, results = _sync_branches(runner, base_branch, waiting)
            done |= {result.branch: result for result in results}
            # No other event would bring a sync for a branch that moved meanwhile.
            if not (waiting := [result.branch for result in results if result.status is Status.BUSY]):
                break
    return SyncedPulls(SyncResult(base, tuple(done.values())), numbers)


def _default_branch(runner: Runner) -> str:
    match event.read(runner):
        case event.Push() as push if push.lands:
            return push.default_branch
        case event.Audit(default_branch=branch) if branch:
            return branch
        case event.Audit() if runner.variable("GITHUB_EVENT_NAME") == "schedule":
            return runner.variable("GITHUB_REF").removeprefix("refs/heads/")
    cause = "`mode: sync` runs only on a push to the default branch, on a schedule or by hand"
    raise CannotCheck(cause, "Give it a workflow of its own, with `on: {push: {branches: [main]}}`.")


def _open_pulls(runner: Runner, base_branch: str) -> dict[str, str]:
    """Return the number of each open pull request from this repository into the branch, by its own branch."""
    try:
        listed = retrying(lambda: list(runner.api().pages(f"/repos/{runner.repository}/pulls")))
    except ApiError as error:
        raise CannotCheck(f"the open pull requests cannot be listed: {error}", _PERMISSIONS) from None
    return {
        dig(pull, "head.ref"): dig(pull, "number")
        for pull in listed
        # A fork's branch may have the name of one of ours.
        if dig(pull, "head.repo.full_name").lower() == runner.repository.lower()
        and (dig(pull, "state"), dig(pull, "base.ref")) == ("open", base_branch)
        and dig(pull, "number").isdecimal()
    }


def _sync_branches(runner: Runner, base_branch: str, names: Sequence[str]) -> tuple[str, list[BranchResult]]:
    """Sync the branches as the server has them now, which neither the event nor the API need show."""
    with runner.checkout() as incomplete:
        tips = origin.remote_tips(incomplete)
        if not (base := tips.get(base_branch)):
            raise CannotCheck(f"`origin` has no branch `{base_branch}`", "Check out this job's repository.")
        branches = [Branch(name, tips[name]) for name in names if name in tips]
        if not branches:
            return base, []
        failure = origin.complete(incomplete, [base, *(branch.tip for branch in branches)], {})
    with runner.checkout() as repo:
        if not repo.find_commit(base):
            raise CannotCheck(f"`{base_branch}` cannot be fetched: {failure}", _PERMISSIONS)
        syncing = Sync(GATES, repo, base, base_branch)
        return base, [_sync_branch(repo, syncing, branch, failure) for branch in branches]


def _sync_branch(repo: Repository, syncing: Sync, branch: Branch, fetch_failure: str | None) -> BranchResult:
    reason, hint = f"it cannot be fetched: {fetch_failure}", "Run the job again."
    try:
        if repo.find_commit(branch.tip):
            return syncing.run(branch, origin.push)
    except Exception as error:  # whatever one branch holds, the others get their turn
        reason = f"gatebook stopped on a fault of its own (`{type(error).__name__}`)"
        hint = "Report it, with what `gatebook sync --debug` prints for this branch."
    return BranchResult(branch.name, Status.ERROR, branch.tip, reason=reason, hint=hint)
