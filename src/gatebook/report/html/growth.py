"""The chart of a ledger's growth."""

from typing import NamedTuple

from markupsafe import Markup

from gatebook.ledger.rules import REVERTED
from gatebook.model import Finding, State
from gatebook.report.html.axis import Axis
from gatebook.report.ledgers import Growth, Mark


class Chart(NamedTuple):
    axis: Axis
    # An SVG path in a box of 100 by 100. As plain text, a long one would be clipped.
    line: Markup
    # Each with its x and y. What blocks is drawn last, on top.
    marks: list[tuple[float, float, Mark]]


def chart(growth: Growth) -> Chart:
    axis = Axis.reaching(max(point.lines for point in growth.points))

    def x(position: int) -> float:
        return round(100 * position / max(growth.versions - 1, 1), 1)

    def y(position: int) -> float:
        return axis.down(min(growth.points, key=lambda point: abs(point.position - position)).lines)

    corners = [f"{x(point.position):g},{axis.down(point.lines):g}" for point in growth.points]
    line = Markup("M") + " ".join(corners) + (" H100" if growth.versions == 1 else "")
    return Chart(axis, line, [(x(mark.position), y(mark.position), mark) for mark in reversed(growth.marks)])


def standing(fault: Finding) -> tuple[str, str]:
    """A fault's tone, and its state in a word or two."""
    if fault.blocks:
        return "bad", "blocks"
    if fault.rule == REVERTED.id:
        return "warn", "put back"
    return "warn", "waived" if fault.state is State.WAIVED else "does not block"
