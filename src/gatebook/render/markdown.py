"""The report as Markdown: the verdict, the gates, what blocks and its cure, and the rest folded away."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from gatebook import __version__
from gatebook.engine.policy.rules import NEEDS_APPROVAL
from gatebook.model import CannotCheck, Finding, Mode, Report, Severity, State
from gatebook.render import markdown_exceptions as exceptions
from gatebook.render import markdown_tables as tables
from gatebook.render.markdown_findings import listing
from gatebook.render.markdown_links import Links
from gatebook.render.markdown_text import prose
from gatebook.render.summary import closing_line
from gatebook.wording import counted


@dataclass(frozen=True)
class _Detail:
    """How many items are listed. Counts are always whole."""

    blocking: int
    per_rule: int
    folded: int


# What is not folded stays short.
_MAX_ROWS = 25
_EVERYTHING = _Detail(sys.maxsize, sys.maxsize, sys.maxsize)
# Tried in turn until one fits. What blocks is the last to go.
_SHORTER = (
    _Detail(1000, 10, 1000),
    _Detail(200, 10, 100),
    _Detail(100, 5, 20),
    _Detail(100, 3, 0),
    _Detail(30, 3, 0),
    _Detail(5, 1, 0),
    _Detail(0, 0, 0),
)

_FOLDS: tuple[tuple[str, str, Callable[[Finding], bool]], ...] = (
    ("warning", "⚠️ {}", lambda f: f.warns),
    ("finding", "☑️ {} waived", lambda f: f.state is State.WAIVED),
    ("note", "💬 {}", lambda f: f.state is State.NEW and f.severity is Severity.NOTE),
    ("finding", "🕓 {} from before this change", lambda f: f.state is State.EXISTING),
)


def render(report: Report) -> str:
    return _page(report, Links(), report.head, _EVERYTHING)


def render_within(outcome: Report | CannotCheck, max_bytes: int, links: Links, head: str | None) -> str:
    """As much as fits, with repetitive findings counted. `head` is the commit as its author knows it."""
    if isinstance(outcome, CannotCheck):
        return _no_verdict(outcome, links, head)
    for detail in _SHORTER:
        page = _page(outcome, links, head, detail)
        if len(page.encode()) <= max_bytes:
            break
    return page


def _page(report: Report, links: Links, head: str | None, detail: _Detail) -> str:
    parts = [f"## {_headline(report)}"]
    if report.results:
        parts += [tables.gates(report), *exceptions.section(report, links, detail.blocking)]
        parts += [
            *_blocking(report, links, detail),
            *_scores(report, links, detail),
            *_gates_own(report, links, detail),
            *_folds(report, links, detail),
        ]
    else:
        parts.append(closing_line(report))
    checked = [f"checked {links.commit(head)}"] if head else []
    if head and report.base:
        checked[0] += f" against {links.commit(report.base)}"
    explain = ["`gatebook explain RULE` gives a rule's reasons"] if any(report.findings()) else []
    return _joined([*parts, _footer(links, [*checked, *explain])])


def _headline(report: Report) -> str:
    blocking = [finding.rule for finding in report.findings() if finding.blocks]
    if blocking == [NEEDS_APPROVAL.id]:
        return "✋ gatebook: blocked until approved"
    if blocking:
        return f"❌ gatebook: blocked by {counted(len(blocking), 'error')}"
    warnings = sum(f.warns and not exceptions.is_told_here(report, f) for f in report.findings())
    waived = sum(finding.state is State.WAIVED for finding in report.findings())
    excepted = sum(1 for _ in report.exceptions()) if report.approval else 0
    counts = (excepted, "exception"), (warnings, "warning"), (waived, "waived finding")
    remarks = [counted(n, noun) for n, noun in counts if n]
    return "✅ gatebook: passed" + (f", with {' and '.join(remarks)}" if remarks else "")


def _blocking(report: Report, links: Links, detail: _Detail) -> Iterator[str]:
    def wanted(finding: Finding) -> bool:
        return finding.blocks and finding.rule != NEEDS_APPROVAL.id

    if any(map(wanted, report.findings())):
        yield "### What to fix"
        yield from listing(report.results, wanted, links, most=detail.blocking, per_rule=detail.per_rule)


def _scores(report: Report, links: Links, detail: _Detail) -> Iterator[str]:
    labelled = [result for result in report.results if result.label]
    if labelled and detail.folded and report.mode in (Mode.RANGE, Mode.STAGED):
        yield "### Scores"
        yield tables.scores(labelled, links, min(detail.folded, _MAX_ROWS))


def _gates_own(report: Report, links: Links, detail: _Detail) -> Iterator[str]:
    own = [(result, table) for result in report.results for table in result.tables if table.rows]
    for result, table in own[: min(detail.folded, _MAX_ROWS)]:
        yield f"### {prose(table.title)} <sub>{links.file(result.subject)}</sub>"
        yield tables.of_gate(table, min(detail.folded, _MAX_ROWS))


def _folds(report: Report, links: Links, detail: _Detail) -> Iterator[str]:
    untold = [
        replace(result, findings=tuple(f for f in result.findings if not exceptions.is_told_here(report, f)))
        for result in report.results
    ]
    for noun, title, wanted in _FOLDS:
        if total := sum(wanted(finding) for result in untold for finding in result.findings):
            body = listing(untold, wanted, links, most=detail.folded, per_rule=detail.per_rule)
            yield _fold(title.format(counted(total, noun)), body)
    if detail.folded:
        title = f"📋 {counted(len(report.results), 'subject')} checked"
        yield _fold(title, [tables.subjects(report.results, links, detail.folded)])


def _no_verdict(error: CannotCheck, links: Links, head: str | None) -> str:
    return _joined(
        [
            "## ⛔ gatebook: could not check",
            "There is no verdict on this change, so the job fails.",
            f"**Cause:** {prose(error.cause)}",
            f"**Fix:** {prose(error.cure)}",
            _footer(links, [f"run for {links.commit(head)}"] if head else []),
        ]
    )


def _fold(title: str, paragraphs: Iterable[str]) -> str:
    return _joined([f"<details>\n<summary>{title}</summary>", *paragraphs]) + "\n</details>"


def _footer(links: Links, notes: list[str]) -> str:
    run = [f"[full log]({links.run_url})"] if links.run_url else []
    return f"<sub>{' · '.join([f'gatebook {__version__}', *notes, *run])}</sub>"


def _joined(paragraphs: Iterable[str]) -> str:
    return "\n\n".join(paragraphs) + "\n"
