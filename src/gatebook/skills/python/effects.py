"""What one function, variable or module body refers to, replaces and asserts."""

# ruff: noqa: SIM905 - a list of words reads best as text

import ast
from dataclasses import dataclass, field

from gatebook.skills.python import flow, mocks
from gatebook.skills.python.assertions import Judge, is_assertion
from gatebook.skills.python.mocks import Mock
from gatebook.skills.python.program import Instance, Meaning, Module, Program
from gatebook.skills.python.scopes import FUNCTIONS, Scope, Variable, last_name, text_of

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
    targets: set[Node] = field(default_factory=set)
    # Attributes read from objects whose class cannot be told.
    loose: set[str] = field(default_factory=set)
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
    excuse: str = ""
    # What it uses where a failed assertion would be seen.
    helpers: set[Node] = field(default_factory=set)
    # The helpers that it calls with constants alone.
    idle: set[Node] = field(default_factory=set)


def effects_of(node: Node, program: Program) -> Effects:
    scope = node.scope if isinstance(node, Variable) else node
    reader = _Reader(program, scope)
    if isinstance(node, Variable):
        reader.read(node.value)
        return reader.found
    if isinstance(scope.node, FUNCTIONS):
        for default in filter(None, (*scope.node.args.defaults, *scope.node.args.kw_defaults)):
            reader.read(default)
    if not scope.is_class:
        for step, context in flow.steps(scope.node.body, reader.judge, flow.Context()):
            reader.context = context
            reader.step(step)
    reader.scope, reader.context = scope.parent or scope, flow.Context()
    for decorator in scope.decorators:
        reader.read(decorator)
    return reader.found


class _Reader:
    def __init__(self, program: Program, scope: Scope) -> None:
        self.program, self.scope = program, scope
        self.judge = Judge(program, scope)
        self.context = flow.Context()
        self.found = Effects()
        self.in_test = scope.path not in program.logic

    def step(self, node: ast.AST) -> None:
        if flow.is_skip(node, self.judge):
            self.found.skips |= not self.context.conditional
            return
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                # A decorator may hand an inner function to whatever calls it.
                if node.decorator_list and self.scope.parent:
                    self._reach(*self.program.lookup(node.name, self.scope))
            case ast.Assert():
                is_alarm = self.context.conditional and self.judge.truth(node.test) is False
                self._assertion(is_alarm or self.judge.can_fail(node.test))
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
                    self.found.mocks.update(mocks.replaced(node.value, node.attr, self.program, self.scope))
                self._owner(node.value)
            case ast.Attribute():
                self._member(node.value, node.attr)
            case ast.Name(ctx=ast.Load()):
                self._reach(*self.program.lookup(node.id, self.scope))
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
        is_ours = any(isinstance(value, Scope) for value in self.program.values(call.func, self.scope))
        if self.in_test and not is_ours:
            if mocks.is_patch(call):
                self.found.mocks.update(mocks.patched(call, self.program, self.scope))
                given = given[1:] if text_of(given[0] if given else None) else given
            elif is_assertion(call):
                self._assertion(self.judge.call_can_fail(call))
            elif name == "exit" and self.context.conditional and given:
                self._assertion(self.judge.truth(given[0]) is not False)
        if name == "getattr" and len(given) > 1:
            self._getattr(given[0], given[1])
        self._callee(call, given, is_ours)
        only_looks = not is_ours and (name in _INSPECTORS or _compares(call))
        for argument in given:
            self._operand(argument) if only_looks else self.read(argument)

    def _callee(self, call: ast.Call, given: list[ast.expr], is_ours: bool) -> None:
        helpers, self.found.helpers = self.found.helpers, set()
        self.read(call.func)
        is_idle = is_ours and self.in_test and given and all(map(self.judge.is_fixed, given))
        (self.found.idle if is_idle else helpers).update(self.found.helpers)
        self.found.helpers = helpers

    def _operand(self, node: ast.expr) -> None:
        """Naming a function in an assertion does not call it."""
        if isinstance(node, ast.Compare):
            for side in (node.left, *node.comparators):
                self._operand(side)
        elif not (isinstance(node, ast.Name | ast.Attribute) and self.judge.is_fixed(node)):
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
            meanings = self.program.member(value, name)
            self._reach(*meanings)
            if isinstance(value, Module) and name == "__file__":
                self.found.strings.add(f"{value.place}.py")
            # `self` may be of a subclass that overrides the method.
            elif None in meanings or (isinstance(value, Instance) and last_name(owner) in ("self", "cls")):
                self.found.loose.add(name)
        self._owner(owner)

    def _owner(self, owner: ast.expr) -> None:
        values = self.program.values(owner, self.scope)
        if not all(isinstance(value, Module | str) for value in values):
            self.read(owner)

    def _reach(self, *meanings: Meaning) -> None:
        for meaning in meanings:
            if isinstance(meaning, Scope | Variable):
                self.found.targets.add(meaning)
                if not self.context.swallowed:
                    self.found.helpers.add(meaning)
            elif isinstance(meaning, Module) and (module := self.program.module_at(meaning.place)):
                self.found.escaped.add(module)
            elif isinstance(meaning, str):
                self.found.runs |= meaning.startswith(_RUNNERS)
                self.found.loads |= meaning.startswith(_LOADERS)

    def _assertion(self, can_fail: bool) -> None:
        if not can_fail:
            self.found.excuse = "its assertions hold whatever the logic does"
        elif self.context.swallowed:
            self.found.excuse = "it catches its own failed assertions"
        else:
            self.found.asserts = True


def _compares(call: ast.Call) -> bool:
    return last_name(call).startswith("assert") and not last_name(call).startswith(("assertRai", "assertWar"))
