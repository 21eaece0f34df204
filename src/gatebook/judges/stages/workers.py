"""Making many slow calls at once, and keeping each result as soon as it comes."""

import queue
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

GRACE_SECONDS = 5
_TICK_SECONDS = 0.25


class Workers(Generic[Task, Result]):
    """`work` runs in parallel, and `keep` one at a time. A worker keeps its result before it takes more.

    The threads are daemons, since an executor would hold the process until a hung call timed out.
    """

    def __init__(self, work: Callable[[Task], Result], keep: Callable[[Task, Result], None]) -> None:
        self._work, self._keep = work, keep
        self._tasks: queue.SimpleQueue[Task] = queue.SimpleQueue()
        self._keeping = threading.Lock()
        self._stopping, self._idle = threading.Event(), threading.Event()
        self._errors: list[BaseException] = []
        self._busy = 0
        self._is_closed = False

    def run(
        self, tasks: Sequence[Task], jobs: int, tick: Callable[[], None], on_interrupt: Callable[[], None]
    ) -> None:
        """The first error stops new work, and is raised once the calls under way are kept."""
        if not tasks:
            return
        for task in tasks:
            self._tasks.put(task)
        self._busy = min(jobs, len(tasks))
        try:
            for _ in range(self._busy):
                threading.Thread(target=self._serve, daemon=True).start()
            while not self._idle.wait(_TICK_SECONDS):
                tick()
        except KeyboardInterrupt:
            self._stopping.set()
            on_interrupt()
            self._idle.wait(GRACE_SECONDS)
            raise
        finally:
            self._stopping.set()
            with self._keeping:
                self._is_closed = True
        if self._errors:
            raise self._errors[0]

    def _serve(self) -> None:
        try:
            with suppress(queue.Empty):
                while not self._stopping.is_set():
                    task = self._tasks.get_nowait()
                    result = self._work(task)
                    with self._keeping:
                        if not self._is_closed:
                            self._keep(task, result)
        except BaseException as error:
            self._errors.append(error)
            self._stopping.set()
        finally:
            with self._keeping:
                self._busy -= 1
                if not self._busy:
                    self._idle.set()
