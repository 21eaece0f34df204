"""Workers that share out the runs, each with a bench of its own."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from queue import LifoQueue

from gatebook.git.tree import Tree
from gatebook.model import CannotCheck, Progress
from gatebook.parallel import Answer, Item, map_in_threads, usable_cores
from gatebook.skills.run_tests import lifeline
from gatebook.skills.run_tests.bench import Bench
from gatebook.skills.run_tests.copies import Original, remove

# Each worker has a whole copy of the tree.
_MAX_WORKERS = 8


@dataclass(frozen=True)
class Crew:
    idle: LifoQueue[Bench]
    line: lifeline.Lifeline
    progress: Progress

    def each(self, task: str, work: Callable[[Bench, Item], Answer], items: Sequence[Item]) -> list[Answer]:
        def on_a_bench(item: Item) -> Answer:
            bench = self.idle.get()
            try:
                return work(bench, item)
            finally:
                self.idle.put(bench)

        def report(done: int) -> None:
            self.progress(task, done, len(items))

        return map_in_threads(
            on_a_bench, items, self.idle.qsize(), on_progress=report, on_error=self.line.cut
        )


@contextmanager
def hired(tree: Tree, python: str, progress: Progress) -> Iterator[Crew]:
    """However the block ends, no process or file of the crew's outlasts it."""
    original = Original(tree)
    idle: LifoQueue[Bench] = LifoQueue()
    try:
        with lifeline.held() as line:
            folder = os.path.realpath(tempfile.mkdtemp(prefix="gatebook-"))
            try:
                for _ in range(min(usable_cores(), _MAX_WORKERS)):
                    idle.put(Bench(tempfile.mkdtemp(prefix="", dir=folder), original, python, line))
                yield Crew(idle, line, progress)
            finally:
                remove(folder)
    except OSError as error:
        cure = "Point TMPDIR at a writable folder with room for a copy of the repository for each core."
        raise CannotCheck(f"cannot run the tests in a temporary copy: {error}", cure) from None
