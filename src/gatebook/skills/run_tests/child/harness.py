"""The program that runs one test file and reports on it, under the tests' own Python: 3.9 or newer.

Arguments: REPORT_FILE TEST_FILE IMPORT_FOLDER... An exit status alone would not do, since a file that
runs no test exits with 0 too.
"""

from __future__ import annotations

import ast
import importlib
import importlib.util
import json
import os
import sys
import traceback
import types
import unittest
from collections.abc import Iterator
from typing import Any

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_CHECKS = ("assert", "check", "expect", "verify", "fail", "exit")
_COUNT_PASS = "__gatebook_tick__"


class Record:
    """The tests that passed, and the first failure. It is also a pytest plugin."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.passed = 0
        self.failure: dict[str, object] | None = None
        self.needs_pytest = False

    def count_pass(self) -> None:
        self.passed += 1

    def fail(self, test: str | None, error: BaseException | None, status: int | None = None) -> None:
        if self.failure:
            return
        # pytest wraps what an import raised.
        if error and type(error).__name__ in ("CollectError", "ConftestImportFailure"):
            error = error.__cause__ or error
        frames = traceback.walk_tb(error.__traceback__ if error else None)
        lines = [line for frame, line in frames if frame.f_code.co_filename == self.path]
        if isinstance(error, SyntaxError) and error.filename == self.path and error.lineno:
            lines.append(error.lineno)
        self.failure = {
            "test": test,
            "line": lines[-1] if lines else None,
            "error": type(error).__name__ if error else None,
            "module": error.name if isinstance(error, ModuleNotFoundError) else None,
            "status": status,
        }

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.passed += report.when == "call" and report.passed

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        self.fail(getattr(node, "originalname", None), call.excinfo.value)


class _Result(unittest.TestResult):
    def __init__(self, record: Record) -> None:
        super().__init__()
        self.record = record

    def addSuccess(self, test: Any) -> None:  # noqa: N802
        self.record.count_pass()

    def addFailure(self, test: Any, err: Any) -> None:  # noqa: N802
        self.record.fail(getattr(test, "_testMethodName", None), err[1])
        self.stop()

    def addError(self, test: Any, err: Any) -> None:  # noqa: N802
        self.addFailure(test, err)

    def addUnexpectedSuccess(self, test: Any) -> None:  # noqa: N802
        self.addFailure(test, (None, None, None))

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:  # noqa: N802
        if err:
            self.addFailure(test, err)


def run_unittest(record: Record, name: str) -> None:
    # An unguarded `unittest.main()` would look for tests in this program, and exit.
    vars(unittest)["main"] = lambda *args, **options: None
    spec = importlib.util.spec_from_file_location(name, record.path)
    assert spec
    assert spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    suite = unittest.defaultTestLoader.loadTestsFromModule(module)
    if suite.countTestCases():
        suite.run(_Result(record))
    elif any(key.startswith("Test") and _is_plain_class(value) for key, value in vars(module).items()):
        run_pytest(record)


def _is_plain_class(value: object) -> bool:
    return isinstance(value, type) and not issubclass(value, unittest.TestCase)


def run_pytest(record: Record) -> None:
    if not importlib.util.find_spec("pytest"):
        record.needs_pytest = True
        return
    options = ["-xq", "--capture=no", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", "-o", "addopts="]
    # Relative, since pytest reads a `[` in any folder of its argument as the start of a parameter.
    target = os.path.join(os.curdir, os.path.relpath(record.path))
    status = int(importlib.import_module("pytest").main([*options, target], plugins=[record]))
    no_tests = 5
    if status not in (0, no_tests):
        record.fail(None, None, status)


class _CheckCounter(ast.NodeTransformer):
    """A rewrite that makes a plain script count each check that it really comes to."""

    def visit(self, node: ast.AST) -> Any:
        is_check = isinstance(node, (ast.Assert, ast.If, ast.Try, ast.Expr, ast.Raise)) and _can_fail(node)
        self.generic_visit(node)
        if not is_check or _is_main_guard(node):
            return node
        count_pass = ast.Expr(ast.Call(ast.Name(_COUNT_PASS, ast.Load()), [], []))
        return [ast.copy_location(count_pass, node), node]


def _can_fail(statement: ast.AST) -> bool:
    for node in ast.walk(statement):
        if isinstance(node, (ast.Assert, ast.Raise)):
            return True
        if isinstance(node, ast.Call):
            name = _last_name(node.func).lstrip("_").lower()
            is_plain_exit = name == "exit" and all(getattr(arg, "value", 1) == 0 for arg in node.args)
            if not is_plain_exit and (name.startswith(_CHECKS) or "check" in (k.arg for k in node.keywords)):
                return True
    return False


def _is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and "__name__" in map(_last_name, ast.walk(node.test))


def _last_name(node: ast.AST) -> str:
    return str(getattr(node, "attr", getattr(node, "id", "")))


def run_script(record: Record, name: str, tree: ast.Module) -> None:
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(module).update(
        {"__file__": record.path, "__package__": name.rpartition(".")[0], _COUNT_PASS: record.count_pass}
    )
    exec(
        compile(
            ast.fix_missing_locations(_CheckCounter().visit(tree)), record.path, "exec", dont_inherit=True
        ),
        vars(module),
    )


def style_of(tree: ast.Module, has_conftest: bool) -> str:
    """Return how to run the file: `pytest`, `unittest` or `script`."""
    nodes = list(ast.walk(tree))
    classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
    bases = {_last_name(base) for node in classes for base in node.bases}
    has_cases = any(base.endswith("TestCase") for base in bases) or any(
        node.bases and (node.name.startswith("Test") or any(_tests(node.body))) for node in classes
    )
    plain_tests = set(_tests(tree.body)) | {
        node.name
        for node in classes
        if node.name.startswith("Test") and node.name not in bases and any(_tests(node.body))
        if not set(map(_last_name, node.bases)) - {"object"}
    }
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    imports = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imports |= {node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)}
    if "pytest" in imports and (plain_tests or has_cases):
        return "pytest"
    runs_itself = plain_tests <= used or ("globals" in used and any(map(_is_main_guard, tree.body)))
    if plain_tests and (has_cases or not runs_itself):
        return "pytest"
    if has_cases:
        return "pytest" if has_conftest and importlib.util.find_spec("pytest") else "unittest"
    return "script"


def _tests(body: list[ast.stmt]) -> Iterator[str]:
    return (node.name for node in body if isinstance(node, _FUNCTIONS) and node.name.startswith("test"))


def _unload_shadowed_modules(folder: str) -> None:
    """Forget imported modules that the folder has a file for, so that a skill's own `signal.py` wins."""
    for name, module in list(sys.modules.items()):
        is_from_file = getattr(getattr(module, "__spec__", None), "has_location", False)
        if is_from_file and os.path.isfile(f"{folder}/{name}.py"):
            del sys.modules[name]


def run(record: Record, import_folders: list[str]) -> None:
    with open(record.path, "rb") as file:
        tree = ast.parse(file.read(), record.path)
    root, folders = import_folders[-1], [os.path.dirname(record.path)]
    while len(folders[-1]) > len(root):
        folders.append(os.path.dirname(folders[-1]))
    style = style_of(tree, any(os.path.exists(f"{folder}/conftest.py") for folder in folders))
    top = next((f for f in folders if not os.path.exists(f"{f}/__init__.py")), os.path.dirname(root))
    name = os.path.relpath(record.path, top)[: -len(".py")].replace("/", ".")
    sys.path[:] = dict.fromkeys([folders[0], top, *import_folders, *sys.path[1:]])
    sys.argv[:] = [record.path]
    if style == "pytest":
        run_pytest(record)
        return
    _unload_shadowed_modules(folders[0])
    if style == "unittest":
        run_unittest(record, name)
    else:
        run_script(record, name, tree)


def main(report_file: str, test_file: str, *import_folders: str) -> None:
    record, own_id = Record(test_file), os.getpid()
    # Held now, since a test may leave them patched.
    getpid, dumps, open_file = os.getpid, json.dumps, open
    try:
        run(record, list(import_folders))
    except unittest.SkipTest:
        record.passed = 0
    except SystemExit as stop:
        if getpid() != own_id:
            raise
        if stop.code not in (None, 0):
            record.fail(None, None, int(stop.code) if isinstance(stop.code, int) else 1)
    except BaseException as error:
        if getpid() != own_id:
            raise
        record.needs_pytest = isinstance(error, ModuleNotFoundError) and error.name == "pytest"
        record.fail(None, error)
    if getpid() == own_id:
        report = {"passed": record.passed, "failure": record.failure, "needs_pytest": record.needs_pytest}
        with open_file(report_file, "w", encoding="ascii") as file:
            file.write(dumps(report))


if __name__ == "__main__":
    # A plain script takes this module's place, which must not free it.
    _this = sys.modules[__name__]
    main(*sys.argv[1:])
