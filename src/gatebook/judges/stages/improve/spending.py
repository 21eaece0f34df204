"""The calls of one run: counted, limited, shown, and noted so that none is made twice."""

from collections.abc import Iterator
from contextlib import contextmanager

from gatebook.judges.stages.budget import Budget
from gatebook.judges.stages.replies import Replies
from gatebook.llm.model import Model
from gatebook.model import Progress


class Spending:
    def __init__(self, replies: Replies, limit: int | None, progress: Progress) -> None:
        self.replies, self.budget, self._progress = replies, Budget(limit), progress
        self._stage, self._stage_ends_at = "", 0

    @property
    def used(self) -> int:
        """Replayed calls count, so that a resumed run ends where it would have ended without the break."""
        return self.budget.calls + self.replies.replayed

    def calling(self, model: Model, role: str) -> Model:
        return self.replies.remembering(self.budget.metered(model), role)

    def affords(self, calls: int) -> bool:
        return self.budget.limit is None or self.used + calls <= self.budget.limit

    @contextmanager
    def reserving(self, calls: int) -> Iterator[None]:
        """Within the block, the budget is smaller by that many."""
        limit = self.budget.limit
        self.budget.limit = None if limit is None else limit - calls
        try:
            yield
        finally:
            self.budget.limit = limit

    def begin(self, stage: str, calls: int) -> None:
        self._stage, self._stage_ends_at = stage, self.used + calls
        self.show()

    def show(self) -> None:
        self._progress(f"{self._stage}; calls", self.used, max(self.used, self._stage_ends_at))

    def show_ending(self) -> None:
        self._stage = "Keeping the replies under way"
        self.show()
