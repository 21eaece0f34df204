"""How a reader refuses its input, and the limits past which it does."""

from enum import StrEnum

MIB = 1024 * 1024
MAX_LEDGER_BYTES = 512 * MIB
MAX_ROW_BYTES = 4 * MIB
MAX_DOCUMENT_BYTES = 8 * MIB
MAX_NESTING = 200
MAX_ALIAS_EXPANSIONS = 10_000


class Cause(StrEnum):
    ENCODING = "encoding"
    SYNTAX = "syntax"
    DUPLICATE_KEY = "duplicate-key"
    LIMIT = "limit"
    MISSING = "missing"


class Unreadable(Exception):
    """A user's file cannot be read. Gates turn this into a finding."""

    def __init__(self, cause: Cause, message: str, hint: str, line: int | None = None) -> None:
        super().__init__(message)
        self.cause = cause
        self.message = message
        self.hint = hint
        self.line = line


def too_large(what: str, size: int, limit: int) -> Unreadable:
    message = f"{what} is {size / MIB:.1f} MiB, over the limit of {limit // MIB} MiB"
    return Unreadable(Cause.LIMIT, message, "Split it, or move the bulky data to a file of its own.")
