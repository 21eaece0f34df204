"""Numbers with their units, so that `24 hours`, `twenty-four hours` and `a day` are one amount."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose

COUNT = "count"
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: value for value, word in enumerate(_SMALL.split())}
_NUMBERS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_FACTORS = {"dozen": 12, "hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6, "billion": 10**9}
_DAY = 86_400
_SCALES: dict[str, dict[str, float]] = {
    "time": {
        "ms millisecond": 0.001,
        "s sec second": 1,
        "min minute": 60,
        "h hr hour": 3600,
        "d day": _DAY,
        "week": 7 * _DAY,
        "fortnight": 14 * _DAY,
        "month": 30 * _DAY,
        "year": 365 * _DAY,
    },
    "size": {
        "byte": 1,
        "kb kib kilobyte": 1e3,
        "mb mib megabyte": 1e6,
        "gb gib gigabyte": 1e9,
        "tb tib": 1e12,
    },
    "length": {"mm": 0.001, "cm": 0.01, "metre meter": 1, "km kilometre kilometer": 1000},
    "weight": {"mg": 0.001, "g gram": 1, "kg kilogram": 1000},
    "dollars": {"$ usd dollar": 1, "cent": 0.01},
    "euros": {"\u20ac eur euro": 1},
    "pounds": {"\u00a3 gbp pound": 1},
    "share": {"% percent": 1},
}
_UNITS = {
    name + plural: (kind, scale)
    for kind, scales in _SCALES.items()
    for names, scale in scales.items()
    for name in names.split()
    for plural in (("", "s") if len(name) > 1 else ("",))
}
_DIGITS = re.compile(r"(\d{1,15}(?:\.\d{1,9})?)([a-z]*)")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))?([ap]m)?")
# A month is 28 to 31 days, and a megabyte 1000 or 1024 kilobytes.
_LOOSE_SCALES = (30 * _DAY, 365 * _DAY, 1e3, 1e6, 1e9, 1e12)
_LOOSENESS = 0.075


@dataclass(frozen=True)
class Quantity:
    value: float
    kind: str = COUNT
    scale: float = 1

    def equals(self, other: "Quantity") -> bool:
        is_loose = self.scale != other.scale and max(self.scale, other.scale) in _LOOSE_SCALES
        tolerance = _LOOSENESS if is_loose and self.kind in ("time", "size") else 1e-9
        return self.kind == other.kind and isclose(self.value, other.value, rel_tol=tolerance)


def read(tokens: Sequence[str], start: int) -> tuple[Quantity, int] | None:
    """The quantity that starts at this token, and the position after it."""
    found = _clock(tokens, start) or _single(tokens, start)
    if found and found[0].kind == "time":
        first, end = found
        rest = _single(tokens, end + (_at(tokens, end) == "and"))
        if rest and rest[0].kind == "time" and rest[0].scale < first.scale:
            return Quantity(first.value + rest[0].value, "time", rest[0].scale), rest[1]
    return found


def _at(tokens: Sequence[str], position: int) -> str:
    return tokens[position] if 0 <= position < len(tokens) else ""


def _clock(tokens: Sequence[str], start: int) -> tuple[Quantity, int] | None:
    end = start + 1 + (_at(tokens, start + 1) in ("am", "pm"))
    match = _CLOCK.fullmatch("".join(tokens[start:end]))
    if not match or not (match[2] or match[3]):
        return None
    hour = int(match[1]) % 12 + 12 * (match[3] == "pm") if match[3] else int(match[1])
    return Quantity(hour * 60 + int(match[2] or 0), "clock"), end


def _single(tokens: Sequence[str], start: int) -> tuple[Quantity, int] | None:
    unit = _at(tokens, start) if _at(tokens, start) in ("$", "\u20ac", "\u00a3") else ""
    end = start + bool(unit)
    word, following = _at(tokens, end), _at(tokens, end + 1)
    if match := _DIGITS.fullmatch(word):
        if match[2] and match[2] not in _UNITS and match[2] not in _FACTORS:
            return None
        value, end = float(match[1]) * _FACTORS.get(match[2], 1), end + 1
        unit = match[2] if match[2] in _UNITS else unit
    elif word in _NUMBERS:
        value, end = _NUMBERS[word], end + 1
    elif word == "half" and following in ("a", "an"):
        value, end = 0.5, end + 2
    elif word in ("a", "an") and following != "second" and (following in _UNITS or following in _FACTORS):
        value, end = 1, end + 1
    else:
        return None
    value, end = _spelled_on(value, tokens, end)
    if not unit and _at(tokens, end) in _UNITS:
        unit, end = tokens[end], end + 1
    kind, scale = _UNITS.get(unit, (COUNT, 1))
    return Quantity(value * scale, kind, scale), end


def _spelled_on(value: float, tokens: Sequence[str], end: int) -> tuple[float, int]:
    """Through `four` in `twenty four`, and `hundred and fifty` in `two hundred and fifty`."""
    for _ in range(8):
        word, last = _at(tokens, end), tokens[end - 1]
        if word in _FACTORS:
            lower = value % _FACTORS[word] or value
            value += lower * (_FACTORS[word] - 1)
        elif word in _NUMBERS and (last in (*_FACTORS, "and") or _NUMBERS.get(last, 0) >= 20):
            value += _NUMBERS[word]
        elif not (word == "and" and last in _FACTORS and _at(tokens, end + 1) in _NUMBERS):
            break
        end += 1
    return value, end
