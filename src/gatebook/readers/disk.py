"""A file that is named by its place on disk, and not through a tree."""

import os
from pathlib import Path

from gatebook.readers.errors import MAX_DOCUMENT_BYTES, too_large


def real(path: Path) -> Path:
    """As `Path.resolve`, which before Python 3.13 raises RuntimeError where symlinks form a loop."""
    return Path(os.path.realpath(path))


def read(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    """Raises Unreadable past the limit, and OSError."""
    with path.open("rb") as file:
        if (size := os.fstat(file.fileno()).st_size) > limit:
            raise too_large("the file", size, limit)
        # A pipe has no size until it is read.
        data = file.read() if size else file.read(limit + 1)
    if len(data) > limit:
        raise too_large("the file", len(data), limit)
    return data
