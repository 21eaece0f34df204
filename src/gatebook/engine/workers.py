"""Forked workers, none of which outlives the call that started it.

The standard pools will not do: theirs wait for ever once the main process is killed.
"""

import gc
import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import cast

from gatebook.engine.gate import Answer, Item

# Small, so that the workers finish together though items differ in cost.
_BATCH = 6


def answers_of(
    size: int, work: Callable[[Item], Answer], items: Sequence[Item], tell: Callable[[int], None]
) -> dict[int, Answer]:
    """The answers by their items' places. Those that a worker failed to give are missing."""
    places = range(len(items))
    batches = (places[start : start + _BATCH] for start in places[::_BATCH])
    answers: dict[int, Answer] = {}

    def assign(line: Connection) -> bool:
        if batch := next(batches, None):
            with suppress(OSError):  # reading from it will tell of the worker's end
                line.send(batch)
        return bool(batch)

    with _started(size, lambda batch: {place: work(items[place]) for place in batch}) as lines:
        busy = list(filter(assign, lines))
        while busy:
            line = cast(Connection, wait(busy)[0])
            busy.remove(line)
            try:
                answers |= line.recv()
            except (EOFError, OSError):
                continue
            if assign(line):
                busy.append(line)
            tell(len(answers))
    return answers


@contextmanager
def _started(size: int, answer: Callable[[range], object]) -> Iterator[list[Connection]]:
    """A line to each worker. There are fewer than `size` where the system allows no more."""
    context = multiprocessing.get_context("fork")
    lines: list[Connection] = []
    workers: list[BaseProcess] = []
    try:
        with _interrupts_held(), suppress(OSError):
            for _ in range(size):
                ours, theirs = context.Pipe()
                with theirs:
                    worker = context.Process(target=_serve, args=(answer, theirs, [*lines, ours]))
                    worker.start()
                lines.append(ours)
                workers.append(worker)
        yield lines
    finally:
        for started in workers:
            started.kill()
        for started, line in zip(workers, lines, strict=True):
            started.join()
            line.close()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A worker that is forked in here never hears Ctrl-C, and so prints no traceback. Its parent ends it."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(answer: Callable[[range], object], line: Connection, inherited: Sequence[Connection]) -> None:
    # With these closed, the parent's death ends the line, and with it this worker.
    for parents_end in inherited:
        parents_end.close()
    # A collection would touch, and so copy, all the memory that is shared with the parent.
    gc.freeze()
    with suppress(Exception):
        while True:
            line.send(answer(line.recv()))
