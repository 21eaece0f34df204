"""The parts of a body that can run, and whether a failure there would be seen."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gatebook.skills.python.assertions import Judge, catches_failures, is_assertion
from gatebook.skills.python.scopes import FUNCTIONS, last_name

_SKIPS = frozenset({"pytest.skip", "pytest.xfail"})


@dataclass(frozen=True)
class Context:
    # Inside a `try` or `suppress` that would catch a failed assertion and carry on.
    swallowed: bool = False
    # Whether it runs depends on something that can vary.
    conditional: bool = False


Step = tuple[ast.AST, Context]


def is_skip(node: ast.AST, judge: Judge) -> bool:
    match node:
        case ast.Expr(ast.Call() as call):
            return last_name(call) == "skipTest" or judge.program.outside(call.func, judge.scope) in _SKIPS
        case ast.Raise(ast.expr() as error):
            return last_name(error) == "SkipTest"
    return False


def steps(body: Sequence[ast.stmt], judge: Judge, context: Context) -> Iterator[Step]:
    """Simple statements, definitions, and the expressions that head compound statements."""
    for node in body:
        yield from _steps(node, judge, context)
        if _leaves(node, judge):
            return


def _leaves(node: ast.stmt, judge: Judge) -> bool:
    if isinstance(node, ast.If) and (truth := judge.truth(node.test)) is not None:
        return any(_leaves(inner, judge) for inner in (node.body if truth else node.orelse))
    return isinstance(node, ast.Return | ast.Raise | ast.Continue | ast.Break) or is_skip(node, judge)


def _steps(node: ast.stmt, judge: Judge, context: Context) -> Iterator[Step]:
    maybe = Context(context.swallowed, conditional=True)
    match node:
        case ast.If(test=head) | ast.While(test=head) | ast.For(iter=head) | ast.AsyncFor(iter=head):
            yield head, context
            truth = judge.truth(head)
            inner = maybe if truth is None else context
            yield from steps(node.body if truth is not False else (), judge, inner)
            yield from steps(() if truth and isinstance(node, ast.If) else node.orelse, judge, inner)
        case ast.With() | ast.AsyncWith():
            managers = [item.context_expr for item in node.items]
            yield from ((manager, context) for manager in managers)
            hides = context.swallowed or any(map(_suppresses, managers))
            yield from steps(node.body, judge, replace(context, swallowed=hides))
        case ast.Try() | ast.TryStar():
            hides = context.swallowed or any(_swallows(handler) for handler in node.handlers)
            yield from steps(node.body, judge, replace(maybe if node.handlers else context, swallowed=hides))
            for block in (*(handler.body for handler in node.handlers), node.orelse):
                yield from steps(block, judge, maybe)
            yield from steps(node.finalbody, judge, context)
        case ast.Match():
            yield node.subject, context
            for case in node.cases:
                yield from steps(case.body, judge, maybe)
        case _:
            yield node, context


def _suppresses(manager: ast.expr) -> bool:
    kinds = manager.args if isinstance(manager, ast.Call) and last_name(manager) == "suppress" else []
    return any(map(catches_failures, kinds))


def _swallows(handler: ast.ExceptHandler) -> bool:
    inner = (node for part in handler.body if not isinstance(part, FUNCTIONS) for node in ast.walk(part))
    return catches_failures(handler.type) and not any(map(_reports, inner))


def _reports(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return is_assertion(node) or last_name(node) in ("exit", "append")
    return isinstance(node, ast.Assert | ast.Raise)
