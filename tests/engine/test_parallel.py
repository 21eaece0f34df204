"""Work that is spread over cores gives what it would give in turn, and leaves no process behind."""

import os
import select
import signal
import subprocess
import sys
import threading

import pytest

from gatebook.engine import parallel
from tests.support.skills import skill_file

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="work is spread only on Linux")
ITEMS = range(100)
# Each worker says that it has begun, and then takes its time over each item.
SLOW_RUN = """
import os, time
from gatebook.engine import parallel
parallel.count = lambda: 2
def work(item):
    os.write(1, b"w")
    time.sleep(0.02)
try:
    parallel.spread(work, range(10_000), lambda done: None)
except KeyboardInterrupt:
    raise SystemExit(130)
"""


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel, "count", lambda: 2)
    # Threads that other tests left running.
    monkeypatch.setattr(threading, "active_count", lambda: 1)


def spread(work, items=ITEMS):
    told = []
    answers = parallel.spread(work, items, told.append)
    assert told == sorted(told)
    assert told[-1] == len(items)
    return answers


def doers(items=ITEMS):
    return set(spread(lambda item: os.getpid(), items))


def test_answers_come_in_order():
    assert spread(lambda item: item * 2) == [item * 2 for item in ITEMS]


def test_workers_do_the_work_and_are_gone_afterwards():
    workers = doers()
    assert len(workers - {os.getpid()}) == len(workers) == 2
    for worker in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


def test_a_few_items_start_no_worker():
    assert doers(range(10)) == {os.getpid()}


def test_nothing_is_forked_beside_a_thread(monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    assert doers() == {os.getpid()}


def test_the_work_is_done_where_the_system_allows_no_more_processes(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert doers() == {os.getpid()}


@pytest.mark.parametrize("deadly", [{50}, set(ITEMS)], ids=["one", "all"])
def test_what_dead_workers_leave_is_done_all_the_same(deadly):
    parent = os.getpid()

    def work(item):
        if item in deadly and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return item

    assert spread(work) == list(ITEMS)


def test_the_first_error_is_raised_here(capfd):
    def work(item):
        if item in (30, 70):
            raise ValueError(item)

    with pytest.raises(ValueError, match="30"):
        spread(work)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("send", "number", "code"),
    [("killpg", "SIGINT", 130), ("kill", "SIGKILL", -9)],
    ids=["ctrl-c", "killed"],
)
def test_workers_end_with_their_parent(send, number, code):
    pipe = subprocess.PIPE
    command = [sys.executable, "-c", SLOW_RUN]
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, start_new_session=True) as process:
        assert process.stdout.read(2) == b"ww"
        getattr(os, send)(process.pid, getattr(signal, number))
        # The pipe ends only when every process that holds it has.
        assert select.select([process.stderr], [], [], 30)[0]
        assert process.stderr.read() == b""
    assert process.returncode == code


def test_a_report_from_git_objects_is_the_same_on_any_number_of_cores(repo, monkeypatch):
    def skills(note):
        names = {f"s{n}": f"s{n // 2 * 2}" for n in range(80)}
        return {f"skills/{folder}/SKILL.md": skill_file(name) + note for folder, name in names.items()}

    repo.fork(skills(""))
    logic = {"skills/s4/scripts/sums.py": "import socket\n\ndef add(a, b):\n    return a + b\n"}
    repo.commit(skills("More.\n") | logic | {"skills/s6/SKILL.md": skill_file("s6", "Broken: yes")})
    forks, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: forks.append(1) or fork())
    together = repo.review()
    monkeypatch.setattr(parallel, "count", lambda: 1)
    assert together.text == repo.review().text
    assert len(forks) == 4  # two workers for head, and two for base
    assert "skills/invalid-yaml" in together.rules("error")
