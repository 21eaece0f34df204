"""A change's findings that need approval, and where that approval stands. Never folded away."""

from collections.abc import Iterator
from itertools import islice

from gatebook.engine.policy.rules import APPROVED, NEEDS_APPROVAL
from gatebook.model import Approval, Finding, Report, State
from gatebook.render.markdown_links import Links
from gatebook.render.markdown_text import code, prose
from gatebook.wording import counted

_STATES = {
    Approval.AWAITING: ("⏳", "awaiting approval"),
    Approval.MISSING: ("✋", "not approved yet"),
    Approval.GRANTED: ("👍", "approved"),
    Approval.NOT_REQUIRED: ("☑️", "no approval needed"),
}
_ON_A_PULL_REQUEST = "On a pull request, someone with write access other than its author must approve."


def is_told_here(report: Report, finding: Finding) -> bool:
    is_about_them = finding.needs_approval or finding.rule in (APPROVED.id, NEEDS_APPROVAL.id)
    return report.approval is not None and finding.state is State.NEW and is_about_them


def section(report: Report, links: Links, most: int) -> Iterator[str]:
    if report.approval is None:
        return
    total = sum(1 for _ in report.exceptions())
    icon, state = _STATES[report.approval]
    yield f"### {icon} {counted(total, 'exception')}: {state}"
    lines = [
        f"- {links.file(f.path, f.line)}: {prose(f.message)} <sub>{code(f.rule)}</sub>"
        for f in islice(report.exceptions(), most)
    ]
    if total > len(lines):
        lines.append(f"- *{total - len(lines):,} more not shown here*")
    yield "\n".join(lines)
    decision = next((f for f in report.findings() if f.rule in (APPROVED.id, NEEDS_APPROVAL.id)), None)
    if decision:
        yield f"**Approval:** {prose(decision.message)}."
    if decision and decision.blocks:
        yield f"> **Fix:** {prose(decision.hint)} <sub>{code(decision.rule)}</sub>"
    if report.approval is Approval.AWAITING:
        yield _ON_A_PULL_REQUEST
