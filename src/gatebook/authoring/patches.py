"""A repair as a patch that `git apply` takes."""

import difflib
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

from gatebook.authoring.fixes import Fix

_NOTHING = b"/dev/null"
_NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')


def patch(fix: Fix, root: Path) -> bytes:
    return b"".join(_parts(fix, root / fix.path))


def _parts(fix: Fix, target: Path) -> Iterator[bytes]:
    new_path = fix.new_path or fix.path
    before, after = _name(f"a/{fix.path}"), _name(f"b/{new_path}")
    header = b"diff --git %s %s\n" % (before, after)
    if target.is_symlink():
        yield header + b"deleted file mode 120000\n"
        yield from _hunks(os.fsencode(os.readlink(target)), b"", before, _NOTHING)
    yield header
    if target.is_symlink() or not target.exists():
        yield b"new file mode 100644\n"
        before = _NOTHING
    if fix.new_path:
        yield b"rename from %s\nrename to %s\n" % (_name(fix.path), _name(new_path))
    yield from _hunks(fix.old, fix.new, before, after)


def _hunks(old: bytes, new: bytes, before: bytes, after: bytes) -> Iterator[bytes]:
    # Only LF ends a line for git; `splitlines` would also part them at CR.
    old_lines, new_lines = list(io.BytesIO(old)), list(io.BytesIO(new))
    for line in difflib.diff_bytes(difflib.unified_diff, old_lines, new_lines, before, after):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _name(path: str) -> bytes:
    raw = os.fsencode(path)
    escaped = _NEEDS_ESCAPE.sub(lambda found: b"\\%03o" % found[0][0], raw)
    return raw if escaped == raw and b" " not in raw else b'"%s"' % escaped
