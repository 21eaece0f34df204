"""Whether an assertion can fail because of what the logic does."""

# ruff: noqa: SIM905 - a list of words reads best as text

import ast
import re
from collections.abc import Sequence

from gatebook.skills.python.program import Module, Program
from gatebook.skills.python.scopes import Scope, Variable, last_name

_PURE = frozenset(
    "abs all any bool callable dict float frozenset int isinstance issubclass len list max min object "
    "range repr round set sorted str sum tuple type hasattr dir pytest.approx".split()
)
_EXPECTS = re.compile(r"assert_?(raises|warns|logs|nologs).*|raises|warns|deprecated_call|fail", re.I)
_ONE_OPERAND = frozenset({"assertTrue", "assertFalse", "assertIsNone", "assertIsNotNone", "assert_"})
_CONTAINERS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.Call)
_CATCH_ALL = frozenset({"AssertionError", "Exception", "BaseException"})


def is_assertion(call: ast.Call) -> bool:
    name = last_name(call)
    return name.startswith("assert") or bool(_EXPECTS.fullmatch(name))


def catches_failures(kinds: ast.expr | None) -> bool:
    each = kinds.elts if isinstance(kinds, ast.Tuple) else [kinds]
    return any(kind is None or last_name(kind) in _CATCH_ALL for kind in each)


class Judge:
    """Judges the expressions of one scope."""

    def __init__(self, program: Program, scope: Scope) -> None:
        self.program, self.scope = program, scope
        self._fixed: dict[ast.AST, bool] = {}

    def truth(self, node: ast.expr) -> bool | None:
        """What a condition always comes to, if that is plain."""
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
        """Whether it has the same value whatever the logic's functions do."""
        if node not in self._fixed:
            self._fixed[node] = False  # for a name that is defined by itself
            self._fixed[node] = self._is_fixed(node)
        return self._fixed[node]

    def _is_fixed(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            on_literal = isinstance(node.func, ast.Attribute) and isinstance(node.func.value, ast.Constant)
            is_pure = on_literal or self.program.outside(node.func, self.scope) in _PURE
            return is_pure and all(map(self.is_fixed, (*node.args, *node.keywords)))
        if isinstance(node, ast.Attribute) and node.attr in ("__name__", "__doc__", "__file__"):
            return self.is_fixed(node.value)
        if isinstance(node, ast.Name | ast.Attribute):
            return all(self._holds_still(m, node) for m in self.program.meanings(node, self.scope))
        return all(map(self.is_fixed, ast.iter_child_nodes(node)))

    def _holds_still(self, meaning: object, node: ast.Name | ast.Attribute) -> bool:
        if isinstance(meaning, Scope):
            return not meaning.decorators  # a property is a call
        if isinstance(meaning, Variable):
            if meaning.scope is self.scope:
                return self.is_fixed(meaning.value) and not self._may_change(meaning, node)
            is_ours = meaning.scope.path not in self.program.logic and meaning.scope.parent is None
            return (
                is_ours
                and isinstance(meaning.value, ast.Constant)
                and last_name(node) not in meaning.scope.shared
            )
        return isinstance(meaning, Module) or meaning in _PURE

    def _may_change(self, variable: Variable, node: ast.expr) -> bool:
        """A list that is used elsewhere may be filled there; a flag may be set by a callback."""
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


def _are_opposites(first: ast.expr, second: ast.expr) -> bool:
    match first, second:
        case (one, ast.UnaryOp(ast.Not(), other)) | (ast.UnaryOp(ast.Not(), one), other):
            return ast.dump(one) == ast.dump(other)
        case ast.Compare(a, [one_op], [b]), ast.Compare(c, [other_op], [d]):
            are_inverse = {type(one_op), type(other_op)} in ({ast.Is, ast.IsNot}, {ast.Eq, ast.NotEq})
            return are_inverse and (ast.dump(a), ast.dump(b)) == (ast.dump(c), ast.dump(d))
    return False
