import ast
import sys
import tempfile

import pytest

from gatebook.git.disk_tree import FolderTree
from gatebook.skills.proof import Behaviour, ProofRequest
from gatebook.skills.run_tests.prover import Runner
from tests.support.repo import Folder

LOGIC = "def double(n):\n    return 2 * n\n"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Yield the folder for temporary copies. Every test must leave it empty."""
    folder = tmp_path / "scratch [1]"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    assert list(folder.iterdir()) == []


@pytest.fixture
def prove(tmp_path, scratch):
    """Return a function that gives the proven names of `demo/logic.py`, and each broken test's details."""

    def run(test, logic=LOGIC, more=None, python=sys.executable, seconds=20, progress=lambda *_: None):
        folder = Folder(tmp_path / "tree")
        folder.write({"demo/logic.py": logic, "demo/test_logic.py": test} | (more or {}))
        tree = FolderTree(folder.path)
        functions = [n for n in ast.parse(tree.document("demo/logic.py")).body if type(n) is ast.FunctionDef]
        behaviours = tuple(Behaviour("demo/logic.py", node.lineno, node.name) for node in functions)
        tests = tuple(path for path in tree.files() if "/test_" in path)
        proof = Runner(python, seconds, progress)(tree, [ProofRequest("demo", tests, behaviours)])["demo"]
        return {b.name for b in proof.proven}, [(b.failure, b.line, b.detail) for b in proof.broken]

    return run
