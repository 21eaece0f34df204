"""One writer at a time in a project. The system frees the lock when its holder dies."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gatebook.model import CannotCheck

_PATIENCE_SECONDS = 60
_PAUSE_SECONDS = 0.01


@contextmanager
def held(root: Path, lock_file: Path) -> Iterator[None]:
    """Locks the folder itself, which leaves nothing behind. `lock_file` serves on Windows and NFS."""
    with ExitStack() as stack:
        try:
            if not _lock_folder(root, stack):
                from filelock import FileLock

                stack.enter_context(FileLock(lock_file, timeout=_PATIENCE_SECONDS))
        except TimeoutError:
            cause = f"another process has been writing in {root} for {_PATIENCE_SECONDS} seconds"
            raise CannotCheck(cause, "Try again when it has ended. Nothing was written.") from None
        except OSError as error:
            raise CannotCheck(f"cannot lock {root}: {error.strerror}", "Make it readable.") from None
        yield


def _lock_folder(root: Path, stack: ExitStack) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl

    folder = os.open(root, os.O_RDONLY)
    stack.callback(os.close, folder)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(_PAUSE_SECONDS)
        except OSError:
            return False
        else:
            # Closing is not enough: a child forked meanwhile shares the lock.
            stack.callback(fcntl.flock, folder, fcntl.LOCK_UN)
            return True
    raise TimeoutError
