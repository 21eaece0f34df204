"""The report as plain data: the JSON output, and the body of the evidence."""

import json

from gatebook.model import Finding, Report, Result, Table
from gatebook.wording import encodable

SCHEMA = 1


def render(report: Report) -> str:
    return json_text(as_data(report))


def json_text(data: object) -> str:
    # A CI runner obeys `##[command]` anywhere in a line; the escape reads back as the same text.
    return json.dumps(data, indent=2).replace("##[", "##\\u005b") + "\n"


def as_data(report: Report) -> dict[str, object]:
    return {
        "schema": SCHEMA,
        "verdict": report.verdict,
        "mode": report.mode.value,
        "base": report.base,
        "head": report.head,
        "approval": report.approval and report.approval.value,
        "gates": list(report.gates),
        "results": [_result(result) for result in report.results],
    }


def _result(result: Result) -> dict[str, object]:
    return {
        "gate": result.gate,
        "subject": encodable(result.subject),
        "status": result.status,
        "label": result.label,
        "metrics": dict(result.metrics),
        "before": result.before and {"label": result.before.label, "metrics": dict(result.before.metrics)},
        "findings": [_finding(finding) for finding in result.findings],
        "tables": [_table(table) for table in result.tables],
    }


def _table(table: Table) -> dict[str, object]:
    return {
        "title": encodable(table.title),
        "columns": list(map(encodable, table.columns)),
        "rows": [list(map(encodable, row)) for row in table.rows],
        "omitted": table.omitted,
    }


def _finding(finding: Finding) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "severity": finding.severity.reported.value,
        **({"needs_approval": True} if finding.needs_approval else {}),
        "state": finding.state.value,
        "path": encodable(finding.path),
        "line": finding.line,
        "commit": finding.commit,
        "message": encodable(finding.message),
        "hint": encodable(finding.hint),
    }
