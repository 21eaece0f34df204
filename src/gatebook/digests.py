"""The digests by which waivers name content. Waiver files store them, so they must not change."""

import hashlib
from collections.abc import Callable, Collection, Container, Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")
_EDIT = ">"


class LazyDigests(Generic[Item]):
    """The digests of up to a million rows, computed only when a waiver asks for them."""

    def __init__(self, digest: Callable[[Item], str], items: Collection[Item]) -> None:
        self._digest = digest
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[str]:
        return map(self._digest, self._items)

    def __contains__(self, digest: object) -> bool:
        return any(own == digest for own in self)


def of(*parts: str | bytes) -> str:
    encoded = (part.encode(errors="surrogatepass") if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(b"\n".join(encoded)).hexdigest()[:32]


def of_loss(row: bytes, replacement: bytes | None = None) -> str:
    """Return the digest of a row's removal, or of its edit into `replacement`."""
    return of(row) + (_EDIT + of(replacement) if replacement else "")


def lost_row(digest: str) -> str:
    """Return the part of a loss's digest that names the old row."""
    return digest.partition(_EDIT)[0]


def is_waived(digest: str, waived: Container[str]) -> bool:
    """Return whether a waiver covers the digest.

    A row that may be removed may also be replaced, because a squash turns a removal and an append into an
    edit.
    """
    return digest in waived or lost_row(digest) in waived


def replacement(digest: str) -> str:
    """Return the part of a loss's digest that names the new row, which is empty for a removal."""
    return digest.partition(_EDIT)[2]
