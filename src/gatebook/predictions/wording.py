"""Short forms of users' names and numbers, so that no row can flood a message or a table."""

from collections.abc import Iterable

from gatebook import wording

_MOST_LISTED = 5
_LONGEST = 40


def clipped(text: str) -> str:
    return wording.clipped(text, _LONGEST, "...")


def figure(amount: float) -> str:
    return f"{amount:,}"


def listed(items: Iterable[str], separator: str = ", ") -> str:
    every = list(items)
    more = [f"and {len(every) - _MOST_LISTED:,} more"] if len(every) > _MOST_LISTED else []
    return separator.join(every[:_MOST_LISTED] + more)


def names(items: Iterable[str]) -> str:
    return listed(f"`{clipped(item)}`" for item in items)
