"""What is wrong with one row by itself. The gate, its repairs and `gatebook record` all ask here."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches

from pydantic import ValidationError

from gatebook.formats import jsonl, values
from gatebook.formats.text import quoted
from gatebook.model import Severity
from gatebook.outcomes import blockers, rules
from gatebook.outcomes.decision import Facts
from gatebook.outcomes.row import OutcomeRow
from gatebook.outcomes.settings import OutcomesSettings
from gatebook.rows.row_rules import Problem

_MAX_TAGS_NAMED = 5


class Claims:
    def __init__(self, settings: OutcomesSettings, levels: Mapping[str, Severity | None]) -> None:
        self._known = blockers.known(settings.blockers)
        self._levels = levels

    def problems(self, fields: jsonl.Row) -> list[Problem]:
        """Those that the policy has not switched off."""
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
        yield from _of_success(row) if row.outcome == "success" else _of_setback(row)
        if unknown := [tag for tag in row.blockers if tag not in self._known][:_MAX_TAGS_NAMED]:
            named = ", ".join(map(self._with_nearest, unknown))
            yield Problem(rules.UNKNOWN_BLOCKER, f"unknown blocker {named}")

    def _with_nearest(self, tag: str) -> str:
        near = get_close_matches(tag[:80], self._known, n=1, cutoff=0.8)
        return quoted(tag) + (f" (did you mean {quoted(near[0])}?)" if near else "")


def _of_success(row: OutcomeRow) -> Iterator[Problem]:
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


def _of_setback(row: OutcomeRow) -> Iterator[Problem]:
    if lacking := [f"`{name}`" for name in ("verification", "notes") if getattr(row, name) is None]:
        yield Problem(rules.UNEXPLAINED, f"the `{row.outcome}` row has no {' and no '.join(lacking)}")
