"""Work done in parallel gives what it would give in turn, and leaves no process behind."""

import multiprocessing
import os
import select
import signal
import subprocess
import sys
import threading
import time

import pytest

from gatebook import parallel
from tests.support.skills import skill_file

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
ITEMS = range(100)
# Each worker says that it has begun, and then takes its time over each item.
SLOW_RUN = """
import os, time
from gatebook import parallel
parallel.usable_cores = lambda: 2
def work(item):
    os.write(1, b"w")
    time.sleep(0.02)
try:
    parallel.map_in_processes(work, range(10_000))
except KeyboardInterrupt:
    raise SystemExit(130)
"""


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel, "usable_cores", lambda: 2)
    # Threads that other tests left running.
    monkeypatch.setattr(threading, "active_count", lambda: 1)


def in_processes(work, items=ITEMS):
    told = []
    answers = parallel.map_in_processes(work, items, on_progress=told.append)
    assert told == sorted(told)
    assert told[-1] == len(items)
    return answers


def process_ids(items=ITEMS):
    return set(in_processes(lambda item: os.getpid(), items))


def test_answers_come_in_order():
    assert in_processes(lambda item: item * 2) == [item * 2 for item in ITEMS]


def test_workers_do_the_work_and_are_gone_afterwards():
    both_at_work = multiprocessing.get_context("fork").Barrier(2)

    def work(item):
        if item in (ITEMS[0], ITEMS[-1]):
            both_at_work.wait(30)
        return os.getpid()

    threads = set(threading.enumerate())
    workers = set(in_processes(work))
    assert set(threading.enumerate()) <= threads  # one left over would rule out the next fork
    assert len(workers - {os.getpid()}) == len(workers) == 2
    for worker in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


def test_a_few_items_start_no_worker():
    assert process_ids(range(10)) == {os.getpid()}


def test_nothing_is_forked_beside_a_thread(monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    assert process_ids() == {os.getpid()}


@pytest.mark.parametrize("allowed", [0, 1])
def test_the_work_is_done_where_the_system_allows_no_more_processes(monkeypatch, allowed):
    forks = [os.fork] * allowed

    def fork():
        if not forks:
            raise BlockingIOError
        return forks.pop()()

    monkeypatch.setattr(os, "fork", fork)
    assert process_ids() == {os.getpid()}
    for child in multiprocessing.active_children():
        child.join(30)
    assert multiprocessing.active_children() == []


@pytest.mark.parametrize("deadly", [{50}, set(ITEMS)], ids=["one", "all"])
def test_what_dead_workers_leave_is_done_all_the_same(deadly):
    parent = os.getpid()

    def work(item):
        if item in deadly and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return item

    assert in_processes(work) == list(ITEMS)


def test_the_first_error_is_raised_here(capfd):
    def work(item):
        if item in (30, 70):
            raise ValueError(item)

    with pytest.raises(ValueError, match="30"):
        in_processes(work)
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
    monkeypatch.setattr(parallel, "usable_cores", lambda: 1)
    assert together.text == repo.review().text
    assert len(forks) == 4  # two workers for head, and two for base
    assert "skills/invalid-yaml" in together.rules("error")


def test_threads_answer_in_order_and_hand_over_each_answer_as_it_comes():
    last_is_kept, kept, told = threading.Event(), [], []

    def work(item):
        assert item or last_is_kept.wait(30)
        return item * 2

    def keep(item, answer):
        kept.append((item, answer))
        if item == 2:
            last_is_kept.set()

    assert parallel.map_in_threads(work, range(3), 2, on_answer=keep, on_progress=told.append) == [0, 2, 4]
    assert (kept, told[-1]) == ([(1, 2), (2, 4), (0, 0)], 3)


def test_progress_is_reported_while_a_thread_waits():
    reported = threading.Event()
    answers = parallel.map_in_threads(reported.wait, [30], 1, on_progress=lambda done: reported.set())
    assert answers == [True]


def test_an_error_stops_new_work_and_is_raised_once_the_calls_under_way_are_kept():
    failed, kept = threading.Event(), {}

    def work(item):
        if item == 2:
            raise ValueError("first")
        assert failed.wait(30)
        if item == 1:
            raise ValueError("second")
        time.sleep(0.05)

    with pytest.raises(ValueError, match="first"):
        parallel.map_in_threads(work, ITEMS, 3, on_answer=kept.__setitem__, on_error=failed.set)
    assert kept == {0: None}


def test_ctrl_c_keeps_what_ends_in_time_and_a_hung_call_does_not_hold_the_process():
    program = """
import threading
from gatebook import parallel
parallel.GRACE_SECONDS = 1
interrupted = threading.Event()
def work(item):
    (interrupted if item else threading.Event()).wait()
def press_ctrl_c(done):
    raise KeyboardInterrupt
try:
    parallel.map_in_threads(
        work, range(9), 2, on_answer=print, on_progress=press_ctrl_c, on_interrupt=interrupted.set
    )
except KeyboardInterrupt:
    raise SystemExit(130)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=30)
    assert (ended.returncode, ended.stdout, ended.stderr) == (130, "1 None\n", "")
