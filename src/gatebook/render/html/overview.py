"""What the page is drawn from, and its verdicts in a word or two."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from gatebook.engine.gate import Gate, Job
from gatebook.git.history import History
from gatebook.model import CannotCheck, Mode, Report, Result
from gatebook.render.summary import closing_line
from gatebook.wording import counted


class Audit(NamedTuple):
    # The change's report, with what only the audit of the whole history finds.
    report: Report
    history: History
    # Gives the time of a commit.
    time: Callable[[str], str]


@dataclass(frozen=True)
class Overview:
    report: Report
    # When the last commit was made.
    time: str | None
    jobs: Mapping[Gate[Any], Job[Any]]
    audit: Audit | None
    # Why the history was not audited, if it should have been.
    gap: CannotCheck | None

    @property
    def is_complete(self) -> bool:
        """Return whether all that the verdict rests on was checked. A branch's does not rest on the audit."""
        return self.gap is None or self.report.mode is Mode.RANGE


class Verdict(NamedTuple):
    tone: str
    word: str
    detail: str = ""


BLOCKED, PASSED = Verdict("bad", "Blocked"), Verdict("good", "Passed")
WAIVED, NOT_AUDITED = Verdict("warn", "Waived"), Verdict("warn", "Not audited")


def overall(overview: Overview) -> Verdict:
    report = overview.report
    word, _, rest = closing_line(report).partition(": ")
    detail = rest[:1].upper() + rest[1:]
    if report.blocked:
        return BLOCKED._replace(detail=detail)
    if not overview.is_complete:
        return Verdict("warn", "Not fully checked", "Nothing in the files blocks, but history is missing.")
    return Verdict("good" if report.results else "idle", word, detail)


def of_gate(overview: Overview, name: str) -> Verdict:
    gate = next(gate for gate in overview.jobs if gate.name == name)
    results = [result for result in overview.report.results if result.gate == name]
    findings = [finding for result in results for finding in result.findings]
    errors, warnings = sum(f.blocks for f in findings), sum(f.warns for f in findings)
    counts = (errors, "error"), (0 if errors else warnings, "warning")
    told = [counted(len(results), gate.subject_noun), *(counted(*each) for each in counts if each[0])]
    if errors:
        verdict = BLOCKED
    elif gate.is_audited and not overview.is_complete:
        verdict = NOT_AUDITED
    elif not results:
        return Verdict("idle", "Untouched" if overview.report.mode is Mode.RANGE else "None found")
    else:
        verdict = WAIVED if any(result.status == "overridden" for result in results) else PASSED
    return verdict._replace(detail=", ".join(told))


def of_result(result: Result) -> Verdict:
    return {"fail": BLOCKED, "overridden": WAIVED, "pass": PASSED}[result.status]
