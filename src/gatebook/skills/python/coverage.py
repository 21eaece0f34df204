"""The behaviours of the logic, and which of them an asserting test reaches."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gatebook.skills.proof import Behaviour
from gatebook.skills.python.collection import Case, Collector
from gatebook.skills.python.effects import Node
from gatebook.skills.python.mocks import Mock
from gatebook.skills.python.program import Program
from gatebook.skills.python.reach import Graph, Walk
from gatebook.skills.python.scopes import Scope, last_name


@dataclass(frozen=True, order=True)
class HollowTest:
    path: str
    line: int
    name: str
    excuse: str


@dataclass(frozen=True)
class Coverage:
    tested: frozenset[Behaviour] = frozenset()
    # Whether an asserting test runs any of the logic, be it only `main`.
    is_exercised: bool = False
    hollow: Sequence[HollowTest] = field(default_factory=tuple)


def behaviours(program: Program) -> tuple[Behaviour, ...]:
    found = (scope for path in program.logic for scope in _public(program.modules[path]))
    return tuple(sorted(map(_behaviour, found)))


def measure(program: Program, tests: Sequence[str]) -> Coverage:
    """Raises TooIntricate."""
    graph = Graph(program)
    walks: dict[frozenset[Mock], Walk] = {}
    excuses: dict[Scope, str] = {}
    for module in (program.modules[path] for path in tests if path in program.modules):
        # A file may also do its checks as it runs, with no framework.
        for case in (Case(module), *Collector(program, module).cases()):
            excuse = case.excuse or _excuse(graph, case, module)
            # A mixin's test counts if any class runs it.
            excuses[case.test] = excuse and excuses.get(case.test, excuse)
            if not excuse:
                roots: list[Node] = [case.test, *case.fixtures, *case.setting]
                code = graph.test_code(roots)
                mocked = frozenset(mock for node in (*code, module) for mock in graph.effects(node).mocks)
                walks.setdefault(mocked, Walk(graph, mocked)).add(roots, code)
    reached = {n for w in walks.values() for n in w.reached if isinstance(n, Scope) and graph.is_logic(n)}
    hollow = [HollowTest(t.path, t.line, t.qualified, why) for t, why in excuses.items() if why and t.parent]
    tested = frozenset(map(_behaviour, reached)).intersection(behaviours(program))
    return Coverage(tested, any(not scope.is_class for scope in reached), sorted(hollow))


def _excuse(graph: Graph, case: Case, module: Scope) -> str:
    if any(graph.effects(node).skips for node in (module, case.test, *case.fixtures, *case.setting)):
        return "it is skipped or expected to fail"
    # What a fixture asserts is about the set-up, unless it hands the test a function that checks.
    checkers = [inner for fixture in case.fixtures for inner in fixture.names.children]
    code = [graph.effects(node) for node in graph.test_code([case.test, *checkers], seen_failing=True)]
    if any(effects.asserts for effects in code):
        return ""
    return max(effects.excuse for effects in code) or "it makes no assertion that can fail it"


def _behaviour(scope: Scope) -> Behaviour:
    return Behaviour(scope.path, scope.line, scope.qualified)


def _public(owner: Scope) -> Iterator[Scope]:
    latest = {child.name: child for child in owner.names.children if not _is_declaration(child)}
    for name, child in latest.items():
        if name.startswith("_") or (name == "main" and not owner.is_class):
            continue
        yield from _public(child) if child.is_class else (child,)


def _is_declaration(scope: Scope) -> bool:
    """An overload, the other half of a property, or a method that is left to subclasses."""
    if any(last_name(decorator) in ("overload", "setter", "deleter") for decorator in scope.decorators):
        return True
    is_method = scope.is_function and scope.parent is not None and scope.parent.is_class
    return is_method and all(map(is_filler, scope.node.body))


def is_filler(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(ast.expr() as error):
            return last_name(error) == "NotImplementedError"
    return False
