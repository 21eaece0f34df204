"""Spreading a gate's work over the machine's cores.

Workers are forked, so they start with the trees and modules that are already loaded, and only answers are
pickled. They merely save time: whatever they leave undone, by an error or by dying, this process does itself,
so an error is raised here just as it would be without them.
"""

import os
import sys
import threading
from collections.abc import Callable, Sequence

from gatebook.engine.gate import Answer, Item, in_turn

# With fewer items than this, a worker costs more than it saves.
_ITEMS_PER_WORKER = 40
_MAX_WORKERS = 8


def count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(
    work: Callable[[Item], Answer], items: Sequence[Item], tell: Callable[[int], None]
) -> list[Answer]:
    size = min(count(), len(items) // _ITEMS_PER_WORKER, _MAX_WORKERS)
    if size < 2 or not _can_fork():
        return in_turn(work, items, tell)
    from gatebook.engine.workers import answers_of

    answers = answers_of(size, work, items, tell)
    for place, item in enumerate(items):
        if place not in answers:
            answers[place] = work(item)
            tell(len(answers))
    return [answers[place] for place in range(len(items))]


def _can_fork() -> bool:
    """Windows has no fork. On macOS, or beside another thread, a copy can inherit a lock that never opens."""
    return sys.platform == "linux" and threading.active_count() == 1
