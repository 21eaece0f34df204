"""Everything that running some tests may run.

A call on an object whose class cannot be told counts for the methods of that name, but only in the
classes and modules that the same tests bring into play.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from gatebook.git import paths
from gatebook.skills.python import mocks
from gatebook.skills.python.effects import Effects, Node, effects_of
from gatebook.skills.python.program import Program
from gatebook.skills.python.scopes import Scope, Variable, last_name

MAX_STEPS = 2_000_000
# Methods that the standard library calls on a subclass of its own.
_CALLBACK = re.compile(r"(visit|handle|do)_\w+|generic_visit|run|default|emit|format|filter|handle")
_PLAIN_BASES = ("object", "abc.", "typing.", "enum.", "Exception", "dict", "list", "str")
_WORD = re.compile(r"[\w./\\-]+")


class TooIntricate(Exception):
    """Following the tests would take longer than a gate may."""


class Graph:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.module_names = frozenset(map(paths.name, program.layout.files))
        self._effects: dict[Node, Effects] = {}
        self._steps = 0

    def effects(self, node: Node) -> Effects:
        if node not in self._effects:
            self._effects[node] = effects_of(node, self.program)
        found = self._effects[node]
        self.spend(1 + len(found.targets) + len(found.loose))
        return found

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooIntricate

    def is_logic(self, node: Node) -> bool:
        return (node.scope if isinstance(node, Variable) else node).path in self.program.logic

    def test_code(self, roots: Iterable[Node], *, seen_failing: bool = False) -> set[Node]:
        """The roots with the test code that they use, or only that whose failure would be seen."""
        found, pending = set(), list(roots)
        while pending:
            if (node := pending.pop()) not in found and not self.is_logic(node):
                found.add(node)
                effects = self.effects(node)
                pending += effects.helpers if seen_failing else effects.targets
                # Given only constants, a helper tests something only if it goes to the logic itself.
                pending += [idle for idle in effects.idle if self._does_more_than_compare(idle)]
        return found

    def _does_more_than_compare(self, helper: Node) -> bool:
        effects = self.effects(helper)
        named = (t for t in effects.targets if isinstance(t, Scope) or t.scope is not helper)
        return effects.runs or any(named) or any(not name.startswith("assert") for name in effects.loose)

    @cached_property
    def registered(self) -> dict[Node, list[Scope]]:
        """Functions by the object or table that a decorator puts them in, as with `@cli.command()`."""
        found = defaultdict(list)
        for path in self.program.logic:
            module = self.program.modules[path]
            for function in module.names.children:
                for decorator in function.decorators:
                    for holder in self._holders(decorator, module):
                        found[holder].append(function)
        return found

    def _holders(self, decorator: ast.expr, module: Scope) -> list[Node]:
        named = decorator.func if isinstance(decorator, ast.Call) else decorator
        if isinstance(named, ast.Attribute):
            return [m for m in self.program.meanings(named.value, module) if isinstance(m, Scope | Variable)]
        ours = [m for m in self.program.meanings(named, module) if isinstance(m, Scope)]
        used = [t for m in ours for inner in m.descendants() for t in self.effects(inner).targets]
        tables = [t for t in used if isinstance(t, Variable) and t.scope.parent is None]
        return [table for table in tables if isinstance(table.value, ast.Dict | ast.List)]


class Walk:
    """One walk of the graph, for tests that mock the same things."""

    def __init__(self, graph: Graph, mocked: frozenset[mocks.Mock]) -> None:
        self.graph, self.mocked = graph, mocked
        self.reached: set[Node] = set()
        self._pending: list[Node] = []
        self._open: set[Scope] = set()
        self._names: set[str] = set()
        self._prefixes: set[str] = set()
        self._waiting: dict[str, list[Node]] = defaultdict(list)

    def add(self, roots: Iterable[Node], code: Iterable[Node]) -> None:
        """Follow one test. `code` is all its test code, whose strings may name scripts and functions."""
        self._pending += roots
        self._follow_strings([self.graph.effects(node) for node in code])
        while self._pending:
            node = self._pending.pop()
            if node not in self.reached and not self._is_mocked(node):
                self.reached.add(node)
                self._visit(node)

    def _is_mocked(self, node: Node) -> bool:
        is_definition = bool(self.mocked) and isinstance(node, Scope) and self.graph.is_logic(node)
        return (
            is_definition
            and isinstance(node, Scope)
            and mocks.hides(self.mocked, node, self.graph.module_names)
        )

    def _follow_strings(self, code: list[Effects]) -> None:
        runs, loads = any(e.runs for e in code), any(e.loads for e in code)
        if not (runs or loads or any(e.prefixes for e in code)):
            return
        program = self.graph.program
        words = {word for effects in code for text in effects.strings for word in _WORD.findall(text)}
        self.graph.spend(len(words))
        if loads or any("" in effects.prefixes for effects in code):
            self._ask_for(words)
        named = [word for word in words if loads or word.endswith(".py") or "-m" in words]
        mains = [f"{word}.__main__" for word in named if "-m" in words]
        for path in {
            path for word in named + mains for path in program.layout.named_by(word)
        } & program.logic:
            if loads:
                self._bring_in(program.modules[path])
            if runs:
                self._pending.append(program.modules[path])

    def _visit(self, node: Node) -> None:
        effects = self.graph.effects(node)
        self._pending += effects.targets
        self._pending += self.graph.registered.get(node, ())
        self._ask_for(effects.loose)
        for module in effects.escaped:
            self._bring_in(module)
        for prefix in effects.prefixes - self._prefixes - {""}:
            self._prefixes.add(prefix)
            self.graph.spend(len(self._waiting))
            self._ask_for([name for name in self._waiting if name.startswith(prefix)])
        if isinstance(node, Scope) and node.is_class:
            for base in self.graph.program.classes(node):
                self._bring_in(base, self._has_callbacks(node))

    def _has_callbacks(self, kind: Scope) -> bool:
        bases = self.graph.program.lineage(kind)
        return any(isinstance(base, str) and not base.startswith(_PLAIN_BASES) for base in bases)

    def _bring_in(self, holder: Scope, has_callbacks: bool = False) -> None:
        if holder in self._open:
            return
        self._open.add(holder)
        self.graph.spend(len(holder.names.bound))
        prefixes, is_logic = tuple(self._prefixes), self.graph.is_logic(holder)
        for name in holder.names.bound:
            members = [m for m in self.graph.program.lookup(name, holder) if isinstance(m, Scope | Variable)]
            is_implicit = name.startswith("__") or (has_callbacks and is_logic and _CALLBACK.fullmatch(name))
            is_implicit = holder.is_class and (is_implicit or any(map(_runs_on_creation, members)))
            if is_implicit or name in self._names or name.startswith(prefixes):
                self._pending += members
            else:
                self._waiting[name] += members

    def _ask_for(self, names: Iterable[str]) -> None:
        for name in names:
            self._names.add(name)
            self._pending += self._waiting.pop(name, ())


def _runs_on_creation(member: Node) -> bool:
    if isinstance(member, Variable):
        return last_name(member.value).lower() == "field"
    return any(last_name(decorator).endswith("validator") for decorator in member.decorators)
