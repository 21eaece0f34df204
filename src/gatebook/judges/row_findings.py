"""The lines of `anchors.jsonl` and `runs.jsonl` that do not count as written."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from gatebook import digests
from gatebook.formats import jsonl
from gatebook.formats.text import quoted
from gatebook.judges import rules
from gatebook.judges.evidence import Evidence
from gatebook.judges.layout import Layout
from gatebook.model import Finding, Severity
from gatebook.rows.capping import capped


class _Fault(NamedTuple):
    finding: Finding
    row: bytes


def of(evidence: Evidence, layout: Layout) -> Iterator[Finding]:
    faults = [*_of_anchors(evidence, layout.anchors), *_of_runs(evidence)]
    for shown in capped(faults, lambda each: (each.finding.rule, each.row, each.finding.severity)):
        finding, key = shown.fault.finding, digests.of(*shown.digests)
        yield replace(finding, message=shown.told(finding.message), key=key, digests=shown.digests)


def _of_anchors(evidence: Evidence, path: str) -> Iterator[_Fault]:
    for line, message, hint in evidence.anchors.bad:
        yield _Fault(rules.INVALID_ANCHOR.finding(path, line.number, message, hint=hint), line.text)
    for number, (anchor, why) in evidence.anchors.idle.items():
        finding = rules.IDLE_ANCHOR.finding(path, number, f"the anchor {quoted(anchor.id)} {why}")
        yield _Fault(finding, anchor.id.encode(errors="replace"))


def _of_runs(evidence: Evidence) -> Iterator[_Fault]:
    counted = {(run.path, run.line) for run in evidence.now.runs}
    malformed = {(run.path, run.line): run.fault for run in evidence.runs if run.fault}
    for place, (line, message, mend) in malformed.items():
        if place in counted:
            # A line that is no JSON object is no part of the ledger, and may be mended at any time.
            cure = None if jsonl.is_row(line.text) else mend
            told = f"{message}, so the row counts as an unusable reply"
            finding = rules.INVALID_RUN.finding(*place, told, hint=cure)
        else:
            hint = "Nothing needs doing: the row is stale, or by another model."
            finding = rules.INVALID_RUN.finding(*place, message, hint=hint, severity=Severity.NOTE)
        yield _Fault(finding, line.text)
    for run, why in evidence.now.doubts():
        finding = rules.DOUBTFUL_RUN.finding(run.path, run.line, f"the row {why}")
        yield _Fault(finding, ascii(run.judgment).encode())
