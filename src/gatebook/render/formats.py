"""The choices of `--format`, for one report or for the reports on a push."""

import importlib
import json
from collections.abc import Mapping
from dataclasses import replace

from gatebook.model import Approval, Mode, Report
from gatebook.render import data, text
from gatebook.render.printable import printable
from gatebook.render.text import View
from gatebook.wording import encodable

# Each module has `render(report)`, and is imported only when it is chosen.
_MODULES = {"json": "data", "markdown": "markdown", "github": "annotations", "sarif": "sarif"}
FORMATS = ("text", *_MODULES)


def render(report: Report, format_name: str, view: text.View | None = None) -> str:
    if format_name == "text":
        return text.render(report, view or text.View())
    return str(importlib.import_module(f"gatebook.render.{_MODULES[format_name]}").render(report))


def render_push(reports: Mapping[str, Report], format_name: str, view: View) -> str:
    """Return the reports on the refs of one push as one document."""
    if format_name == "text":
        return _push_text(reports, view)
    if format_name == "json":
        return _push_json(reports)
    return render(_merged(reports), format_name, view)


def _push_text(reports: Mapping[str, Report], view: View) -> str:
    parts = [f"{printable(ref)}:\n{render(report, 'text', view)}" for ref, report in reports.items()]
    blocked = [printable(ref) for ref, report in reports.items() if report.blocked]
    if blocked and len(reports) > 1:
        parts.append(f"The whole push is blocked, by {', '.join(blocked)}.\n")
    return "\n".join(parts) or "Nothing to check: this push brings no new commits to a branch or tag.\n"


def _push_json(reports: Mapping[str, Report]) -> str:
    refs = [
        {"ref": encodable(ref), "verdict": report.verdict, "base": report.base, "head": report.head}
        for ref, report in reports.items()
    ]
    document = json.loads(data.render(_merged(reports))) | {"refs": refs}
    owners = (ref for ref, report in reports.items() for _ in report.results)
    for result, ref in zip(document["results"], owners, strict=True):
        result["ref"] = encodable(ref)
    return data.json_text(document)


def _merged(reports: Mapping[str, Report]) -> Report:
    if len(reports) < 2:
        return next(iter(reports.values()), Report(Mode.RANGE, ()))
    first, *_ = each = list(reports.values())
    approvals = sorted((r.approval for r in each if r.approval), key=lambda a: a is not Approval.AWAITING)
    results = tuple(result for report in each for result in report.results)
    return replace(first, results=results, base=None, head=None, approval=next(iter(approvals), None))
