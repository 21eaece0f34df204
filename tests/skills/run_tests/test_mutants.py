import asyncio

import pytest

from gatebook.git.disk_tree import FolderTree
from gatebook.skills.proof import Behaviour
from gatebook.skills.run_tests import mutants


def mutated(tmp_path, content, line):
    (tmp_path / "logic.py").write_bytes(content)
    behaviour = Behaviour("logic.py", line, "f")
    names = {}
    exec(
        mutants.plan_mutants(FolderTree(tmp_path), [behaviour])[behaviour].content(str(tmp_path / "é漢")),
        names,
    )
    return names


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("source", "line", "call"),
    [
        ("def f(): return 1", 1, "f()"),
        ("def f(a='é漢'): a = 1; return a\n", 1, "f()"),
        ("def f(): \\\n  return 1\n", 1, "f()"),
        ("def f(\n  a=1,\n) -> int:  # why\n\n  # so\n  return a\n", 1, "f()"),
        ("def f():\n\tif True:\n\t\treturn 1\n", 1, "f()"),
        ("def f():\n  match 1:\n    case 1: return 1\n", 1, "f()"),
        ("def f():\n  global x\n  return 1\n", 1, "f()"),
        ("def f():\n  @(\n   staticmethod)\n  def g(): pass\n  return g\n", 1, "f()"),
        ("def f():\n  ('''é\n  b''')  # why\n  return 1\n", 1, "f()"),
        ("def f(): 'only'\n", 1, "f()"),
        ("\x0c\nx = '\u2028\\d'\ndef f(): return 1\n", 3, "f()"),
        ("import functools\n@functools.cache\ndef f():\n  return 1\n", 3, "f()"),
        ("class A:\n  @property\n  def f(self):\n    return 1\n", 3, "A().f"),
        ("async def f():\n  return 1\n", 1, "run(f())"),
        ("def f():\n  yield 1\n", 1, "next(f(), None)"),
        ("async def f():\n  yield 1\nasync def g(): return await anext(f(), None)\n", 1, "run(g())"),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid escape")
def test_a_mutated_behaviour_gives_none_and_leaves_a_trace(tmp_path, source, line, call, line_end):
    names = mutated(tmp_path, source.replace("\n", line_end).encode(), line)
    assert not (tmp_path / "é漢").exists()
    assert eval(call, names | {"run": asyncio.run}) is None
    assert (tmp_path / "é漢").exists()


@pytest.mark.parametrize(
    ("first", "encoding"),
    [("#", "utf-8-sig"), ("# coding: latin-1", "latin-1"), ("# coding: cp1252", "cp1252")],
)
def test_the_encoding_the_docstring_and_the_neighbours_are_kept(tmp_path, first, encoding):
    source = f"{first}\ndef f(a='é'): 'déjà'; return a\ndef g(): return 'ü'\n"
    names = mutated(tmp_path, source.encode(encoding), 2)
    assert (names["f"](), names["f"].__doc__, names["g"]()) == (None, "déjà", "ü")


@pytest.mark.parametrize("content", [b"def f(:\n", b"\xff\n", b"\0", b"", b"# coding: none\n", b"x = 1\n"])
def test_what_cannot_be_found_is_not_planned(tmp_path, content):
    (tmp_path / "logic.py").write_bytes(content)
    assert (
        mutants.plan_mutants(
            FolderTree(tmp_path), [Behaviour("logic.py", 1, "f"), Behaviour("no.py", 1, "f")]
        )
        == {}
    )
