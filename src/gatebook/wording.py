"""Counts, lists and long texts, as messages give them."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    """Such as `a, b and 3 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def clipped(text: str, longest: int, mark: str = "…") -> str:
    """The mark counts towards `longest`."""
    return text if len(text) <= longest else text[: longest - len(mark)] + mark


def clipped_after(text: str, kept: int, mark: str = "…") -> str:
    return text if len(text) <= kept else text[:kept] + mark


def clipped_in_middle(text: str, kept: int) -> str:
    half = kept // 2
    return text if len(text) <= kept else f"{text[:half]}…{text[-half:]}"


def encodable(text: str) -> str:
    """Spell out lone surrogates, as in a file name that is not UTF-8; strict parsers refuse them."""
    return text.encode(errors="backslashreplace").decode()
