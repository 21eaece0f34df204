"""The table of gates and the table of subjects."""

from collections.abc import Sequence

from gatebook.model import Metric, Report, Result, Table
from gatebook.render.markdown_links import Links
from gatebook.render.markdown_text import code, prose, row

# Worst first.
_STATUSES = {"fail": "❌ Blocked", "overridden": "☑️ Waived", "pass": "✅ Passed"}


def gates(report: Report) -> str:
    lines = [row("Gate", "Result", "Checked", "Errors", "Warnings"), "|:--|:--|--:|--:|--:|"]
    for gate in dict.fromkeys([*report.gates, *(result.gate for result in report.results)]):
        results = [result for result in report.results if result.gate == gate]
        findings = [finding for result in results for finding in result.findings]
        statuses = {result.status for result in results}
        status = next((text for name, text in _STATUSES.items() if name in statuses), "Nothing to check")
        counts = len(results), sum(f.blocks for f in findings), sum(f.warns for f in findings)
        lines.append(row(prose(gate), status, *(f"{count:,}" if results else "" for count in counts)))
    return "\n".join(lines)


def scores(results: Sequence[Result], links: Links, most: int) -> str:
    """Each labelled subject's verdict, and how its score moved. The worst news comes first."""
    lines = [row("Subject", "Verdict", "Score", "Since base"), "|:--|:--|--:|:--|"]
    ranked = sorted(results, key=lambda result: (result.status != "fail", _movement(result) or 0))
    for result in ranked[:most]:
        score = result.standing.score
        shown = "" if score is None else _value(score)
        lines.append(row(links.file(result.subject), prose(str(result.label)), shown, _since_base(result)))
    if len(results) > most:
        lines.append(f"\n*{len(results) - most:,} more not shown here.*")
    return "\n".join(lines)


def of_gate(table: Table, most: int) -> str:
    lines = [row(*map(prose, table.columns)), "|:--" * len(table.columns) + "|"]
    lines += (row(*map(prose, cells)) for cells in table.rows[:most])
    if hidden := table.omitted + len(table.rows[most:]):
        lines.append(f"\n*{hidden:,} more not shown here.*")
    return "\n".join(lines)


def _movement(result: Result) -> float | None:
    now, then = result.standing.score, result.before and result.before.score
    return round(now - then, 4) if isinstance(now, int | float) and isinstance(then, int | float) else None


def _since_base(result: Result) -> str:
    if result.before is None:
        return "new"
    moved, told = _movement(result), []
    if moved:
        told.append(f"{'▲' if moved > 0 else '▼'} {abs(moved):g} from {_value(result.before.score)}")
    elif result.standing.score != result.before.score:
        told.append(
            "had no score" if result.before.score is None else f"scored {_value(result.before.score)}"
        )
    if result.label != result.before.label:
        told.append(f"was {prose(str(result.before.label))}")
    return ", ".join(told) or "unchanged"


def subjects(results: Sequence[Result], links: Links, most: int) -> str:
    lines = [row("Subject", "Gate", "Result", "Measured"), "|:--|:--|:--|:--|"]
    for result in sorted(results, key=lambda result: list(_STATUSES).index(result.status))[:most]:
        status = _STATUSES[result.status]
        if result.label not in (None, result.status):
            status += f" ({prose(str(result.label))})"
        metrics = (_metric(name, value) for name, value in result.metrics.items() if value is not None)
        lines.append(row(links.file(result.subject), prose(result.gate), status, ", ".join(metrics)))
    if len(results) > most:
        lines.append(f"\n*{len(results) - most:,} more not shown here.*")
    return "\n".join(lines)


def _metric(name: str, value: Metric) -> str:
    return f"{prose(name.replace('_', ' '))}&nbsp;{_value(value)}"


def _value(value: Metric) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return code(value) if isinstance(value, str) else f"{value:,}"
