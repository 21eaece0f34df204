"""Bytes to text."""

import codecs

from gatebook.readers.errors import Cause, Unreadable

_WIDE_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
SAVE_AS_UTF8 = "Save the file as UTF-8."


def is_utf16(data: bytes) -> bool:
    return data.startswith(_WIDE_BOMS)


def decode(data: bytes) -> str:
    """UTF-8 text with LF line ends and no BOM. A format that forbids a BOM looks at the bytes itself."""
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
