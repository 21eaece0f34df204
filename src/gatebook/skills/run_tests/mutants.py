"""Mutants of a skill's logic, in each of which one behaviour returns None before it does anything.

The `return` goes in front of the old body, which stays as dead code. So the docstring, the decorators and
every other byte are kept, and a generator is still a generator: one that yields nothing.
"""

import ast
import itertools
import os
import tokenize
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

from gatebook.git.tree import Kind, Tree
from gatebook.skills.proof import Behaviour

_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Mutant:
    # The regular file that holds the behaviour, with symlinks followed.
    path: str
    # The file in UTF-8, which is what the parser counts its columns in.
    source: bytes
    encoding: str
    offset: int
    before: bytes
    after: bytes

    def content(self, trace: str) -> bytes:
        """Return the mutated file. A call of the behaviour, in whichever process, creates `trace`."""
        # Through `posix`, since tests often patch `open` and `os`.
        posix = "__import__('posix')"
        stub = f"{posix}.close({posix}.open({os.fsencode(trace)!r}, {os.O_CREAT | os.O_WRONLY})); return"
        head, tail = self.source[: self.offset], self.source[self.offset :]
        return (head + self.before + stub.encode() + self.after + tail).decode().encode(self.encoding)


def plan_mutants(tree: Tree, behaviours: Iterable[Behaviour]) -> dict[Behaviour, Mutant]:
    """Return each behaviour's mutant. One that cannot be found is left out, and so is never proven."""
    mutants: dict[Behaviour, Mutant] = {}
    for path, group in itertools.groupby(sorted(behaviours), lambda behaviour: behaviour.path):
        target = tree.resolve(path)
        if target and tree.kind(target) is Kind.FILE:
            by_line = _mutants_by_line(target, tree.read(target))
            mutants |= {
                behaviour: by_line[behaviour.line] for behaviour in group if behaviour.line in by_line
            }
    return mutants


def _mutants_by_line(path: str, content: bytes) -> dict[int, Mutant]:
    try:
        encoding = tokenize.detect_encoding(iter(content.splitlines(keepends=True)).__next__)[0]
        text = content.decode(encoding)
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError, LookupError, RecursionError, MemoryError):
        return {}
    source = text.encode()
    lines = source.splitlines(keepends=True)
    starts = [0, *itertools.accumulate(map(len, lines))]
    mutants = {}
    for node in ast.walk(module):
        if isinstance(node, _Function):
            line, column, before, after = _insertion_point(node, lines)
            mutants[node.lineno] = Mutant(path, source, encoding, starts[line - 1] + column, before, after)
    return mutants


def _insertion_point(function: _Function, lines: list[bytes]) -> tuple[int, int, bytes, bytes]:
    """Return the line and column for a new first statement, and what must stand on each side of it."""
    first = function.body[0]
    if ast.get_docstring(function, clean=False) is not None:
        return first.end_lineno or 0, first.end_col_offset or 0, b"; ", b""
    if not (hasattr(first, "body") or isinstance(first, ast.Match)):
        return first.lineno, first.col_offset, b"", b"; "
    line = first.lineno
    if decorators := getattr(first, "decorator_list", None):
        line = decorators[0].lineno
        while not lines[line - 1].lstrip().startswith(b"@"):
            line -= 1
    text = lines[line - 1]
    return line, 0, text[: len(text) - len(text.lstrip())], text[len(text.rstrip(b"\r\n")) :]
