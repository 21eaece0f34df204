"""The verdict, and each gate's."""

from typing import NamedTuple

from gatebook.model import Mode, Result
from gatebook.render.summary import closing_line
from gatebook.report.ledgers import Ledger
from gatebook.report.overview import Overview
from gatebook.wording import counted


class Verdict(NamedTuple):
    tone: str
    word: str
    detail: str = ""


BLOCKED, PASSED = Verdict("bad", "Blocked"), Verdict("good", "Passed")
WAIVED, NOT_AUDITED = Verdict("warn", "Waived"), Verdict("warn", "Not audited")
_NOUNS = {"ledger": "ledger", "skills": "skill", "intent": "spec", "judges": "judge"}


def overall(overview: Overview) -> Verdict:
    report = overview.report
    word, _, rest = closing_line(report).partition(": ")
    detail = rest[:1].upper() + rest[1:]
    if report.blocked:
        return BLOCKED._replace(detail=detail)
    if not overview.is_complete:
        return Verdict("warn", "Not fully checked", "Nothing in the files blocks, but history is missing.")
    return Verdict("good" if report.results else "idle", word, detail)


def of_gate(overview: Overview, gate: str) -> Verdict:
    results = [result for result in overview.report.results if result.gate == gate]
    findings = [finding for result in results for finding in result.findings]
    errors, warnings = sum(f.blocks for f in findings), sum(f.warns for f in findings)
    counts = (errors, "error"), (0 if errors else warnings, "warning")
    told = [counted(len(results), _NOUNS.get(gate, "file")), *(counted(*each) for each in counts if each[0])]
    if errors:
        verdict = BLOCKED
    elif gate == "ledger" and not overview.is_complete:
        verdict = NOT_AUDITED
    elif not results:
        return Verdict("idle", "Untouched" if overview.report.mode is Mode.RANGE else "None found")
    else:
        verdict = WAIVED if any(result.status == "overridden" for result in results) else PASSED
    return verdict._replace(detail=", ".join(told))


def of_result(result: Result) -> Verdict:
    return {"fail": BLOCKED, "overridden": WAIVED, "pass": PASSED}[result.status]


def of_ledger(overview: Overview, ledger: Ledger) -> Verdict:
    if ledger.result.status == "fail":
        return BLOCKED
    if overview.gap:
        return NOT_AUDITED
    if ledger.faults:
        return Verdict("warn", counted(len(ledger.faults), "past fault"))
    return Verdict("good", "No fault") if ledger.is_committed else Verdict("idle", "No history")
