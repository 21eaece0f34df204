"""The outcome that a task's facts earn, and the checks of a single row's claim.

The gate, `gatebook fix` and `gatebook record` all use these, so that they agree.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from pydantic import ValidationError

from gatebook.formats import jsonl, values
from gatebook.formats.text import quoted
from gatebook.model import Severity
from gatebook.outcomes import row as blockers
from gatebook.outcomes import rules
from gatebook.outcomes.row import OutcomeRow
from gatebook.outcomes.settings import OutcomesSettings
from gatebook.rows.row_rules import Problem

_MAX_TAGS_NAMED = 5
_SUCCESS_FROM = 9
_PARTIAL_FROM = 7


@dataclass(frozen=True)
class Facts:
    """What happened in a task, from which its outcome and blockers follow."""

    confidence: float | None
    # A command checked the work, or the task was read-only.
    is_verified: bool
    corrections: int = 0
    polish_only: bool = False
    abandoned: bool = False
    skipped_context: bool = False
    no_confidence_footer: bool = False

    @property
    def outcome(self) -> str:
        if self.abandoned or (self.confidence is not None and self.confidence < _PARTIAL_FROM):
            return "failed"
        return "partial" if any(self.shortfalls()) else "success"

    @property
    def reasons(self) -> tuple[str, ...]:
        """Return why the outcome is no better."""
        is_low = self.confidence is not None and self.confidence < _PARTIAL_FROM
        return tuple(self.shortfalls(_PARTIAL_FROM if is_low else _SUCCESS_FROM))

    def shortfalls(self, threshold: int = _SUCCESS_FROM) -> Iterator[str]:
        """Yield what keeps the task from being a success."""
        if self.abandoned:
            yield "the task was abandoned"
        if self.confidence is None:
            yield "no confidence is given"
        elif self.confidence < threshold:
            yield f"confidence is {self.confidence}, under {threshold}"
        if not self.is_verified:
            yield "no verification is named"
        if self.corrections and not self.polish_only:
            yield f"the user made {self.corrections} correction{'s' * (self.corrections > 1)}"

    def blockers(self) -> list[str]:
        """Return the blocker tags that follow from the facts."""
        follows = {
            # An agent that gave up has not claimed to be done.
            "missing-verification": not (self.is_verified or self.abandoned),
            "user-correction": self.corrections > 0,
            "missing-context": self.skipped_context,
            "missing-confidence-footer": self.no_confidence_footer,
        }
        return [tag for tag, applies in follows.items() if applies]


class ClaimChecker:
    """The checks of a row by itself, at the levels that the policy gives their rules."""

    def __init__(self, settings: OutcomesSettings, levels: Mapping[str, Severity | None]) -> None:
        self._known = blockers.known_blockers(settings.blockers)
        self._levels = levels

    def problems(self, fields: jsonl.Row) -> list[Problem]:
        """Return the row's problems, without those that the policy has switched off."""
        return [problem for problem in self._all_problems(fields) if self._level(problem)]

    def is_error(self, problem: Problem) -> bool:
        return self._level(problem) is Severity.ERROR

    def rejects(self, text: bytes) -> bool:
        fields = jsonl.lenient(text)
        return fields is not None and any(map(self.is_error, self.problems(fields)))

    def _level(self, problem: Problem) -> Severity | None:
        return self._levels.get(problem.rule.id, problem.rule.severity)

    def _all_problems(self, fields: jsonl.Row) -> Iterator[Problem]:
        try:
            row = OutcomeRow.model_validate(fields)
        except ValidationError as error:
            yield Problem(rules.INVALID_ROW, "; ".join(values.problems(error)))
            return
        yield from _success_problems(row) if row.outcome == "success" else _failure_problems(row)
        if unknown := [tag for tag in row.blockers if tag not in self._known][:_MAX_TAGS_NAMED]:
            named = ", ".join(map(self._with_nearest, unknown))
            yield Problem(rules.UNKNOWN_BLOCKER, f"unknown blocker {named}")

    def _with_nearest(self, tag: str) -> str:
        near = get_close_matches(tag[:80], self._known, n=1, cutoff=0.8)
        return quoted(tag) + (f" (did you mean {quoted(near[0])}?)" if near else "")


def _success_problems(row: OutcomeRow) -> Iterator[Problem]:
    facts = Facts(row.confidence, bool(row.verification), row.corrections, polish_only=bool(row.notes))
    claim = f"{quoted(row.agent)} claims `success`"
    if shortfalls := list(facts.shortfalls()):
        hint = f"Change `outcome` to `{facts.outcome}`, and say why in `notes`."
        if row.corrections and not row.notes:
            hint += " Corrections that were only polish need `notes` too."
        message = f"{claim}, but {' and '.join(shortfalls)}"
        yield Problem(rules.UNEARNED_SUCCESS, message, f"{hint} {rules.MEND}")
    elif row.corrections:
        message = f"{claim} although the user corrected it: {quoted(row.notes or '')}"
        yield Problem(rules.CORRECTED_SUCCESS, message)


def _failure_problems(row: OutcomeRow) -> Iterator[Problem]:
    if lacking := [f"`{name}`" for name in ("verification", "notes") if getattr(row, name) is None]:
        yield Problem(rules.UNEXPLAINED, f"the `{row.outcome}` row has no {' and no '.join(lacking)}")
