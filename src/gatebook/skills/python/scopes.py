"""The modules, classes and functions of a file, with the names that each binds and the code that it holds."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
Function = ast.FunctionDef | ast.AsyncFunctionDef

_WITHOUT_BLOCKS = (ast.Expr, ast.Assign, ast.Return, ast.ClassDef, *FUNCTIONS)

_OPAQUE = frozenset({ast.Constant, ast.ClassDef, ast.Import, ast.ImportFrom, *FUNCTIONS})
_NOT_CODE = frozenset({"ctx", "op", "ops", "attr", "annotation", "type_comment"})


@dataclass(frozen=True)
class Import:
    """One imported name, dotted and whole: `from a import b` gives `a.b`. `level` counts leading dots."""

    name: str
    level: int
    line: int
    path: str
    # The module that a `from` names.
    origin: str | None = None


@dataclass(eq=False)
class Variable:
    """One assignment. Where it is not `exact`, the name holds only some part of `value`."""

    scope: "Scope"
    value: ast.expr
    exact: bool = True


@dataclass(frozen=True)
class Parameter:
    scope: "Scope"
    name: str
    is_first: bool


@dataclass
class Names:
    """What the statements of one scope bind."""

    bound: dict[str, list["Binding"]] = field(default_factory=dict)
    # What the scope assigns to attributes of `self` or `cls`.
    fields: dict[str, list[Variable]] = field(default_factory=dict)
    imports: list[Import] = field(default_factory=list)
    stars: list[Import] = field(default_factory=list)
    children: list["Scope"] = field(default_factory=list)

    def bind(self, name: str, binding: "Binding") -> None:
        self.bound.setdefault(name, []).append(binding)


@dataclass(eq=False)
class Scope:
    """A module, class or function."""

    path: str
    node: ast.Module | ast.ClassDef | Function
    parent: "Scope | None" = None

    @property
    def name(self) -> str:
        return "" if isinstance(self.node, ast.Module) else self.node.name

    @property
    def line(self) -> int:
        return 1 if isinstance(self.node, ast.Module) else self.node.lineno

    @property
    def qualified(self) -> str:
        return f"{self.parent.qualified}.{self.name}" if self.parent and self.parent.parent else self.name

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, FUNCTIONS)

    @property
    def decorators(self) -> list[ast.expr]:
        return [] if isinstance(self.node, ast.Module) else self.node.decorator_list

    @property
    def module(self) -> "Scope":
        return self.parent.module if self.parent else self

    @property
    def parameters(self) -> list[str]:
        if not isinstance(self.node, FUNCTIONS):
            return []
        given = self.node.args
        every = (*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg)
        return [argument.arg for argument in every if argument]

    @cached_property
    def names(self) -> Names:
        names = Names()
        for place, name in enumerate(self.parameters):
            names.bind(name, Parameter(self, name, place == 0))
        for statement in statements(self.node.body):
            _bind(self, names, statement)
        return names

    @cached_property
    def fields(self) -> dict[str, list[Variable]]:
        """Return what the methods of a class assign to its instances."""
        found: dict[str, list[Variable]] = {}
        for method in self.names.children:
            for name, variables in method.names.fields.items():
                found.setdefault(name, []).extend(variables)
        return found

    @cached_property
    def mentions(self) -> Counter[str]:
        return Counter(node.id for node in ast.walk(self.node) if isinstance(node, ast.Name))

    @cached_property
    def shared(self) -> frozenset[str]:
        """Return the names that an inner function may assign."""
        inner = (node for scope in self.descendants() for node in statements(scope.node.body))
        return frozenset(
            n for node in inner if isinstance(node, ast.Global | ast.Nonlocal) for n in node.names
        )

    def descendants(self) -> Iterator["Scope"]:
        yield self
        for child in self.names.children:
            yield from child.descendants()

    def release(self) -> None:
        """Drop the caches that point back here, so that the syntax tree is freed without the collector."""
        vars(self).pop("fields", None)
        for child in vars(self).pop("names", Names()).children:
            child.release()


Binding = Scope | Import | Variable | Parameter


def last_name(node: ast.AST) -> str:
    """Return `c` for `a.b.c`, `a.b.c()` and `c`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def text_of(node: ast.AST | None) -> str | None:
    """Return the text of a string literal, or None for any other node."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def statements(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yield the statements of one scope, in order, at any depth of `if`, `try` and the like."""
    pending = list(body)[::-1]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, ast.If) and last_name(node.test) == "TYPE_CHECKING":
            pending += node.orelse[::-1]
        elif not isinstance(node, _WITHOUT_BLOCKS):
            for block in "finalbody", "orelse", "handlers", "cases", "body":
                pending += getattr(node, block, ())[::-1]


def expressions(scope: Scope) -> list[ast.expr]:
    """Return the calls, attributes and names of one scope, each before those inside it.

    It is written for speed, since it sees every node of every file.
    """
    found: list[ast.expr] = []
    pending: list[Any] = [*scope.node.body, *scope.decorators, getattr(scope.node, "args", None)]
    while pending:
        node = pending.pop()
        kind: type = type(node)
        if kind is ast.Name:
            found.append(node)
        elif kind is list:
            pending += node
        elif kind not in _OPAQUE:
            if kind is ast.Call or kind is ast.Attribute:
                found.append(node)
            for name in _code_fields(kind):
                pending.append(getattr(node, name))
    return found


def _bind(scope: Scope, names: Names, node: ast.AST) -> None:
    match node:
        case ast.Assign():
            for target in node.targets:
                _assign(names, target, Variable(scope, node.value))
        case ast.AnnAssign(value=ast.expr() as value):
            _assign(names, node.target, Variable(scope, value))
        case ast.AugAssign(value=value) | ast.For(iter=value) | ast.AsyncFor(iter=value):
            _assign(names, node.target, Variable(scope, value, exact=False))
        case ast.With() | ast.AsyncWith():
            for item in node.items:
                _assign(names, item.optional_vars, Variable(scope, item.context_expr, exact=False))
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            names.children.append(Scope(scope.path, node, scope))
            names.bind(node.name, names.children[-1])
        case ast.Import() | ast.ImportFrom():
            for alias in node.names:
                _import(scope.path, names, node, alias)


def _assign(names: Names, target: ast.expr | None, variable: Variable) -> None:
    match target:
        case ast.Name():
            names.bind(target.id, variable)
        case ast.Attribute(value=ast.Name(id="self" | "cls")):
            names.fields.setdefault(target.attr, []).append(variable)
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            for part in parts:
                _assign(names, part, Variable(variable.scope, variable.value, exact=False))
        case ast.Starred(value=whole) | ast.Subscript(value=ast.Name() as whole):
            _assign(names, whole, Variable(variable.scope, variable.value, exact=False))


def _import(path: str, names: Names, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> None:
    if isinstance(node, ast.Import):
        names.imports.append(Import(alias.name, 0, node.lineno, path))
        top = alias.name.partition(".")[0]
        names.bind(alias.asname or top, Import(alias.name if alias.asname else top, 0, node.lineno, path))
        return
    origin = node.module or ""
    whole = origin if alias.name == "*" else f"{origin}.{alias.name}".lstrip(".")
    names.imports.append(Import(whole, node.level, node.lineno, path, origin))
    if alias.name == "*":
        names.stars.append(names.imports[-1])
    else:
        names.bind(alias.asname or alias.name, names.imports[-1])


@cache
def _code_fields(kind: type) -> tuple[str, ...]:
    return tuple(name for name in getattr(kind, "_fields", ()) if name not in _NOT_CODE)
