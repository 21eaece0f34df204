"""Workers that share out the runs, each with a bench of its own."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass

from gatebook.engine import parallel
from gatebook.engine.gate import Answer, Item
from gatebook.git.tree import Tree
from gatebook.model import CannotCheck, Progress
from gatebook.skills.run_tests import lifeline
from gatebook.skills.run_tests.bench import Bench
from gatebook.skills.run_tests.copies import Original, remove

# Each worker has a whole copy of the tree.
_MAX_WORKERS = 8
_SECONDS_BETWEEN_REPORTS = 0.25


@dataclass(frozen=True)
class Crew:
    pool: ThreadPoolExecutor
    own_bench: Callable[[], Bench]
    progress: Progress

    def each(self, task: str, work: Callable[[Bench, Item], Answer], items: Sequence[Item]) -> list[Answer]:
        futures = [self.pool.submit(lambda item: work(self.own_bench(), item), item) for item in items]
        pending = set(futures)
        while pending:
            done, pending = wait(pending, _SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            self.progress(task, len(futures) - len(pending), len(futures))
        return [future.result() for future in futures]


@contextmanager
def hired(tree: Tree, python: str, progress: Progress) -> Iterator[Crew]:
    """However the block ends, no process or file of the crew's outlasts it."""
    original, local = Original(tree), threading.local()

    def own_bench() -> Bench:
        if not hasattr(local, "bench"):
            local.bench = Bench(tempfile.mkdtemp(prefix="", dir=folder), original, python, line)
        bench: Bench = local.bench
        return bench

    try:
        with lifeline.held() as line:
            folder = os.path.realpath(tempfile.mkdtemp(prefix="gatebook-"))
            pool = ThreadPoolExecutor(min(parallel.count(), _MAX_WORKERS))
            try:
                yield Crew(pool, own_bench, progress)
            finally:
                line.cut()
                pool.shutdown(cancel_futures=True)
                remove(folder)
    except OSError as error:
        cure = "Point TMPDIR at a writable folder with room for a copy of the repository for each core."
        raise CannotCheck(f"cannot run the tests in a temporary copy: {error}", cure) from None
