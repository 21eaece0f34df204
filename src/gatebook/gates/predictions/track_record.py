"""The latest calibration records, with their scores recomputed."""

from collections import deque
from dataclasses import dataclass

from gatebook.gates.base import Job
from gatebook.gates.ledger.store import content
from gatebook.gates.predictions import Terms, validation
from gatebook.gates.predictions.book import Book
from gatebook.gates.predictions.settings import CALIBRATION
from gatebook.gates.predictions.validation import Scored
from gatebook.readers import jsonl

_LATEST = 1000


@dataclass(frozen=True)
class TrackRecord:
    # Oldest first.
    records: list[Scored]
    # Lines before those that were read, and lines among them that are no valid record.
    older: int
    unread: int


def of(job: Job[Terms]) -> TrackRecord:
    head = job.change.head
    book = Book(job.change, job.settings.ledgers, CALIBRATION)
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
