"""Running one function on many items at once: in processes for pure computation, in threads for waiting.

`concurrent.futures` is imported late, since most commands start no worker.
"""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# How long the calls under way in threads may take after Ctrl-C.
GRACE_SECONDS = 5
_SECONDS_BETWEEN_REPORTS = 0.25
_MAX_PROCESSES = 8
# With fewer items than this, a process costs more than it saves.
_ITEMS_PER_PROCESS = 40
# Small, so that the processes finish together though items differ in cost.
_BATCH_SIZE = 6

# Set in worker processes only. They inherit it by the fork, so the work and the items are never pickled.
_answer_at: Callable[[int], Any]


def _ignore(*arguments: object) -> None:
    pass


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_processes(
    work: Callable[[Item], Answer], items: Sequence[Item], *, on_progress: Callable[[int], None] = _ignore
) -> list[Answer]:
    """Return each item's answer, in order. `on_progress` gets the number done.

    The work may run in forked processes, and twice: it must be pure, and its answers must pickle. Whatever
    the workers leave undone, by an error or by dying, this process does itself, so an error is raised just
    as it would be without them.
    """
    answers: list[Answer] = []
    workers = min(usable_cores(), len(items) // _ITEMS_PER_PROCESS, _MAX_PROCESSES)
    if workers > 1 and _can_fork():
        with suppress(Exception), _forked(lambda index: work(items[index]), len(items), workers) as batches:
            for batch in batches:
                answers += batch.result()
                on_progress(len(answers))
    for item in items[len(answers) :]:
        answers.append(work(item))
        on_progress(len(answers))
    return answers


def map_in_threads(
    work: Callable[[Item], Answer],
    items: Sequence[Item],
    workers: int,
    *,
    on_answer: Callable[[Item, Answer], None] = _ignore,
    on_progress: Callable[[int], None] = _ignore,
    on_error: Callable[[], None] = _ignore,
    on_interrupt: Callable[[], None] = _ignore,
) -> list[Answer]:
    """Return each item's answer, in order. `on_progress` gets the number done, several times a second.

    A worker hands its answer to `on_answer` before it takes another item. Those calls come one at a time,
    and none comes after this function has ended.

    After an error or Ctrl-C, no more items are started. The first error calls `on_error`, and is raised once
    the calls under way have ended. Ctrl-C calls `on_interrupt`, and gives them `GRACE_SECONDS`.
    """
    from concurrent.futures import wait

    waiting = deque(enumerate(items))
    answers: dict[int, Answer] = {}
    errors: list[BaseException] = []
    lock, has_ended = threading.Lock(), False

    @contextmanager
    def stopping_on(kind: type[BaseException]) -> Iterator[None]:
        try:
            yield
        except kind as error:
            waiting.clear()
            errors.append(error)
            if error is errors[0]:
                on_error()

    def serve() -> None:
        with stopping_on(BaseException):
            for index, item in _drained(waiting):
                answer = work(item)
                with lock:
                    if not has_ended:
                        on_answer(item, answer)
                        answers[index] = answer

    running: list[Future[None]] = []
    try:
        with stopping_on(Exception):
            for _ in range(min(workers, len(items))):
                running.append(_in_daemon_thread(serve))
            while wait(running, _SECONDS_BETWEEN_REPORTS).not_done:
                on_progress(len(answers))
        wait(running)
    except KeyboardInterrupt:
        waiting.clear()
        on_interrupt()
        wait(running, GRACE_SECONDS)
        raise
    finally:
        with lock:
            has_ended = True
    if errors:
        raise errors[0]
    if items:
        on_progress(len(items))
    return [answers[index] for index in range(len(items))]


def _can_fork() -> bool:
    # Windows has no fork. On macOS, or beside another thread, a copy can inherit a lock that never opens.
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def _forked(
    answer_at: Callable[[int], Answer], count: int, workers: int
) -> Iterator[list["Future[list[Answer]]"]]:
    """Yield a future for each batch of the indexes below `count`. No worker outlives the block."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    indexes = range(count)
    read_end, write_end = os.pipe()
    try:
        pool = ProcessPoolExecutor(
            workers, get_context("fork"), _start_worker, (answer_at, read_end, write_end)
        )
        try:
            with _interrupts_blocked():
                batches = [
                    pool.submit(_answer_batch, indexes[start : start + _BATCH_SIZE])
                    for start in indexes[::_BATCH_SIZE]
                ]
            yield batches
        finally:
            pool.shutdown(cancel_futures=True)
    finally:
        os.close(read_end)
        os.close(write_end)


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """Block Ctrl-C, so that a worker forked meanwhile never gets it and prints no traceback."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(answer_at: Callable[[int], Any], read_end: int, write_end: int) -> None:
    """Make this process exit when the pipe closes. A pool's worker would wait for ever on a killed parent."""
    global _answer_at
    _answer_at = answer_at

    def exit_with_parent() -> None:
        os.read(read_end, 1)
        os._exit(1)

    os.close(write_end)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    # A collection would touch, and so copy, all the memory that is shared with the parent.
    gc.freeze()


def _answer_batch(indexes: range) -> list[Any]:
    return [_answer_at(index) for index in indexes]


def _in_daemon_thread(function: Callable[[], None]) -> "Future[None]":
    """Start the function. A `ThreadPoolExecutor` would hold the process at exit until a hung call ended."""
    from concurrent.futures import Future

    ended: Future[None] = Future()

    def run() -> None:
        try:
            function()
        finally:
            ended.set_result(None)

    threading.Thread(target=run, daemon=True).start()
    return ended


def _drained(shared: deque[Item]) -> Iterator[Item]:
    with suppress(IndexError):
        while True:
            yield shared.popleft()
