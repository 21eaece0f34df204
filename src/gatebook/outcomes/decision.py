"""The decision tree: from what happened in a task, to its outcome and blockers."""

from collections.abc import Iterator
from dataclasses import dataclass

SUCCESS_FROM = 9
PARTIAL_FROM = 7


@dataclass(frozen=True)
class Facts:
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
        if self.abandoned or (self.confidence is not None and self.confidence < PARTIAL_FROM):
            return "failed"
        return "partial" if any(self.shortfalls()) else "success"

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why the outcome is no better."""
        is_low = self.confidence is not None and self.confidence < PARTIAL_FROM
        return tuple(self.shortfalls(PARTIAL_FROM if is_low else SUCCESS_FROM))

    def shortfalls(self, bar: int = SUCCESS_FROM) -> Iterator[str]:
        """What keeps the task from being a success."""
        if self.abandoned:
            yield "the task was abandoned"
        if self.confidence is None:
            yield "no confidence is given"
        elif self.confidence < bar:
            yield f"confidence is {self.confidence}, under {bar}"
        if not self.is_verified:
            yield "no verification is named"
        if self.corrections and not self.polish_only:
            yield f"the user made {self.corrections} correction{'s' * (self.corrections > 1)}"

    def blockers(self) -> list[str]:
        follows = {
            # An agent that gave up has not claimed to be done.
            "missing-verification": not (self.is_verified or self.abandoned),
            "user-correction": self.corrections > 0,
            "missing-context": self.skipped_context,
            "missing-confidence-footer": self.no_confidence_footer,
        }
        return [tag for tag, applies in follows.items() if applies]
