"""Bytes to text, and text fit for a message."""

import codecs
import os
from contextlib import suppress
from pathlib import Path

from gatebook.formats.errors import MAX_DOCUMENT_BYTES, Cause, Unreadable, too_large
from gatebook.wording import clipped

_WIDE_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
SAVE_AS_UTF8 = "Save the file as UTF-8."
_MAX_QUOTED = 80


def is_utf16(data: bytes) -> bool:
    """With a BOM, or without one where the text starts with ASCII characters."""
    zeros = [byte == 0 for byte in data[:4]]
    return data.startswith(_WIDE_BOMS) or zeros in ([False, True] * 2, [True, False] * 2)


def decode(data: bytes) -> str:
    """Text with LF line ends and no BOM, from UTF-8 or from the UTF-16 that PowerShell's `>` writes."""
    if data.startswith(_WIDE_BOMS) and not data.startswith(codecs.BOM_UTF32_LE):
        with suppress(UnicodeDecodeError):
            data = data.decode("utf-16").encode()
    return decode_utf8(data)


def decode_utf8(data: bytes) -> str:
    """As `decode`, for a file that other programs read as UTF-8, or that is edited in place."""
    if is_utf16(data):
        raise Unreadable(Cause.ENCODING, "the file is UTF-16, not UTF-8", SAVE_AS_UTF8, 1)
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        message = f"byte 0x{data[error.start]:02x} is not valid UTF-8"
        raise Unreadable(
            Cause.ENCODING, message, SAVE_AS_UTF8, data.count(b"\n", 0, error.start) + 1
        ) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def quoted(text: str) -> str:
    """A user's words as a code span for a message: short, on one line, nothing invisible."""
    short = clipped(text, _MAX_QUOTED, "...")
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in short)
    return f"`` {shown} ``" if "`" in shown else f"`{shown}`"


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
