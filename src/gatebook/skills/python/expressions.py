"""The calls, attributes and names of one scope. Written for speed: it sees every node of every file."""

import ast
from functools import cache
from typing import Any

from gatebook.skills.python.scopes import FUNCTIONS, Scope

_OPAQUE = frozenset({ast.Constant, ast.ClassDef, ast.Import, ast.ImportFrom, *FUNCTIONS})
_NOT_CODE = frozenset({"ctx", "op", "ops", "attr", "annotation", "type_comment"})


def expressions(scope: Scope) -> list[ast.expr]:
    """Each comes before those inside it."""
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
            for field in _code_fields(kind):
                pending.append(getattr(node, field))
    return found


@cache
def _code_fields(kind: type) -> tuple[str, ...]:
    return tuple(field for field in getattr(kind, "_fields", ()) if field not in _NOT_CODE)
