"""All that the score needs to know of one skill's code. It keeps no syntax tree alive."""

# ruff: noqa: SIM905 - a list of words reads best as text

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gatebook.git import paths
from gatebook.skills.proof import Behaviour, Trial
from gatebook.skills.python import coverage
from gatebook.skills.python.coverage import Coverage
from gatebook.skills.python.habits import Habit, habits
from gatebook.skills.python.layout import Layout, is_contract_test, is_logic
from gatebook.skills.python.program import Program
from gatebook.skills.python.reach import TooIntricate
from gatebook.skills.skill import Skill

_SCRIPT_SUFFIXES = tuple(
    f".{suffix}" for suffix in "sh bash zsh ps1 bat cmd js cjs mjs ts mts rb pl php lua r go py".split()
)


@dataclass(frozen=True)
class Analysis:
    folder: str
    # Its SKILL.md.
    path: str
    has_logic: bool
    tests: tuple[str, ...]
    # Scripts in other languages, and Python among templates or test data.
    passed_over: Sequence[str]
    behaviours: tuple[Behaviour, ...] = ()
    coverage: Coverage = field(default_factory=Coverage)
    habits: Sequence[Habit] = ()
    # Why a file that counts could not be analysed, by its path.
    unread: Mapping[str, str] = field(default_factory=dict)

    @property
    def trial(self) -> Trial:
        """A crash alone can fail a test that asserts nothing, so only what is reached is worth gutting."""
        return Trial(self.folder, self.tests, tuple(sorted(self.coverage.tested)))


def analyse(skill: Skill) -> Analysis:
    tests = tuple(filter(is_contract_test, skill.scripts))
    basics = skill.folder, skill.path
    syntax = {script.path: script.syntax for script in skill.python if script.syntax}
    unread = {script.path: "it does not compile" for script in skill.python if script.fault}
    logic = [path for path in skill.scripts if is_logic(path, skill.folder)]
    if not any(path in unread or not all(map(coverage.is_filler, syntax[path].body)) for path in logic):
        return Analysis(*basics, False, tests, _passed_over(skill))
    program = Program(skill.folder, syntax, Layout(path for path in skill.files if path.endswith(".py")))
    found: list[Habit] = []
    for path, module in program.modules.items():
        try:
            found += habits(program, module)
        except RecursionError:
            unread[path] = "it is nested too deeply"
    try:
        reached = coverage.measure(program, tests) if tests else Coverage()
    except (RecursionError, TooIntricate):
        reached = Coverage()
        unread[tests[0]] = "the calls that the tests make are too deep or too many to follow"
    behaviours = coverage.behaviours(program)
    for module in program.modules.values():
        module.release()
    return Analysis(*basics, True, tests, _passed_over(skill), behaviours, reached, found, unread)


def _passed_over(skill: Skill) -> list[str]:
    def is_script(path: str) -> bool:
        is_bare = "." not in paths.name(path) and paths.name(paths.parent(path)) in ("scripts", "bin")
        return is_bare or path.lower().endswith(_SCRIPT_SUFFIXES)

    analysed = set(skill.scripts)
    return [p for p in skill.files if is_script(p) and p not in analysed and not skill.catalog.is_excluded(p)]
