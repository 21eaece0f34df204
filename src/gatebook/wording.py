"""Counts, lists, long texts and commands, as messages give them."""

import re
import shlex
from collections.abc import Iterable, Sequence

_BARE = re.compile(r"[\w./:=+-]+")
# What sh, an interactive bash or PowerShell acts on even between double quotes.
_ACTIVE = re.compile(r'["$`!\n\u201c-\u201e]|\\(\\|\Z)')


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


def shell_word(text: str) -> str:
    """Quote an argument of a command that the user is to copy into sh, PowerShell or cmd.exe.

    Only double quotes work in all three. Where those would expand something, the quotes are sh's.
    """
    if _BARE.fullmatch(text):
        return text
    return shlex.quote(text) if _ACTIVE.search(text) else f'"{text}"'


def encodable(text: str) -> str:
    """Spell out lone surrogates, as in a file name that is not UTF-8; strict parsers refuse them."""
    return text.encode(errors="backslashreplace").decode()


def nearest(word: str, known: Iterable[str]) -> str | None:
    """Return the known word that a misspelt one most resembles, if any does."""
    import difflib

    return next(iter(difflib.get_close_matches(word.lower(), list(known), n=1)), None)
