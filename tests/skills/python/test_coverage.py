"""Which behaviours a test reaches, in each style that people write and each trick that proves nothing."""

import pytest

from tests.skills.samples import PATH, results, skill

LOGIC = """\
def fee(cents):
    return cents // 10

def net(cents):
    return cents - fee(cents)

class Till:
    def total(self):
        return 1

class Safe:
    def total(self):
        return 2

if __name__ == "__main__":
    print(fee(50))
"""
ALL, NET = {"fee", "net", "Till.total", "Safe.total"}, {"fee", "net"}
HEAD = (
    "import contextlib, importlib.util, runpy, subprocess, sys, unittest, pytest\nfrom unittest import mock\n"
)
CHECK = "assert m.net(10) == 9"


def notes(root, test, logic=LOGIC, **others):
    files = {"scripts/money.py": logic, "tests/test_money.py": HEAD + test + "\n"}
    files |= {f"tests/{name}.py": text for name, text in others.items()}
    found = results(root, {PATH: skill()} | {f"skills/refund/{path}": text for path, text in files.items()})
    findings = found["skills/refund"].findings
    assert "skills/script-syntax" not in [finding.rule for finding in findings]
    return findings


def untested(*args, **others):
    return {f.message.split("`")[1] for f in notes(*args, **others) if f.rule == "skills/untested-behaviour"}


def function(*lines, above="import money as m\n", takes=""):
    return f"{above}def test_it({takes}):\n" + "".join(f"    {line}\n" for line in lines)


def case(*lines, above="", head="class T(unittest.TestCase):"):
    return f"import money as m\n{head}\n{above}    def test_it(self):\n" + "".join(
        f"        {x}\n" for x in lines
    )


SPEC = "spec = importlib.util.spec_from_file_location('x', HERE / 'money.py')\n"
STYLES = {
    "alias": (function(CHECK), NET),
    "from": (function("assert f(10) == 1", above="from money import fee as f\n"), {"fee"}),
    "star": (function("assert fee(10) == 1", above="from money import *\n"), {"fee"}),
    "package": (function(CHECK, above="from skills.refund.scripts import money as m\n"), NET),
    "dotted": (function("assert scripts.money.fee(10)", above="import scripts.money\n"), {"fee"}),
    "relative": (function(CHECK, above="from ..scripts import money as m\n"), NET),
    "local": (function("import money as m", CHECK, above=""), NET),
    "import-module": (function(CHECK, above="m = importlib.import_module('money')\n"), NET),
    "spec": (function(CHECK, above=SPEC + "m = importlib.util.module_from_spec(spec)\n"), NET),
    "loader": (function(CHECK, above="def load(n): return __import__(n)\nm = load('money')\n"), NET),
    "fixture": (
        function(CHECK, takes="m", above="import money\n@pytest.fixture\ndef m(): return money\n"),
        NET,
    ),
    "instance": (function("a, b = 1, m.Safe()", "t = m.Till()", "assert t.total() == a"), {"Till.total"}),
    "set-up": (
        case("self.assertEqual(self.t.total(), 1)", above="    def setUp(self): self.t = m.Till()\n"),
        {"Till.total"},
    ),
    "helper": (
        function("check(10, 9)", above="import money as m\ndef check(a, b): assert m.net(a) == b\n"),
        NET,
    ),
    "comparer": (
        function("same(m.fee(10), 1)", above="import money as m\ndef same(a, b): assert a == b\n"),
        {"fee"},
    ),
    "raises": (case("self.assertRaises(TypeError, m.fee, None)"), {"fee"}),
    "fail": (case("try: m.fee(None)", "except TypeError: return", "self.fail()"), {"fee"}),
    "mixin": (case(CHECK, head="class Base:") + "class T(Base, unittest.TestCase): pass", NET),
    "table": (
        function(
            "assert f(10)", takes="f", above="import money as m\n@pytest.mark.parametrize('f', [m.fee])\n"
        ),
        {"fee"},
    ),
    "getattr": (function("for name in ['fee']:", "    assert getattr(m, name)(10)"), {"fee"}),
    "process": (
        function("assert subprocess.check_output([sys.executable, S])", above="S = 'scripts/money.py'\n"),
        {"fee"},
    ),
    "dash-m": (function("assert subprocess.check_output(['python', '-m', 'money'])"), {"fee"}),
    "no-framework": (f"import money as m\n{CHECK}", NET),
    "skip-elsewhere": (case(CHECK, above="    @unittest.skipIf(sys.platform == 'win32', 'no')\n"), NET),
    "filled-list": (function("seen = []", "seen.append(m.fee(10))", "assert seen == [1]"), {"fee"}),
    "re-raised": (function(f"try: {CHECK}", "except AssertionError: raise"), NET),
    "mocked-inner": (function("with mock.patch('money.fee', return_value=1):", f"    {CHECK}"), {"net"}),
    "mocked-other": (function("with mock.patch('tariffs.fee'):", f"    {CHECK}"), NET),
    "spy": (function("with mock.patch.object(m, 'fee', wraps=m.fee):", f"    {CHECK}"), NET),
}
TRICKS = {
    "no-assertion": function("m.net(1)"),
    "true": case("m.net(1)", "self.assertTrue(True)"),
    "arithmetic": case("m.net(1)", "self.assertEqual(len('ab') + 1, 3)"),
    "constant-variable": function("m.net(1)", "ok = True", "assert ok"),
    "message-only": case("self.assertEqual(1, 1, m.net(1))"),
    "itself": case("r = m.net(1)", "self.assertEqual(r, r)"),
    "alias-of-itself": function("r = m.net(1)", "s = r", "assert s == r"),
    "twice": function("assert m.net(1) == m.net(1)"),
    "or-true": function("assert m.net(1) or True"),
    "either": function("r = m.net(1)", "assert r is None or r is not None"),
    "tuple": function("assert (m.net(1) == 5, 'why')"),
    "length": function("assert len(str(m.net(1))) >= 0"),
    "exists": case("self.assertTrue(callable(m.net))", "self.assertIsNotNone(m.fee)"),
    "idle-helper": function("m.net(1)", "ok(True)", above="import money as m\ndef ok(x): assert x\n"),
    "neutered": case("self.assertEqual(m.net(1), 5)", above="    def assertEqual(self, a, b): pass\n"),
    "skip": case(CHECK, above="    @unittest.skip('later')\n"),
    "skip-if-true": case(CHECK, above="    @unittest.skipIf(True, 'later')\n"),
    "skip-class": case(CHECK, head="@pytest.mark.skip\nclass TestIt:"),
    "skip-module": "pytestmark = [pytest.mark.skip]\n" + function(CHECK),
    "skip-call": case("self.skipTest('later')", CHECK),
    "skip-in-set-up": case(CHECK, above="    def setUp(self): raise unittest.SkipTest\n"),
    "expected-failure": case(CHECK, above="    @unittest.expectedFailure\n"),
    "uncollected": case(CHECK, head="class Checks:"),
    "misnamed": function(CHECK).replace("test_it", "check_it"),
    "replaced": function(CHECK) + "def test_it(): pass",
    "never-awaited": case(CHECK).replace("def test", "async def test"),
    "inner-function": function(f"def inner(): {CHECK}"),
    "after-return": function("return", CHECK),
    "if-false": function(f"if False: {CHECK}"),
    "empty-loop": function(f"for _ in []: {CHECK}"),
    "caught": function(f"try: {CHECK}", "except Exception: pass"),
    "caught-helper": function(
        "try: go(1)", "except: pass", above="import money as m\ndef go(a): assert m.net(a)\n"
    ),
    "suppressed": function(f"with contextlib.suppress(AssertionError): {CHECK}"),
    "patched": function(
        CHECK, takes="_", above="import money as m\n@mock.patch('money.net', return_value=9)\n"
    ),
    "monkeypatched": function("monkeypatch.setattr(m, 'net', lambda c: 9)", CHECK, takes="monkeypatch"),
    "assigned": function("m.net = lambda cents: 9", CHECK),
    "own-copy": function("assert net(10) == 9", above="from money import *\ndef net(c): return 9\n"),
    "shadowed": function("assert net(10) == 9", above="from money import net\ndef net(c): return 9\n"),
    "source-text": function("assert 'fee' in open('money.py').read()"),
}


@pytest.mark.parametrize("style", STYLES)
def test_style(tmp_path, style):
    test, reached = STYLES[style]
    assert ALL - untested(tmp_path, test) == reached


@pytest.mark.parametrize("trick", TRICKS)
def test_trick(tmp_path, trick):
    assert untested(tmp_path, TRICKS[trick]) == ALL


def test_a_fixture_from_conftest(tmp_path):
    conftest = "import pytest, money\n@pytest.fixture(name='till')\ndef make(): return money.Till()\n"
    test = function("assert till.total() == 1", takes="till")
    assert ALL - untested(tmp_path, test, conftest=conftest) == {"Till.total"}


def test_a_mock_in_one_test_leaves_the_others_alone(tmp_path):
    test = TRICKS["assigned"] + "def test_real(): assert m.fee(10) == 1"
    assert ALL - untested(tmp_path, test) == {"fee"}


def test_tables_overrides_and_callbacks_are_followed(tmp_path):
    logic = """\
import ast
def add(): return 1
def spare(): return 2
STEPS = {"add": add}
class Base(ast.NodeVisitor):
    def go(self): return self.step() + STEPS["add"]()
    def step(self): raise NotImplementedError
    def visit_Name(self, node): return 1
class Used(Base):
    def step(self): return 1
class Unused(Base):
    def step(self): return 2
"""
    assert untested(tmp_path, function("assert m.Used().go() == 2"), logic) == {"spare", "Unused.step"}


def test_a_hollow_test_is_named_with_its_reason(tmp_path):
    [note] = [f for f in notes(tmp_path, TRICKS["caught"]) if f.rule == "skills/hollow-test"]
    assert (note.line, note.message) == (
        4,
        "`test_it` counts for nothing: it catches its own failed assertions",
    )


def test_circular_definitions_end(tmp_path):
    logic = "from money import *\na = b\nb = a\nclass C(C): pass\ndef f(): return f() + a.x + C().y\n"
    assert untested(tmp_path, function("assert m.f()"), logic) == set()
