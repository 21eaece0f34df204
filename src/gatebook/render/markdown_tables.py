"""The table of gates and the table of subjects."""

from collections.abc import Sequence

from gatebook.model import Finding, Metric, Report, Result, Severity, State
from gatebook.render.markdown_links import Links
from gatebook.render.markdown_text import code, prose, row

# Worst first.
_STATUSES = {"fail": "❌ Blocked", "overridden": "☑️ Waived", "pass": "✅ Passed"}


def is_new_warning(finding: Finding) -> bool:
    return finding.state is State.NEW and finding.severity is Severity.WARNING


def gates(report: Report) -> str:
    lines = [row("Gate", "Result", "Checked", "Errors", "Warnings"), "|:--|:--|--:|--:|--:|"]
    for gate in dict.fromkeys([*report.gates, *(result.gate for result in report.results)]):
        results = [result for result in report.results if result.gate == gate]
        findings = [finding for result in results for finding in result.findings]
        statuses = {result.status for result in results}
        status = next((text for name, text in _STATUSES.items() if name in statuses), "Nothing to check")
        counts = len(results), sum(f.blocks for f in findings), sum(map(is_new_warning, findings))
        lines.append(row(prose(gate), status, *(f"{count:,}" if results else "" for count in counts)))
    return "\n".join(lines)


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
    if isinstance(value, bool):
        shown = "yes" if value else "no"
    else:
        shown = code(value) if isinstance(value, str) else f"{value:,}"
    return f"{prose(name.replace('_', ' '))}&nbsp;{shown}"
