"""Stopping every run at once, and holding a signal back until all is cleared away."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Stopped(Exception):
    """The run was called off."""


class Lifeline:
    """A pipe that every warden watches. It closes when it is cut, and when this process dies."""

    def __init__(self) -> None:
        self.watched_end, held_end = os.pipe()
        self._held = [held_end]

    def cut(self) -> None:
        # One `pop`, and no lock, since a signal handler may call this in the middle of another call.
        try:
            os.close(self._held.pop())
        except IndexError:
            return

    def checkpoint(self) -> None:
        if not self._held:
            raise Stopped


@contextmanager
def held() -> Iterator[Lifeline]:
    """Ctrl-C, SIGTERM and SIGHUP cut the line, and take their effect once the block has ended."""
    lifeline = Lifeline()
    caught: list[int] = []

    def catch(number: int, frame: object) -> None:
        caught.append(number)
        lifeline.cut()

    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    former = {
        number: signal.signal(number, catch)
        for number in (numbers if threading.current_thread() is threading.main_thread() else ())
        if signal.getsignal(number) not in (signal.SIG_IGN, None)
    }
    try:
        yield lifeline
    finally:
        lifeline.cut()
        os.close(lifeline.watched_end)
        for number, handler in former.items():
            signal.signal(number, handler)
        if caught:
            raise KeyboardInterrupt if caught[0] == signal.SIGINT else SystemExit(128 + caught[0])
