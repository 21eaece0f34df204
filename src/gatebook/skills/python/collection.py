"""The tests that unittest or pytest would find in a file, and what runs with each."""

# ruff: noqa: SIM905 - a list of words reads best as text

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from gatebook.git import paths
from gatebook.skills.python.assertions import Evaluator
from gatebook.skills.python.effects import Node
from gatebook.skills.python.program import Program
from gatebook.skills.python.scopes import Scope, Variable, last_name, statements, text_of

_SET_UPS = (
    "setUp setUpClass asyncSetUp setUpModule setup_method setup_class setup_function setup_module".split()
)
SKIPPED = "it is skipped or expected to fail"


@dataclass(frozen=True)
class Case:
    """One test, as a framework would run it."""

    test: Scope
    # Why it never runs; empty if it does.
    reason: str = ""
    # The fixtures that it asks for.
    fixtures: Sequence[Scope] = ()
    # Its classes and their set-up.
    set_up: Sequence[Node] = ()


class Collector:
    """The finder of one test file's cases."""

    def __init__(self, program: Program, module: Scope) -> None:
        self.program, self.module = program, module

    def cases(self) -> Iterator[Case]:
        yield from self._within(self.module, [self.module], "")

    def _within(self, owner: Scope, around: Sequence[Scope], reason: str) -> Iterator[Case]:
        holders = self.program.classes(owner) if owner.is_class else [owner]
        if any(self._is_marked(holder) for holder in holders):
            reason = reason or SKIPPED
        fixtures = self._fixtures(around)
        set_up = [*(s for s in around if s.is_class), *self._set_ups(around)]
        always = [name for name, fixture in fixtures.items() if _fixture_option(fixture, "autouse")]
        seen: set[str] = set()
        for child in (child for holder in holders for child in reversed(holder.names.children)):
            is_replaced = child.name in seen
            seen.add(child.name)
            if child.is_class and child not in around:
                inner = [*around, *reversed(self.program.classes(child))]
                yield from self._within(child, inner, reason or self._uncollected(child, is_replaced))
            elif child.name.startswith("test") and child.is_function and not _is_fixture(child):
                why = reason or self._never_runs(child, owner, is_replaced)
                used = [name for s in (*around, child) for name in _used_fixtures(s)]
                asked = _with_required_fixtures([*child.parameters, *used], fixtures)
                yield Case(child, why, asked, [*set_up, *_with_required_fixtures(always, fixtures)])

    def _uncollected(self, kind: Scope, is_replaced: bool) -> str:
        if is_replaced:
            return "a later class of the same name replaces its class"
        has_init = any("__init__" in base.names.bound for base in self.program.classes(kind))
        is_found = self._is_unittest(kind) or (kind.name.startswith("Test") and not has_init)
        return "" if is_found else "neither unittest nor pytest collects its class"

    def _never_runs(self, test: Scope, owner: Scope, is_replaced: bool) -> str:
        if is_replaced:
            return "a later test of the same name replaces it"
        if self._is_marked(test):
            return SKIPPED
        if any(
            isinstance(s, ast.Expr) and isinstance(s.value, ast.Yield) for s in statements(test.node.body)
        ):
            return "it is a generator, so its body never runs"
        is_plain = owner.is_class and self._is_unittest(owner) and not self._is_unittest(owner, "Async")
        if isinstance(test.node, ast.AsyncFunctionDef) and is_plain and not test.decorators:
            return "a plain `TestCase` never awaits it"
        return ""

    def _is_unittest(self, kind: Scope, word: str = "") -> bool:
        bases = [base for base in self.program.ancestry(kind) if isinstance(base, str)]
        return any(base.endswith("TestCase") and word in base for base in bases)

    def _is_marked(self, scope: Scope) -> bool:
        evaluator = Evaluator(self.program, scope.parent or scope)
        if any(evaluator.truth(value) is False for value in _assigned_values(scope, "__test__")):
            return True
        marks = [m for v in _assigned_values(scope, "pytestmark") for m in getattr(v, "elts", [v])]
        return any(_is_skip_mark(mark, evaluator) for mark in (*scope.decorators, *marks))

    def _set_ups(self, around: Sequence[Scope]) -> list[Scope]:
        bound = (b for scope in around for name in _SET_UPS for b in scope.names.bound.get(name, ()))
        return [binding for binding in bound if isinstance(binding, Scope)]

    def _fixtures(self, around: Sequence[Scope]) -> dict[str, Scope]:
        inner = (child for scope in around[1:] for child in scope.names.children)
        return self._shared_fixtures | {_fixture_name(f): f for f in inner if _is_fixture(f)}

    @cached_property
    def _shared_fixtures(self) -> dict[str, Scope]:
        folders = reversed(list(paths.ancestors(self.module.path)))
        conftests = (self.program.modules.get(paths.join(folder, "conftest.py")) for folder in folders)
        modules = (*filter(None, conftests), self.module)
        named = (m for one in modules for name in one.names.bound for m in self.program.lookup(name, one))
        return {_fixture_name(m): m for m in named if isinstance(m, Scope) and _is_fixture(m)}


def _is_skip_mark(mark: ast.expr, evaluator: Evaluator) -> bool:
    if isinstance(mark, ast.Name):
        aliases = [m for m in evaluator.program.lookup(mark.id, evaluator.scope) if isinstance(m, Variable)]
        mark = aliases[-1].value if aliases else mark
    given = (
        [*mark.args, *(w.value for w in mark.keywords if w.arg == "condition")]
        if isinstance(mark, ast.Call)
        else []
    )
    called = mark.func if isinstance(mark, ast.Call) else mark
    name = evaluator.program.external_name(called, evaluator.scope).rpartition(".")[2]
    if name == "parametrize":
        return len(given) > 1 and evaluator.truth(given[1]) is False
    if name in ("skipIf", "skipif", "skipUnless", "xfail") and given:
        return not text_of(given[0]) and evaluator.truth(given[0]) is (name != "skipUnless")
    return name in ("skip", "xfail", "expectedFailure")


def _assigned_values(scope: Scope, name: str) -> list[ast.expr]:
    return [binding.value for binding in scope.names.bound.get(name, ()) if isinstance(binding, Variable)]


def _is_fixture(scope: Scope) -> bool:
    return any(last_name(decorator) == "fixture" for decorator in scope.decorators)


def _fixture_option(fixture: Scope, name: str) -> object:
    words = (word for call in fixture.decorators if isinstance(call, ast.Call) for word in call.keywords)
    return next((w.value.value for w in words if w.arg == name and isinstance(w.value, ast.Constant)), None)


def _fixture_name(fixture: Scope) -> str:
    return str(_fixture_option(fixture, "name") or fixture.name)


def _used_fixtures(scope: Scope) -> list[str]:
    marks = (d for d in scope.decorators if isinstance(d, ast.Call) and last_name(d) == "usefixtures")
    return [name for mark in marks for name in map(text_of, mark.args) if name]


def _with_required_fixtures(names: Sequence[str], fixtures: dict[str, Scope]) -> list[Scope]:
    """Return the named fixtures, and all that they ask for in turn."""
    found: dict[str, Scope] = {}
    pending = list(names)
    while pending:
        if (name := pending.pop()) in fixtures and name not in found:
            found[name] = fixtures[name]
            pending += fixtures[name].parameters
    return list(found.values())
