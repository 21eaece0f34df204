"""Proving that a skill's tests pass as it stands, and fail when a behaviour is mutated."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gatebook.git import paths
from gatebook.git.tree import Tree
from gatebook.model import CannotCheck, Progress, no_progress
from gatebook.skills.proof import Behaviour, BrokenTest, Failure, Proof, ProofRequest
from gatebook.skills.run_tests.mutants import Mutant, plan_mutants
from gatebook.skills.run_tests.workspaces import (
    Invocation,
    Outcome,
    Workspace,
    Workspaces,
    temporary_workspaces,
)

# A mutant often makes a loop endless, so its run may take only so much longer than the unmutated one.
_SLOWDOWN_ALLOWED, _LEAST_SECONDS = 10, 5.0


@dataclass(frozen=True)
class _PassingTest:
    """A test file that passes on the untouched skill."""

    invocation: Invocation
    seconds: float


@dataclass(frozen=True)
class Runner:
    """The `Prover` that runs the tests in temporary copies of the tree."""

    python: str
    seconds: float
    progress: Progress = no_progress

    def __call__(self, tree: Tree, requests: Sequence[ProofRequest]) -> Mapping[str, Proof]:
        broken: dict[str, list[BrokenTest]] = defaultdict(list)
        proven: dict[str, set[Behaviour]] = defaultdict(set)
        if tested := [request for request in requests if request.tests]:
            mutants = plan_mutants(tree, (b for request in tested for b in request.behaviours))
            with temporary_workspaces(tree, self.python, self.progress) as workspaces:
                passing = self._passing_tests(workspaces, tested, broken)
                unproven = [(r.folder, b) for r in tested for b in r.behaviours if b in mutants]
                for skill, behaviour in _proven_behaviours(workspaces, unproven, mutants, passing, broken):
                    proven[skill].add(behaviour)
        return {
            r.folder: Proof(
                tuple(sorted(broken[r.folder], key=lambda b: b.path)), frozenset(proven[r.folder])
            )
            for r in requests
        }

    def _passing_tests(
        self,
        workspaces: Workspaces,
        requests: Sequence[ProofRequest],
        broken: dict[str, list[BrokenTest]],
    ) -> dict[str, list[_PassingTest]]:
        """Return each skill's test files that pass twice, and add the others to `broken`."""
        invocations = [
            Invocation(r.folder, test, r.folder, self.seconds) for r in requests for test in r.tests
        ]
        passing: dict[str, list[_PassingTest]] = defaultdict(list)
        results = workspaces.map("Running tests", self._run_unmutated, invocations)
        for invocation, found in zip(invocations, results, strict=True):
            if isinstance(found, _PassingTest):
                passing[invocation.skill].append(found)
            else:
                broken[invocation.skill].append(found)
        return passing

    def _run_unmutated(self, workspace: Workspace, invocation: Invocation) -> _PassingTest | BrokenTest:
        first = found = workspace.run(invocation)
        if first.needs_pytest:
            cure = "Install pytest there, or name a Python that has it: --test-python .venv/bin/python"
            raise CannotCheck(f"{invocation.test} needs pytest, which {self.python} does not have", cure)
        # Nothing says where a test expects to be started, so the other usual folders are tried.
        folders = dict.fromkeys([paths.ROOT, paths.parent(invocation.test)])
        others = [folder for folder in folders if folder != invocation.skill]
        while found.failure is Failure.FAILED and others:
            invocation = replace(invocation, working_folder=others.pop(0))
            found = workspace.run(invocation)
        if first.failure and found.failure:
            return BrokenTest(invocation.test, first.line, first.failure, first.detail)
        again = workspace.run(invocation)
        if again.failure:
            return _flaky(invocation, again)
        return _PassingTest(invocation, max(found.seconds, again.seconds))


def _proven_behaviours(
    workspaces: Workspaces,
    unproven: list[tuple[str, Behaviour]],
    mutants: Mapping[Behaviour, Mutant],
    passing: dict[str, list[_PassingTest]],
    broken: dict[str, list[BrokenTest]],
) -> list[tuple[str, Behaviour]]:
    """Return the behaviours whose mutant some test detects, each with its skill.

    That test must pass once more afterwards. If it does not, it is broken and the other tests are tried.
    """

    def find_detector(workspace: Workspace, target: tuple[str, Behaviour]) -> _PassingTest | None:
        skill, behaviour = target
        module = paths.name(behaviour.path).removesuffix(".py")
        likeliest_first = sorted(
            passing[skill], key=lambda test: module not in paths.name(test.invocation.test)
        )
        return next((test for test in likeliest_first if _detects(workspace, test, mutants[behaviour])), None)

    detectors: dict[tuple[str, Behaviour], _PassingTest | None] = {}
    while unproven:
        results = workspaces.map("Gutting behaviours", find_detector, unproven)
        detectors.update(zip(unproven, results, strict=True))
        used = list(dict.fromkeys(filter(None, (detectors[target] for target in unproven))))
        controls = workspaces.map(
            "Running tests again", lambda workspace, test: workspace.run(test.invocation), used
        )
        flaky = {test: found for test, found in zip(used, controls, strict=True) if found.failure}
        for test, found in flaky.items():
            passing[test.invocation.skill].remove(test)
            broken[test.invocation.skill].append(_flaky(test.invocation, found))
        unproven = [target for target, detector in detectors.items() if detector in flaky]
    return [target for target, detector in detectors.items() if detector]


def _detects(workspace: Workspace, test: _PassingTest, mutant: Mutant) -> bool:
    """Return whether the test calls the mutated behaviour and then fails, twice running."""
    limit = min(test.invocation.seconds, max(_LEAST_SECONDS, _SLOWDOWN_ALLOWED * test.seconds))
    # A test that was near the limit anyway may pass it by chance.
    inconclusive = {None, Failure.EMPTY, Failure.HUNG if limit < 2 * test.seconds else None}
    runs = (workspace.run(replace(test.invocation, seconds=limit), mutant) for _ in range(2))
    return all(found.reached and found.failure not in inconclusive for found in runs)


def _flaky(invocation: Invocation, found: Outcome) -> BrokenTest:
    detail = f"the result varies: one run passed, but in another {found.detail}"
    return BrokenTest(invocation.test, found.line, found.failure or Failure.FAILED, detail)
