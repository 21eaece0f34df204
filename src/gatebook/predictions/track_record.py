"""The latest calibration records, with their scores recomputed."""

from collections import deque
from dataclasses import dataclass

from gatebook.engine.gate import Job
from gatebook.formats import jsonl
from gatebook.predictions import validation
from gatebook.predictions.book import Book
from gatebook.predictions.settings import CALIBRATION, PredictionsSettings
from gatebook.predictions.validation import Scored
from gatebook.rows.store import content

_LATEST = 1000


@dataclass(frozen=True)
class TrackRecord:
    # Oldest first.
    records: list[Scored]
    # Lines before those that were read, and lines among them that are no valid record.
    older: int
    unread: int


def of(job: Job[PredictionsSettings]) -> TrackRecord:
    head = job.change.head
    book = Book(job.change, job.ledgers, CALIBRATION)
    latest: deque[bytes] = deque(maxlen=_LATEST)
    total = 0
    for file in book.files(head):
        for line in () if job.is_excluded(file) else jsonl.lines(content(head, file)):
            if book.owns(file, line.text):
                latest.append(line.text)
                total += 1
    read = (validation.read_record(jsonl.lenient(text) or {}) for text in latest)
    records = [record for record in read if isinstance(record, Scored)]
    return TrackRecord(records, total - len(latest), len(latest) - len(records))
