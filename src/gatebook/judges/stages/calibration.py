"""What a calibration is asked to do, and what came of it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from gatebook.judges.stages.rechecking import Comparison


@dataclass(frozen=True)
class Request:
    replicas: int
    jobs: int
    max_calls: int | None = None
    held_out: bool = False
    dry_run: bool = False


class Ending(StrEnum):
    FINISHED = "finished"
    DRY_RUN = "dry-run"
    BUDGET = "budget"
    INTERRUPTED = "interrupted"
    FAILED = "failed"


@dataclass
class Calibration:
    judge: str
    model: str
    # Judgments: all that the run consists of, those made just now, and those still to make.
    planned: int
    made: int = 0
    remaining: int = 0
    calls: int = 0
    ending: Ending = Ending.DRY_RUN
    # Why it did not finish, and what to do about that.
    cause: str | None = None
    cure: str | None = None
    # With the keys of `judge stats`, from the rows that the gate counts.
    stats: dict[str, Any] | None = None
    held_out: Comparison | None = None
    trust: str | None = None
    reasons: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    report: str | None = None
    next_step: str | None = None
    warnings: list[str] = field(default_factory=list)
