"""The reports on the refs of one push, as one document."""

import json
from collections.abc import Mapping
from dataclasses import replace

from gatebook.model import Approval, Mode, Report
from gatebook.render import data, formats
from gatebook.render.printable import printable
from gatebook.render.text import View
from gatebook.wording import encodable


def render(reports: Mapping[str, Report], format_name: str, view: View) -> str:
    if format_name == "text":
        return _text(reports, view)
    if format_name == "json":
        return _json(reports)
    return formats.render(_joined(reports), format_name, view)


def _text(reports: Mapping[str, Report], view: View) -> str:
    parts = [f"{printable(ref)}:\n{formats.render(report, 'text', view)}" for ref, report in reports.items()]
    blocked = [printable(ref) for ref, report in reports.items() if report.blocked]
    if blocked and len(reports) > 1:
        parts.append(f"The whole push is blocked, by {', '.join(blocked)}.\n")
    return "\n".join(parts) or "Nothing to check: this push brings no new commits to a branch or tag.\n"


def _json(reports: Mapping[str, Report]) -> str:
    refs = [
        {"ref": encodable(ref), "verdict": report.verdict, "base": report.base, "head": report.head}
        for ref, report in reports.items()
    ]
    document = json.loads(data.render(_joined(reports))) | {"refs": refs}
    owners = (ref for ref, report in reports.items() for _ in report.results)
    for result, ref in zip(document["results"], owners, strict=True):
        result["ref"] = encodable(ref)
    return data.json_text(document)


def _joined(reports: Mapping[str, Report]) -> Report:
    if len(reports) < 2:
        return next(iter(reports.values()), Report(Mode.RANGE, ()))
    first, *_ = each = list(reports.values())
    approvals = sorted((r.approval for r in each if r.approval), key=lambda a: a is not Approval.AWAITING)
    results = tuple(result for report in each for result in report.results)
    return replace(first, results=results, base=None, head=None, approval=next(iter(approvals), None))
