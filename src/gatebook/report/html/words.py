"""Users' text and numbers, as the page shows them."""

import re
from decimal import ROUND_DOWN, Decimal

from markupsafe import Markup, escape

from gatebook.render.printable import printable
from gatebook.wording import clipped_in_middle

_LONGEST = 600
_CODE_SPAN = re.compile("`([^`]+)`")


def shown(value: object) -> object:
    """Every value passes through here on its way into the page, before it is escaped."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return _clipped(value)


def prose(text: str) -> Markup:
    """A sentence with `code` in backticks."""
    parts = enumerate(_CODE_SPAN.split(_clipped(text)))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if n % 2 else escape(part) for n, part in parts
    )


def number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) and value < 10**12 else f"{float(value):,.6g}"


def places(value: float | Decimal, count: int = 2) -> str:
    """Rounded down, so that a score just under a bar never looks as if it met it."""
    return str(Decimal(str(value)).quantize(Decimal(10) ** -count, ROUND_DOWN))


def _clipped(text: str) -> str:
    return printable(clipped_in_middle(text, _LONGEST))
