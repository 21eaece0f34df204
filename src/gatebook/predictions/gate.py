"""The predictions gate's verdict on the new rows of each ledger."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from gatebook.engine.gate import Job
from gatebook.formats import jsonl
from gatebook.formats.errors import Unreadable
from gatebook.model import Result, Severity
from gatebook.predictions import duplicates, erasures, findings, rules, table, validation
from gatebook.predictions.book import Book, Entry
from gatebook.predictions.findings import Located
from gatebook.predictions.index import Index
from gatebook.predictions.search import task_of
from gatebook.predictions.settings import CALIBRATION, PREDICTIONS, PredictionsSettings
from gatebook.predictions.validation import Fault
from gatebook.predictions.witness import Proof, Testimony, Witness
from gatebook.rows.faults import inspect_files


def check(job: Job[PredictionsSettings], subjects: Sequence[str]) -> Iterator[Result]:
    predictions, records = (Book(job.change, job.ledgers, p) for p in (PREDICTIONS, CALIBRATION))
    if PREDICTIONS in subjects:
        yield _of_predictions(predictions)
    if CALIBRATION in subjects:
        yield _of_records(job, records, predictions)


def _of_predictions(book: Book) -> Result:
    count, wanted = _new_tasks(book)
    found = tuple(findings.of(_faults_of_predictions(Index(book, wanted))))
    inputs = tuple(book.files(book.change.head))
    return Result("predictions", book.path, found, metrics={"new_rows": count}, inputs=inputs)


def _faults_of_predictions(index: Index) -> Iterator[Located]:
    doubtful = {}
    for entry, row in _new_rows(index.book):
        if isinstance(read := validation.read_prediction(row), Fault):
            yield entry, task_of(row), read
        elif duplicates.may_repeat(entry, read.task_id, index):
            doubtful[entry] = read.task_id
    yield from duplicates.among(doubtful, index)


def _of_records(job: Job[PredictionsSettings], book: Book, predictions: Book) -> Result:
    (count, wanted), summary = _new_tasks(book), table.Summary()
    found = tuple(findings.of(_faults(job, Index(book, wanted), Index(predictions, wanted), summary)))
    return Result(
        "predictions",
        book.path,
        found,
        metrics={"new_rows": count, **summary.metrics()},
        inputs=(*book.files(job.change.head), *predictions.files(job.change.head)),
        tables=summary.tables(),
    )


def _faults(
    job: Job[PredictionsSettings], records: Index, predictions: Index, summary: table.Summary
) -> Iterator[Located]:
    """Those of the new records. Each valid one is added to `summary` on the way."""
    witness, doubtful = Witness(predictions, records), {}
    files = records.book.files(job.change.head)
    refused = erasures.refused_actuals(
        inspect_files(job.change, job.ledgers, job.is_excluded, files.__contains__)
    )
    for entry, row in _new_rows(records.book):
        if isinstance(scored := validation.read_record(row), Fault):
            yield entry, task_of(row), scored
            continue
        task = scored.record.task_id
        if duplicates.may_repeat(entry, task, records):
            doubtful[entry] = task
        testimony = witness.testify(scored.record)
        summary.add(scored, testimony.proof)
        erased = erasures.faults(scored.record, refused.get(task, ()))
        for fault in *validation.faults(scored), *_of_proof(job, testimony), *erased:
            yield entry, task, fault
    yield from duplicates.among(doubtful, records)


def _new_tasks(book: Book) -> tuple[int, set[str]]:
    """How many rows are new, and the tasks that they name."""
    count, tasks = 0, set()
    for _, row in _new_rows(book):
        count += 1
        if task := task_of(row):
            tasks.add(task)
    return count, tasks


def _new_rows(book: Book) -> Iterator[tuple[Entry, jsonl.Row]]:
    for entry in book.added():
        with suppress(Unreadable):  # the ledger gate reports it
            yield entry, jsonl.strict(entry.line.text)


def _of_proof(job: Job[PredictionsSettings], testimony: Testimony) -> Iterator[Fault]:
    proof, message, commit = testimony
    severity = Severity.ERROR if job.settings.proof == "required" else Severity.WARNING
    would_block = job.levels.get(rules.UNPROVEN.id, severity) is Severity.ERROR
    if proof is Proof.DIFFERS:
        yield Fault(rules.DIFFERS, message)
    elif proof is Proof.SAME_COMMIT and job.change.landed and would_block:
        yield Fault(rules.SQUASHED, f"{message}, as a squash merge does", commit=commit)
    elif proof is not Proof.PROVEN:
        yield Fault(rules.UNPROVEN, message, severity=severity, commit=commit)
