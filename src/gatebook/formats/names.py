"""When two rows name the same agent or task type."""

import unicodedata


def identity(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()
