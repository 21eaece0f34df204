import importlib.util
import py_compile
import venv
from pathlib import Path

import pytest

from gatebook.model import CannotCheck

CHECK = "assert logic.double(2) == 4"
SCRIPT = f"import logic\n{CHECK}\n"
CASE = f"import logic, unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        {CHECK}\n"
FUNCTION = f"import logic\ndef test_it():\n    {CHECK}\n"
MAIN = "if __name__ == '__main__':\n    "
PROVEN = ({"double"}, [])


@pytest.mark.parametrize(
    "test",
    [
        CASE,
        CASE + MAIN + "unittest.main()\n",
        CASE + "unittest.main()\n",
        CASE.replace(CHECK, f"with self.subTest(1): {CHECK}"),
        FUNCTION,
        f"import logic\nclass TestIt:\n    def test_it(self, tmp_path):\n        {CHECK}\n",
        SCRIPT,
        "import logic, sys\ndef main():\n    return logic.double(2) != 4\n" + MAIN + "sys.exit(main())\n",
        "from subprocess import *\nrun(['python', '-c', 'import logic; -logic.double(2)'], check=True)\n",
        SCRIPT + "open('demo/logic.py').close()\n",
    ],
)
def test_each_style_of_test_proves(prove, test):
    assert prove(test) == PROVEN


def test_a_test_in_a_package_may_import_relatively(prove):
    test = CASE.replace("import logic, unittest", "import unittest; from . import logic")
    assert prove(test, more={"demo/__init__.py": ""}) == PROVEN


def test_only_what_a_test_would_miss_is_proven(prove):
    logic = "def double(n): return 2 * n\ndef weak(): return 1\ndef unused(): return 1\n"
    steps = []
    assert prove(SCRIPT + "assert logic.weak() != 2\n", logic, progress=lambda *s: steps.append(s)) == PROVEN
    assert {("Running tests", 1, 1), ("Gutting behaviours", 3, 3)} <= set(steps)


@pytest.mark.parametrize(
    "test",
    [
        "",
        "import logic\nprint(logic.double(2) + 1)\n",
        f"import logic\ndef never():\n    {CHECK}\n",
        "import sys\n" + MAIN + "sys.exit(0)\n",
        CASE.replace("class", "@unittest.skip('later')\nclass"),
        CASE.replace("test_it", "helper"),
        "import pytest\n" + FUNCTION.replace("def", "@pytest.mark.skip\ndef"),
    ],
)
def test_a_file_that_runs_no_test_proves_nothing(prove, test):
    assert prove(test) == (set(), [("empty", None, "the file has no test, or each one is skipped")])


@pytest.mark.parametrize(
    ("test", "line", "detail"),
    [
        (CASE.replace("4", "5"), 4, "`test_it` raised `AssertionError`"),
        (FUNCTION.replace("4", "5"), 3, "`test_it` raised `AssertionError`"),
        (SCRIPT + "raise SystemExit(3)\n", None, "the file exited with status 3"),
        ("\ndef (:\n", 2, "the file raised `SyntaxError`"),
        (
            "import absent\n" + FUNCTION,
            1,
            "the file needs the module `absent`, which the tests' Python cannot find",
        ),
    ],
)
def test_a_failing_test_proves_nothing(prove, test, line, detail):
    assert prove(test) == (set(), [("failed", line, detail)])


def test_without_pytest_only_the_tests_that_need_it_are_refused(prove, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    python = str(tmp_path / "bare/bin/python")
    assert prove(FUNCTION + MAIN + "test_it()\n", python=python) == PROVEN
    for test in FUNCTION, "import pytest\n" + SCRIPT:
        with pytest.raises(CannotCheck, match=r"demo/test_logic\.py needs pytest") as caught:
            prove(test, python=python)
        assert "--test-python" in caught.value.cure


def failing_on(counter, runs):
    count = f"with open({str(counter)!r}, 'a') as f: f.write('x'); run = f.tell()\n"
    return f"import logic\nlogic.double(2)\n{count}assert run not in {runs}\n"


@pytest.mark.parametrize(("runs", "is_seen"), [([2], True), ([3], False), ([3, 4, 5], True)])
def test_a_flaky_test_proves_nothing(prove, tmp_path, runs, is_seen):
    flaky = (
        "failed",
        4,
        "the result varies: one run passed, but in another the file raised `AssertionError`",
    )
    assert prove(failing_on(tmp_path / "count", runs)) == (set(), [flaky] * is_seen)


def test_a_passing_test_takes_over_from_a_flaky_one(prove, tmp_path):
    proven, broken = prove(failing_on(tmp_path / "count", [3, 4, 5]), more={"demo/test_more.py": SCRIPT})
    assert (proven, len(broken)) == ({"double"}, 1)


def test_a_failure_without_a_call_proves_nothing(prove):
    assert prove("assert len(open('logic.py').read()) < 40\n") == (set(), [])


def test_a_mutant_that_makes_a_test_endless_is_noticed(prove):
    test = "import logic, time\nwhile not logic.double(2): time.sleep(1)\n" + CHECK
    assert prove(test, seconds=1.5) == PROVEN


def test_stale_bytecode_does_not_hide_a_mutant(prove, tmp_path, monkeypatch):
    monkeypatch.setattr("gatebook.git.disk_tree._FOREIGN_FOLDERS", set())
    (tmp_path / "logic.py").write_text("def double(n): return 4\n")
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    compiled = Path(py_compile.compile(tmp_path / "logic.py", invalidation_mode=unchecked)).read_bytes()
    assert prove(SCRIPT, more={importlib.util.cache_from_source("demo/logic.py"): compiled}) == PROVEN


def test_a_skills_module_may_share_a_name_with_the_standard_librarys(prove):
    test = "import signal\nassert signal.double(2) == 4\n"
    assert prove(test, more={"demo/signal.py": "from logic import double\n"}) == PROVEN
