"""Reading another run's evidence. A fork wrote it, so each field is checked and none is ever markup."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from gatebook.engine.registry import GATE_NAMES
from gatebook.github.event import COMMIT_ID
from gatebook.model import (
    Approval,
    CannotCheck,
    Finding,
    Metric,
    Mode,
    Report,
    Result,
    Severity,
    Standing,
    State,
    Table,
)
from gatebook.readers import text, yaml
from gatebook.readers.errors import MAX_DOCUMENT_BYTES, Unreadable
from gatebook.render.evidence import RUN_FILE

_CURE = "Open the pull request's own gatebook check: its summary has the report, or says why there is none."

_CommitId = Annotated[str, Field(pattern=f"^(?:{COMMIT_ID.pattern})$")]


class _Finding(BaseModel):
    rule: str
    severity: Severity
    needs_approval: bool = False
    state: State
    path: str
    line: Annotated[int, Field(ge=0, lt=2**32)] | None
    commit: _CommitId | None
    message: str
    hint: str


class _Standing(BaseModel):
    label: str | None
    metrics: Annotated[dict[str, Metric], Field(max_length=50)]


class _Result(_Standing):
    gate: str
    subject: str
    before: _Standing | None = None
    findings: list[_Finding]
    tables: list[Table] = []


class _Evidence(BaseModel):
    version: Literal[1] = Field(alias="schema")
    base: _CommitId | None
    approval: Approval | None = None
    gates: list[str]
    results: list[_Result]


def read(folder: Path) -> Report:
    try:
        evidence = _Evidence.model_validate(yaml.load(text.decode(_content(folder / RUN_FILE))).value)
    except (Unreadable, ValidationError):
        raise _unusable("is not gatebook's evidence") from None
    if not {*evidence.gates, *(result.gate for result in evidence.results)} <= set(GATE_NAMES):
        raise _unusable("names a gate that this version of gatebook lacks")
    results = tuple(map(_result, evidence.results))
    return Report(Mode.RANGE, results, tuple(evidence.gates), evidence.base, approval=evidence.approval)


def _content(path: Path) -> bytes:
    try:
        if path.is_symlink() or not path.is_file():
            raise CannotCheck("the pull request's run left no evidence", _CURE)
        if path.stat().st_size > MAX_DOCUMENT_BYTES:
            raise _unusable(f"is over {MAX_DOCUMENT_BYTES >> 20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise _unusable(f"cannot be read: {error.strerror}") from None


def _result(data: _Result) -> Result:
    findings = tuple(map(_finding, data.findings))
    before = Standing(data.before.label, data.before.metrics) if data.before else None
    return Result(
        data.gate, data.subject, findings, data.label, data.metrics, before=before, tables=tuple(data.tables)
    )


def _finding(data: _Finding) -> Finding:
    severity = Severity.APPROVE if data.needs_approval else data.severity
    return Finding(severity=severity, **data.model_dump(exclude={"needs_approval", "severity"}))


def _unusable(why: str) -> CannotCheck:
    return CannotCheck(f"`{RUN_FILE}` in the run's artifact {why}", _CURE)
