import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.repo import Folder

SCRIPT = "import logic, os, subprocess, sys, time\nassert logic.double(2) == 4\n"
PROVEN = ({"double"}, [])
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands orphans to the supervisor")


def leaving_children(ids):
    """Return a test that starts one child in its own group and one in a new session, and lists all three."""
    return SCRIPT + (
        "sleepers = [subprocess.Popen(['sleep', '60'], start_new_session=bool(n)).pid for n in (0, 1)]\n"
        f"with open({str(ids)!r}, 'a') as file: print(os.getpid(), *sleepers, file=file)\n"
    )


def alive(ids):
    listed = ids.read_text().split()
    assert listed
    return [pid for pid in listed if Path("/proc", pid).exists()]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@on_linux
@pytest.mark.parametrize(
    ("ending", "failure", "detail"),
    [
        ("time.sleep(60)", "hung", "the file did not end within the limit of 1.5 s"),
        ("while True: print('x' * 9999)", "flooded", "the file printed more than 4 MiB"),
        ("os.abort()", "crashed", "the file was ended by SIGABRT"),
        ("os._exit(0)", "crashed", "Python exited with status 0 before the tests had ended"),
        ("os.killpg(0, 9)", "crashed", "the file was ended by SIGKILL"),
    ],
)
def test_a_failure_is_reported_and_leaves_no_process(prove, tmp_path, ending, failure, detail):
    found = prove(leaving_children(tmp_path / "ids") + ending, seconds=1.5 if failure == "hung" else 20)
    assert found == (set(), [(failure, None, detail)])
    assert alive(tmp_path / "ids") == []


@on_linux
def test_a_passing_test_leaves_no_process(prove, tmp_path):
    assert prove(leaving_children(tmp_path / "ids")) == PROVEN
    assert alive(tmp_path / "ids") == []


@on_linux
@pytest.mark.parametrize(
    ("number", "code"),
    [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129), (signal.SIGKILL, -9)],
)
def test_stopping_gatebook_stops_the_tests(tmp_path, number, code):
    ids, scratch = tmp_path / "ids", tmp_path / "scratch"
    scratch.mkdir()
    Folder(tmp_path / "tree").write(
        {"logic.py": "def double(n): return 4\n", "test_it.py": leaving_children(ids) + "time.sleep(60)"}
    )
    program = """
import pathlib, signal, sys
from gatebook.skills.proof import ProofRequest
from gatebook.git.disk_tree import FolderTree
from gatebook.skills.run_tests.prover import Runner
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
try:
    Runner(sys.executable, 60)(FolderTree(pathlib.Path("tree")), [ProofRequest(".", ("test_it.py",), ())])
except KeyboardInterrupt:
    sys.exit(130)
"""
    env = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, env=env) as process:
        wait_until(lambda: ids.exists() and ids.read_text())
        process.send_signal(number)
    assert process.returncode == code
    if number == signal.SIGKILL:
        wait_until(lambda: not alive(ids))
    else:
        assert (alive(ids), list(scratch.iterdir())) == ([], [])


def test_each_run_starts_clean_whatever_the_last_one_left(prove, tmp_path):
    test = SCRIPT + (
        "assert open('../data/a.txt').read() == 'one'\n"
        "open('../data/a.txt', 'w').write('two')\n"
        "for top in '.', os.environ['HOME'], os.environ['TMPDIR']:\n"
        "    os.makedirs(top + '/new/locked'); open(top + '/new/locked/file', 'x').close()\n"
        "    os.chmod(top + '/new/locked', 0); os.chmod(top + '/new', 0o500); os.chmod(top, 0o500)\n"
        "os.chmod('.', 0o700)\n"
        "for _ in range(300): os.mkdir('d' * 20); os.chdir('d' * 20)\n"
    )
    assert prove(test, more={"data/a.txt": "one"}) == PROVEN
    assert (tmp_path / "tree/data/a.txt").read_text() == "one"


def test_the_environment_is_scrubbed(prove, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "secret")
    checks = f"assert 'API_TOKEN' not in os.environ and os.environ['HOME'] != {str(Path.home())!r}\n"
    assert prove(SCRIPT + checks + "assert sys.stdin.read() == ''\n") == PROVEN


def test_a_linked_file_is_mutated_in_the_copy_and_a_link_out_is_dropped(prove, tmp_path):
    logic = "def double(n): return 4\n"
    more = {"lib/real.py": logic, "demo/out": tmp_path, "demo/up": Path("../..")}
    test = SCRIPT + "assert not os.path.lexists('out') and not os.path.lexists('up')\n"
    assert prove(test, Path("../lib/real.py"), more) == PROVEN
    assert (tmp_path / "tree/lib/real.py").read_text() == logic


@pytest.mark.parametrize(("inside", "outside"), [("demo", "outside"), ("demo/logic.py", "outside/logic.py")])
def test_a_link_that_a_test_leaves_is_not_written_through(prove, tmp_path, inside, outside):
    Folder(tmp_path).write({"outside/logic.py": "mine"})
    swap = (
        f"os.chdir('..'); os.rename({inside!r}, 'old'); os.symlink({str(tmp_path / outside)!r}, {inside!r})"
    )
    assert prove(SCRIPT + swap) == PROVEN
    assert {file.name: file.read_text() for file in (tmp_path / "outside").iterdir()} == {"logic.py": "mine"}


def test_a_bundled_program_can_be_started(prove):
    more = {"demo/tool": "#!/bin/sh\nexit 0\n"}
    assert prove(SCRIPT + "subprocess.run('./tool', check=True)\n", more=more) == PROVEN
