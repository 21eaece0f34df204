"""A limit on the calls to a model."""

import threading
from dataclasses import dataclass

from gatebook.llm.model import Model, Schema, retries_charged_to
from gatebook.model import CannotCheck
from gatebook.wording import counted


class BudgetSpent(CannotCheck):
    """A call was refused before it was made."""


class Budget:
    """Counts calls, among threads and among models. A backend's retry is a call too."""

    def __init__(self, limit: int | None = None) -> None:
        self.limit = limit
        self.calls = 0
        self._lock = threading.Lock()

    def spend(self) -> None:
        with self._lock:
            if self.limit is not None and self.calls >= self.limit:
                cause = f"the budget of {counted(self.limit, 'call')} is spent"
                raise BudgetSpent(cause, "Run the command again, or raise --max-calls.")
            self.calls += 1

    def metered(self, model: Model) -> Model:
        return _Metered(model, self)


@dataclass(frozen=True)
class _Metered:
    model: Model
    budget: Budget

    @property
    def name(self) -> str:
        return self.model.name

    def complete(self, prompt: str, schema: Schema | None = None) -> str:
        self.budget.spend()
        with retries_charged_to(self.budget.spend):
            return self.model.complete(prompt, schema)
