"""What one function, variable or module body refers to, mocks and asserts."""

# ruff: noqa: SIM905 - a list of words reads best as text

import ast
from dataclasses import dataclass, field

from gatebook.git import paths
from gatebook.skills.python import assertions
from gatebook.skills.python.assertions import Evaluator, is_assertion
from gatebook.skills.python.program import Instance, Module, Program, Referent
from gatebook.skills.python.scopes import FUNCTIONS, Scope, Variable, last_name, text_of

# The name of the module or class that is patched, '' where that cannot be told, and the member's name.
Mock = tuple[str, str]

Node = Scope | Variable
PROCESSES = ("subprocess.", "os.system", "os.popen", "os.exec", "os.spawn", "asyncio.create_subprocess")
_RUNNERS = (*PROCESSES, "runpy.", "pexpect.")
_LOADERS = ("importlib.", "runpy.", "imp.", "__import__", "exec")
# These look at a function without calling it.
_INSPECTORS = frozenset(
    "callable hasattr dir id print repr isinstance issubclass signature getsource getdoc isfunction "
    "Mock MagicMock AsyncMock".split()
)


@dataclass
class Effects:
    """What running one node does itself, leaving out what its callees do."""

    targets: set[Node] = field(default_factory=set)
    # Attributes read from objects whose class cannot be told.
    unresolved_attributes: set[str] = field(default_factory=set)
    # Modules that are passed round as values, and so may be one of those objects.
    escaped: set[Scope] = field(default_factory=set)
    # The fixed starts of the names that `getattr` is asked for.
    prefixes: set[str] = field(default_factory=set)
    strings: set[str] = field(default_factory=set)
    mocks: set[Mock] = field(default_factory=set)
    runs: bool = False
    loads: bool = False
    skips: bool = False
    asserts: bool = False
    # Why its assertions, if it has any, count for nothing.
    hollow_reason: str = ""
    # What it uses where a failed assertion would be seen.
    helpers: set[Node] = field(default_factory=set)
    # The helpers that it calls with constants alone.
    constant_helpers: set[Node] = field(default_factory=set)


def effects_of(node: Node, program: Program) -> Effects:
    scope = node.scope if isinstance(node, Variable) else node
    reader = _EffectsReader(program, scope)
    if isinstance(node, Variable):
        reader.read(node.value)
        return reader.found
    if isinstance(scope.node, FUNCTIONS):
        for default in filter(None, (*scope.node.args.defaults, *scope.node.args.kw_defaults)):
            reader.read(default)
    if not scope.is_class:
        for step, context in assertions.reachable_steps(
            scope.node.body, reader.evaluator, assertions.Context()
        ):
            reader.context = context
            reader.step(step)
    reader.scope, reader.context = scope.parent or scope, assertions.Context()
    for decorator in scope.decorators:
        reader.read(decorator)
    return reader.found


def is_mocked(mocks: frozenset[Mock], scope: Scope, module_names: frozenset[str]) -> bool:
    """Return whether one of the mocks replaces the function or class.

    A function is often patched in the module that imported it, so any module's name will do.
    """
    if not scope.parent:
        return False
    if ("", scope.name) in mocks:
        return True
    if scope.parent.is_class:
        return (scope.parent.name, scope.name) in mocks
    return any(name == scope.name and owner in module_names for owner, name in mocks)


class _EffectsReader:
    def __init__(self, program: Program, scope: Scope) -> None:
        self.program, self.scope = program, scope
        self.evaluator = Evaluator(program, scope)
        self.context = assertions.Context()
        self.found = Effects()
        self.in_test = scope.path not in program.logic

    def step(self, node: ast.AST) -> None:
        if assertions.is_skip(node, self.evaluator):
            self.found.skips |= not self.context.conditional
            return
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                # A decorator may hand an inner function to whatever calls it.
                if node.decorator_list and self.scope.parent:
                    self._refer_to(*self.program.lookup(node.name, self.scope))
            case ast.Assert():
                is_conditional_failure = self.context.conditional and self.evaluator.truth(node.test) is False
                self._assertion(is_conditional_failure or self.evaluator.can_fail(node.test))
                self._operand(node.test)
            case ast.Raise(ast.expr() as error) if last_name(error) == "AssertionError":
                self._assertion(True)
            case ast.Expr(value):
                self._operand(value)
            case _:
                self.read(node)

    def read(self, node: ast.AST) -> None:
        match node:
            case ast.Constant(str() as text):
                self.found.strings.add(text)
            case ast.Attribute(ctx=ast.Store()):
                if self.in_test:
                    self.found.mocks.update(_mocks_of_member(node.value, node.attr, self.program, self.scope))
                self._owner(node.value)
            case ast.Attribute():
                self._member(node.value, node.attr)
            case ast.Name(ctx=ast.Load()):
                self._refer_to(*self.program.lookup(node.id, self.scope))
            case ast.Call():
                self._call(node)
            case ast.AnnAssign():
                for part in filter(None, (node.target, node.value)):
                    self.read(part)
            case _:
                for child in ast.iter_child_nodes(node):
                    self.read(child)

    def _call(self, call: ast.Call) -> None:
        name, given = last_name(call), [*call.args, *(word.value for word in call.keywords)]
        is_in_skill = any(isinstance(value, Scope) for value in self.program.values(call.func, self.scope))
        if self.in_test and not is_in_skill:
            if _is_patch(call):
                self.found.mocks.update(_mocks_by_patch(call, self.program, self.scope))
                given = given[1:] if text_of(given[0] if given else None) else given
            elif is_assertion(call):
                self._assertion(self.evaluator.call_can_fail(call))
            elif name == "exit" and self.context.conditional and given:
                self._assertion(self.evaluator.truth(given[0]) is not False)
        if name == "getattr" and len(given) > 1:
            self._getattr(given[0], given[1])
        self._callee(call, given, is_in_skill)
        only_inspects = not is_in_skill and (name in _INSPECTORS or _compares(call))
        for argument in given:
            self._operand(argument) if only_inspects else self.read(argument)

    def _callee(self, call: ast.Call, given: list[ast.expr], is_in_skill: bool) -> None:
        helpers, self.found.helpers = self.found.helpers, set()
        self.read(call.func)
        has_constant_arguments = (
            is_in_skill and self.in_test and given and all(map(self.evaluator.is_fixed, given))
        )
        (self.found.constant_helpers if has_constant_arguments else helpers).update(self.found.helpers)
        self.found.helpers = helpers

    def _operand(self, node: ast.expr) -> None:
        """Read an operand. Naming a function in an assertion does not call it."""
        if isinstance(node, ast.Compare):
            for side in (node.left, *node.comparators):
                self._operand(side)
        elif not (isinstance(node, ast.Name | ast.Attribute) and self.evaluator.is_fixed(node)):
            self.read(node)

    def _getattr(self, owner: ast.expr, name: ast.expr) -> None:
        if fixed := text_of(name):
            self._member(owner, fixed)
            return
        start = name.values[0] if isinstance(name, ast.JoinedStr) and name.values else None
        self.found.prefixes.add(text_of(name.left if isinstance(name, ast.BinOp) else start) or "")

    def _member(self, owner: ast.expr, name: str) -> None:
        if name in ("__name__", "__doc__"):
            self._operand(owner)
            return
        for value in self.program.values(owner, self.scope):
            referents = self.program.member(value, name)
            self._refer_to(*referents)
            if isinstance(value, Module) and name == "__file__":
                self.found.strings.add(f"{value.place}.py")
            # `self` may be of a subclass that overrides the method.
            elif None in referents or (isinstance(value, Instance) and last_name(owner) in ("self", "cls")):
                self.found.unresolved_attributes.add(name)
        self._owner(owner)

    def _owner(self, owner: ast.expr) -> None:
        values = self.program.values(owner, self.scope)
        if not all(isinstance(value, Module | str) for value in values):
            self.read(owner)

    def _refer_to(self, *referents: Referent) -> None:
        for referent in referents:
            if isinstance(referent, Scope | Variable):
                self.found.targets.add(referent)
                if not self.context.swallowed:
                    self.found.helpers.add(referent)
            elif isinstance(referent, Module) and (module := self.program.module_at(referent.place)):
                self.found.escaped.add(module)
            elif isinstance(referent, str):
                self.found.runs |= referent.startswith(_RUNNERS)
                self.found.loads |= referent.startswith(_LOADERS)

    def _assertion(self, can_fail: bool) -> None:
        if not can_fail:
            self.found.hollow_reason = "its assertions hold whatever the logic does"
        elif self.context.swallowed:
            self.found.hollow_reason = "it catches its own failed assertions"
        else:
            self.found.asserts = True


def _is_patch(call: ast.Call) -> bool:
    name = last_name(call)
    of_patch = isinstance(call.func, ast.Attribute) and last_name(call.func.value) == "patch"
    return name in ("patch", "setattr", "create_autospec") or (of_patch and name in ("object", "multiple"))


def _mocks_by_patch(call: ast.Call, program: Program, scope: Scope) -> list[Mock]:
    given = [word.arg for word in call.keywords if word.arg]
    if not call.args or "wraps" in given:
        return []
    target, *rest = call.args
    if last_name(call) == "multiple":
        return [mock for name in given for mock in _mocks_of_member(target, name, program, scope)]
    if dotted := text_of(target):
        owner, _, name = dotted.rpartition(".")
        return [(owner.rpartition(".")[2], name)]
    member = text_of(rest[0]) if rest else None
    return _mocks_of_member(target, member, program, scope) if member else []


def _mocks_of_member(owner: ast.expr, name: str, program: Program, scope: Scope) -> list[Mock]:
    found = []
    for value in program.values(owner, scope):
        kind = value.of if isinstance(value, Instance) else value
        if isinstance(kind, Module):
            found.append((paths.name(kind.place), name))
        elif isinstance(kind, Scope) and kind.path in program.logic:
            found += [(base.name, name) for base in program.classes(kind)]
        elif kind is None and not _is_mock_object(owner):
            found.append(("", name))
    return found


def _is_mock_object(owner: ast.expr) -> bool:
    """Return whether it is a mock being set up, as in `fake.return_value.total = 3`, and so not logic."""
    names = (last_name(node).lower() for node in ast.walk(owner))
    return any(word in name for name in names for word in ("mock", "fake", "stub", "return_value"))


def _compares(call: ast.Call) -> bool:
    return last_name(call).startswith("assert") and not last_name(call).startswith(("assertRai", "assertWar"))
