"""What became of one run of a test file, in words that are the same each time."""

import signal
from dataclasses import dataclass

from pydantic import BaseModel, ValidationError

from gatebook.skills.proof import Mishap

MAX_OUTPUT_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Outcome:
    # None for a pass.
    mishap: Mishap | None = None
    detail: str = ""
    line: int | None = None
    needs_pytest: bool = False
    seconds: float = 0
    # Whether the gutted behaviour was called.
    reached: bool = False


class _Failure(BaseModel):
    test: str | None
    line: int | None
    error: str | None
    module: str | None
    status: int | None


class _Report(BaseModel):
    passed: int
    failure: _Failure | None
    needs_pytest: bool


def read(ending: str, written: bytes, limit: float) -> Outcome:
    """From the warden's last word and the harness's report."""
    if ending == "hung":
        return Outcome(Mishap.HUNG, f"the file did not end within the limit of {limit:g} s")
    if ending == "flooded":
        return Outcome(Mishap.FLOODED, f"the file printed more than {MAX_OUTPUT_BYTES // 2**20} MiB")
    if not ending.lstrip("-").isdigit():
        return Outcome(Mishap.CRASHED, "the process that watched the test was stopped")
    if (status := int(ending)) < 0:
        names = {number.value: number.name for number in signal.Signals}
        return Outcome(Mishap.CRASHED, f"the file was ended by {names.get(-status, f'signal {-status}')}")
    try:
        report = _Report.model_validate_json(written)
    except ValidationError:
        return Outcome(Mishap.CRASHED, f"Python exited with status {status} before the tests had ended")
    if report.needs_pytest:
        return Outcome(Mishap.FAILED, "the file needs pytest", needs_pytest=True)
    if report.failure:
        return Outcome(Mishap.FAILED, _described(report.failure), report.failure.line)
    if status:
        return Outcome(Mishap.CRASHED, f"Python exited with status {status} after the tests had ended")
    return (
        Outcome() if report.passed else Outcome(Mishap.EMPTY, "the file has no test, or each one is skipped")
    )


def _described(failure: _Failure) -> str:
    """An exception's own text is left out: it may hold a time, an address or a temporary path."""
    who = _quoted(failure.test) if failure.test else "the file"
    if failure.module:
        return f"{who} needs the module {_quoted(failure.module)}, which the tests' Python cannot find"
    if failure.error:
        return f"{who} raised {_quoted(failure.error)}"
    return f"{who} exited with status {failure.status}" if failure.status else f"{who} passed unexpectedly"


def _quoted(name: str) -> str:
    return f"`{name[:100].replace('`', '')}`"
