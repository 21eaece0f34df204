"""Which assertions of a test count: those that can run, can fail, and whose failure is not caught."""

# ruff: noqa: SIM905 - a list of words reads best as text

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gatebook.skills.python.program import Module, Program
from gatebook.skills.python.scopes import FUNCTIONS, Scope, Variable, last_name

_PURE = frozenset(
    "abs all any bool callable dict float frozenset int isinstance issubclass len list max min "
    "object range repr round set sorted str sum tuple type hasattr dir pytest.approx".split()
)
_EXPECTS = re.compile(r"assert_?(raises|warns|logs|nologs).*|raises|warns|deprecated_call|fail", re.I)
_ONE_OPERAND = frozenset({"assertTrue", "assertFalse", "assertIsNone", "assertIsNotNone", "assert_"})
_CONTAINERS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.Call)
_CATCH_ALL = frozenset({"AssertionError", "Exception", "BaseException"})

_SKIPS = frozenset({"pytest.skip", "pytest.xfail"})


@dataclass(frozen=True)
class Context:
    """The circumstances in which a statement runs."""

    # Inside a `try` or `suppress` that would catch a failed assertion and carry on.
    swallowed: bool = False
    # Whether it runs depends on something that can vary.
    conditional: bool = False


_Step = tuple[ast.AST, Context]


class Evaluator:
    """What can be told of one scope's expressions without running them."""

    def __init__(self, program: Program, scope: Scope) -> None:
        self.program, self.scope = program, scope
        self._fixed: dict[ast.AST, bool] = {}

    def truth(self, node: ast.expr) -> bool | None:
        """Return what a condition always comes to, or None if that is not plain."""
        match node := self._unwrapped(node):
            case ast.Constant():
                return bool(node.value)
            case ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.Set(elts=parts):
                return None if any(isinstance(part, ast.Starred) for part in parts) else bool(parts)
            case ast.Lambda() | ast.GeneratorExp():
                return True
            case ast.UnaryOp(op=ast.Not()):
                return None if (inner := self.truth(node.operand)) is None else not inner
            case ast.BoolOp():
                decisive, each = isinstance(node.op, ast.Or), [self.truth(part) for part in node.values]
                return decisive if decisive in each else None if None in each else not decisive
            case ast.Compare(ast.Constant(left), [ast.Eq() | ast.NotEq() as op], [ast.Constant(right)]):
                return (left == right) == isinstance(op, ast.Eq)
        return None

    def can_fail(self, node: ast.expr) -> bool:
        """Return whether asserting the condition can fail because of what the logic does."""
        if self.truth(node) or self.is_fixed(node):
            return False
        match node := self._unwrapped(node):
            case ast.BoolOp(op=ast.And()):
                return any(map(self.can_fail, node.values))
            case ast.BoolOp(values=[first, second]) if _are_opposites(first, second):
                return False
            case ast.Compare(left, [op], [right]):
                return self._can_differ(left, right, at_least=isinstance(op, ast.GtE))
            case ast.Call(ast.Name("isinstance"), [_, ast.Name("object")]):
                return False
        return True

    def call_can_fail(self, call: ast.Call) -> bool:
        """Return the same as `can_fail`, for a call such as `assertEqual`."""
        name = last_name(call)
        given = [*call.args, *(word.value for word in call.keywords if word.arg != "msg")]
        if _EXPECTS.fullmatch(name) or not given or name.startswith(("assert_called", "assert_any")):
            return True
        if name == "assertTrue":
            return self.can_fail(given[0])
        if name in _ONE_OPERAND or len(given) == 1:
            return not self.is_fixed(given[0]) and (name != "assertFalse" or self.truth(given[0]) is None)
        if name == "assertIsInstance" and last_name(given[1]) == "object":
            return False
        return self._can_differ(given[0], given[1], at_least=name == "assertGreaterEqual")

    def is_fixed(self, node: ast.AST) -> bool:
        """Return whether the node has the same value whatever the logic's functions do."""
        if node not in self._fixed:
            self._fixed[node] = False  # for a name that is defined by itself
            self._fixed[node] = self._is_fixed(node)
        return self._fixed[node]

    def _is_fixed(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            on_literal = isinstance(node.func, ast.Attribute) and isinstance(node.func.value, ast.Constant)
            is_pure = on_literal or self.program.external_name(node.func, self.scope) in _PURE
            return is_pure and all(map(self.is_fixed, (*node.args, *node.keywords)))
        if isinstance(node, ast.Attribute) and node.attr in ("__name__", "__doc__", "__file__"):
            return self.is_fixed(node.value)
        if isinstance(node, ast.Name | ast.Attribute):
            return all(self._is_fixed_referent(m, node) for m in self.program.referents(node, self.scope))
        return all(map(self.is_fixed, ast.iter_child_nodes(node)))

    def _is_fixed_referent(self, referent: object, node: ast.Name | ast.Attribute) -> bool:
        if isinstance(referent, Scope):
            return not referent.decorators  # a property is a call
        if isinstance(referent, Variable):
            if referent.scope is self.scope:
                return self.is_fixed(referent.value) and not self._may_change(referent, node)
            is_test_global = referent.scope.path not in self.program.logic and referent.scope.parent is None
            return (
                is_test_global
                and isinstance(referent.value, ast.Constant)
                and last_name(node) not in referent.scope.shared
            )
        return isinstance(referent, Module) or referent in _PURE

    def _may_change(self, variable: Variable, node: ast.expr) -> bool:
        """Return whether the variable may change elsewhere, as when a callback fills a list."""
        if not isinstance(node, ast.Name) or node.id in self.scope.shared:
            return True
        is_reassigned = len(self.scope.names.bound.get(node.id, ())) > 1
        is_mutable = any(isinstance(part, _CONTAINERS) for part in ast.walk(variable.value))
        return is_reassigned or (is_mutable and self.scope.mentions[node.id] > 2)

    def _can_differ(self, left: ast.expr, right: ast.expr, at_least: bool) -> bool:
        if self.is_fixed(left) and self.is_fixed(right):
            return False
        if at_least and last_name(left) in ("len", "abs") and ast.dump(right) == "Constant(value=0)":
            return False
        left, right = self._aliased(left), self._aliased(right)
        return type(left) is not type(right) or ast.dump(left) != ast.dump(right)

    def _aliased(self, node: ast.expr) -> ast.expr:
        value = self._only_value(node)
        return value if isinstance(value, ast.Name) else node

    def _unwrapped(self, node: ast.expr) -> ast.expr:
        value = self._only_value(node)
        return value if isinstance(value, ast.Constant) and self.is_fixed(node) else node

    def _only_value(self, node: ast.expr) -> ast.expr | None:
        found: Sequence[object] = (
            self.program.lookup(node.id, self.scope) if isinstance(node, ast.Name) else ()
        )
        return (
            found[0].value if len(found) == 1 and isinstance(found[0], Variable) and found[0].exact else None
        )


def is_assertion(call: ast.Call) -> bool:
    name = last_name(call)
    return name.startswith("assert") or bool(_EXPECTS.fullmatch(name))


def is_skip(node: ast.AST, evaluator: Evaluator) -> bool:
    match node:
        case ast.Expr(ast.Call() as call):
            return (
                last_name(call) == "skipTest"
                or evaluator.program.external_name(call.func, evaluator.scope) in _SKIPS
            )
        case ast.Raise(ast.expr() as error):
            return last_name(error) == "SkipTest"
    return False


def reachable_steps(body: Sequence[ast.stmt], evaluator: Evaluator, context: Context) -> Iterator[_Step]:
    """Yield the simple statements, definitions and heads of compound statements that can run."""
    for node in body:
        yield from _steps_of(node, evaluator, context)
        if _ends_the_block(node, evaluator):
            return


def _catches_failures(kinds: ast.expr | None) -> bool:
    each = kinds.elts if isinstance(kinds, ast.Tuple) else [kinds]
    return any(kind is None or last_name(kind) in _CATCH_ALL for kind in each)


def _are_opposites(first: ast.expr, second: ast.expr) -> bool:
    match first, second:
        case (one, ast.UnaryOp(ast.Not(), other)) | (ast.UnaryOp(ast.Not(), one), other):
            return ast.dump(one) == ast.dump(other)
        case ast.Compare(a, [one_op], [b]), ast.Compare(c, [other_op], [d]):
            are_inverse = {type(one_op), type(other_op)} in ({ast.Is, ast.IsNot}, {ast.Eq, ast.NotEq})
            return are_inverse and (ast.dump(a), ast.dump(b)) == (ast.dump(c), ast.dump(d))
    return False


def _ends_the_block(node: ast.stmt, evaluator: Evaluator) -> bool:
    if isinstance(node, ast.If) and (truth := evaluator.truth(node.test)) is not None:
        return any(_ends_the_block(inner, evaluator) for inner in (node.body if truth else node.orelse))
    return isinstance(node, ast.Return | ast.Raise | ast.Continue | ast.Break) or is_skip(node, evaluator)


def _steps_of(node: ast.stmt, evaluator: Evaluator, context: Context) -> Iterator[_Step]:
    maybe = Context(context.swallowed, conditional=True)
    match node:
        case ast.If(test=head) | ast.While(test=head) | ast.For(iter=head) | ast.AsyncFor(iter=head):
            yield head, context
            truth = evaluator.truth(head)
            inner = maybe if truth is None else context
            yield from reachable_steps(node.body if truth is not False else (), evaluator, inner)
            yield from reachable_steps(
                () if truth and isinstance(node, ast.If) else node.orelse, evaluator, inner
            )
        case ast.With() | ast.AsyncWith():
            managers = [item.context_expr for item in node.items]
            yield from ((manager, context) for manager in managers)
            swallowed = context.swallowed or any(map(_suppresses_failures, managers))
            yield from reachable_steps(node.body, evaluator, replace(context, swallowed=swallowed))
        case ast.Try() | ast.TryStar():
            swallowed = context.swallowed or any(_swallows_failures(handler) for handler in node.handlers)
            yield from reachable_steps(
                node.body, evaluator, replace(maybe if node.handlers else context, swallowed=swallowed)
            )
            for block in (*(handler.body for handler in node.handlers), node.orelse):
                yield from reachable_steps(block, evaluator, maybe)
            yield from reachable_steps(node.finalbody, evaluator, context)
        case ast.Match():
            yield node.subject, context
            for case in node.cases:
                yield from reachable_steps(case.body, evaluator, maybe)
        case _:
            yield node, context


def _suppresses_failures(manager: ast.expr) -> bool:
    kinds = manager.args if isinstance(manager, ast.Call) and last_name(manager) == "suppress" else []
    return any(map(_catches_failures, kinds))


def _swallows_failures(handler: ast.ExceptHandler) -> bool:
    inner = (node for part in handler.body if not isinstance(part, FUNCTIONS) for node in ast.walk(part))
    return _catches_failures(handler.type) and not any(map(_reports_failure, inner))


def _reports_failure(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return is_assertion(node) or last_name(node) in ("exit", "append")
    return isinstance(node, ast.Assert | ast.Raise)
