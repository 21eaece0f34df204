"""A number for each of millions of texts, in 24 bytes each. A `Counter` takes their length plus 100."""

from hashlib import blake2b

_DIGEST_BYTES = 16
_NUMBER_BYTES = 8


class Tally:
    """A text that was never seen has the number 0. Texts are told apart by digest, and are not kept."""

    def __init__(self) -> None:
        # By their first two bytes: digests, each followed by its number.
        self._buckets: dict[bytes, bytearray] = {}

    def __bool__(self) -> bool:
        return bool(self._buckets)

    def __getitem__(self, text: bytes) -> int:
        digest = blake2b(text, digest_size=_DIGEST_BYTES).digest()
        _, _, rest = self._buckets.get(digest[:2], b"").partition(digest)
        return int.from_bytes(rest[:_NUMBER_BYTES], signed=True)

    def __setitem__(self, text: bytes, number: int) -> None:
        bucket, place = self._locate(text)
        bucket[place] = number.to_bytes(_NUMBER_BYTES, signed=True)

    def add(self, text: bytes, amount: int = 1) -> int:
        """Returns the sum."""
        bucket, place = self._locate(text)
        number = int.from_bytes(bucket[place], signed=True) + amount
        bucket[place] = number.to_bytes(_NUMBER_BYTES, signed=True)
        return number

    def setdefault(self, text: bytes, number: int) -> int:
        bucket, place = self._locate(text)
        number = int.from_bytes(bucket[place], signed=True) or number
        bucket[place] = number.to_bytes(_NUMBER_BYTES, signed=True)
        return number

    def _locate(self, text: bytes) -> tuple[bytearray, slice]:
        """Where the text's number is, or is to go. The caller must write one there."""
        digest = blake2b(text, digest_size=_DIGEST_BYTES).digest()
        bucket = self._buckets.get(digest[:2])
        if bucket is None:
            bucket = self._buckets[digest[:2]] = bytearray()
        start = bucket.find(digest)
        if start < 0:
            start = len(bucket)
            bucket += digest
        start += _DIGEST_BYTES
        return bucket, slice(start, start + _NUMBER_BYTES)
