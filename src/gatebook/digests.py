"""How waivers name content without repeating it. Waiver files store these, so they must not change."""

import hashlib
from collections.abc import Callable, Collection, Container, Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")
_EDIT = ">"


class LazyDigests(Generic[Item]):
    """The digests of what may be a million rows. Only a waiver ever asks for them."""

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
    return of(row) + (_EDIT + of(replacement) if replacement else "")


def lost_row(digest: str) -> str:
    return digest.partition(_EDIT)[0]


def is_waived(digest: str, waived: Container[str]) -> bool:
    """A row that may go may also be replaced: a squash makes that of a removal and an append."""
    return digest in waived or lost_row(digest) in waived


def replacement(digest: str) -> str:
    return digest.partition(_EDIT)[2]
