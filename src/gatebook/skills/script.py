"""Reading a bundled Python file. It is parsed once, for the syntax check and the analysis alike."""

import ast
import warnings
from dataclasses import dataclass

from gatebook.formats.errors import Cause, Unreadable
from gatebook.git.tree import Tree

SYNTAX_HINT = "Mend the script. If it uses the syntax of a newer Python, run gatebook on that version."


@dataclass(frozen=True)
class Script:
    """Has either `syntax` or a `fault`."""

    path: str
    syntax: ast.Module | None = None
    fault: Unreadable | None = None

    @classmethod
    def read(cls, tree: Tree, path: str) -> "Script":
        try:
            return cls(path, _parse(tree.document(path)))
        except Unreadable as fault:
            return cls(path, fault=fault.with_traceback(None))
        except SyntaxError as error:
            line, cause = error.lineno or None, error.msg
        except ValueError as error:
            line, cause = None, str(error)
        except (RecursionError, MemoryError):
            line, cause = None, "it is nested too deeply"
        message = f"the script does not compile: {cause}"
        return cls(path, fault=Unreadable(Cause.SYNTAX, message, SYNTAX_HINT, line))


def _parse(code: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        syntax = ast.parse(code, "<script>")
        # The parser alone lets some errors through, such as a `return` outside a function.
        try:
            compile(syntax, "<script>", "exec", dont_inherit=True)
        except RecursionError:
            # Python allows source text a greater depth than it allows a tree.
            compile(code, "<script>", "exec", dont_inherit=True)
    return syntax
