"""The proof that a skill's tests pass as it stands, and fail when a behaviour is gutted."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gatebook.git import paths
from gatebook.git.tree import Tree
from gatebook.model import CannotCheck, Progress, no_progress
from gatebook.skills.proof import Behaviour, BrokenTest, Mishap, Proof, Trial
from gatebook.skills.run_tests import crew, gutting
from gatebook.skills.run_tests.bench import Bench, Call
from gatebook.skills.run_tests.gutting import Gutting
from gatebook.skills.run_tests.outcome import Outcome

# Gutting often makes a loop endless, so a gutted run is given only so much longer than a sound one.
_PATIENCE, _LEAST_SECONDS = 10, 5.0


@dataclass(frozen=True)
class _Sound:
    """A test file that passes on the untouched skill."""

    call: Call
    took: float


@dataclass(frozen=True)
class Runner:
    """A `Prover`."""

    python: str
    seconds: float
    progress: Progress = no_progress

    def __call__(self, tree: Tree, trials: Sequence[Trial]) -> Mapping[str, Proof]:
        broken: dict[str, list[BrokenTest]] = defaultdict(list)
        proven: dict[str, set[Behaviour]] = defaultdict(set)
        if tested := [trial for trial in trials if trial.tests]:
            guttings = gutting.plan(tree, (behaviour for trial in tested for behaviour in trial.behaviours))
            with crew.hired(tree, self.python, self.progress) as workers:
                sound = self._sound_tests(workers, tested, broken)
                doubts = [(t.folder, b) for t in tested for b in t.behaviours if b in guttings]
                for skill, behaviour in _proven(workers, doubts, guttings, sound, broken):
                    proven[skill].add(behaviour)
        return {
            t.folder: Proof(
                tuple(sorted(broken[t.folder], key=lambda b: b.path)), frozenset(proven[t.folder])
            )
            for t in trials
        }

    def _sound_tests(
        self, workers: crew.Crew, trials: Sequence[Trial], broken: dict[str, list[BrokenTest]]
    ) -> dict[str, list[_Sound]]:
        calls = [Call(t.folder, test, t.folder, self.seconds) for t in trials for test in t.tests]
        sound: dict[str, list[_Sound]] = defaultdict(list)
        for call, found in zip(calls, workers.each("Running tests", self._untouched, calls), strict=True):
            if isinstance(found, _Sound):
                sound[call.skill].append(found)
            else:
                broken[call.skill].append(found)
        return sound

    def _untouched(self, bench: Bench, call: Call) -> _Sound | BrokenTest:
        first = found = bench.run(call)
        if first.needs_pytest:
            cure = "Install pytest there, or name a Python that has it: --test-python .venv/bin/python"
            raise CannotCheck(f"{call.test} needs pytest, which {self.python} does not have", cure)
        # Nothing says where a test expects to be started, so the other usual places get their turn.
        others = [f for f in dict.fromkeys([paths.ROOT, paths.parent(call.test)]) if f != call.skill]
        while found.mishap is Mishap.FAILED and others:
            call = replace(call, working_folder=others.pop(0))
            found = bench.run(call)
        if first.mishap and found.mishap:
            return BrokenTest(call.test, first.line, first.mishap, first.detail)
        again = bench.run(call)
        return _flaky(call, again) if again.mishap else _Sound(call, max(found.seconds, again.seconds))


def _proven(
    workers: crew.Crew,
    doubts: list[tuple[str, Behaviour]],
    guttings: Mapping[Behaviour, Gutting],
    sound: dict[str, list[_Sound]],
    broken: dict[str, list[BrokenTest]],
) -> list[tuple[str, Behaviour]]:
    """Each witness must pass once more afterwards. If it does not, the other tests are asked."""

    def find_witness(bench: Bench, doubt: tuple[str, Behaviour]) -> _Sound | None:
        skill, behaviour = doubt
        module = paths.name(behaviour.path).removesuffix(".py")
        likeliest_first = sorted(sound[skill], key=lambda test: module not in paths.name(test.call.test))
        return next((test for test in likeliest_first if _notices(bench, test, guttings[behaviour])), None)

    witnesses: dict[tuple[str, Behaviour], _Sound | None] = {}
    while doubts:
        witnesses.update(zip(doubts, workers.each("Gutting behaviours", find_witness, doubts), strict=True))
        called = list(dict.fromkeys(filter(None, (witnesses[doubt] for doubt in doubts))))
        controls = workers.each("Running tests again", lambda bench, test: bench.run(test.call), called)
        flaky = {test: found for test, found in zip(called, controls, strict=True) if found.mishap}
        for test, found in flaky.items():
            sound[test.call.skill].remove(test)
            broken[test.call.skill].append(_flaky(test.call, found))
        doubts = [doubt for doubt, witness in witnesses.items() if witness in flaky]
    return [doubt for doubt, witness in witnesses.items() if witness]


def _notices(bench: Bench, test: _Sound, gutted: Gutting) -> bool:
    """Whether the test calls the gutted behaviour and then fails, twice running."""
    call = replace(test.call, seconds=min(test.call.seconds, max(_LEAST_SECONDS, _PATIENCE * test.took)))
    # A test that was near the limit anyway may pass it by chance.
    excused = {None, Mishap.EMPTY, Mishap.HUNG if call.seconds < 2 * test.took else None}
    runs = (bench.run(call, gutted) for _ in range(2))
    return all(found.reached and found.mishap not in excused for found in runs)


def _flaky(call: Call, found: Outcome) -> BrokenTest:
    detail = f"the result varies: one run passed, but in another {found.detail}"
    return BrokenTest(call.test, found.line, found.mishap or Mishap.FAILED, detail)
