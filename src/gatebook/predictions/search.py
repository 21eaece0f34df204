"""Finding a few tasks' rows in a large ledger, without parsing the others."""

import heapq
import json
import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from gatebook.formats import jsonl
from gatebook.formats.jsonl import Line
from gatebook.predictions.rows import task_id

_TASK = re.compile(rb'"taskId"[ \t\r]*:[ \t\r]*("[^"\\\n]*(?:\\.[^"\\\n]*)*"|-?[0-9]{1,500})')
# JSON may spell any letter of the key as an escape.
_ESCAPED_LETTER = re.compile(rb"\\u00(?:7[34]|6[14bB]|49)")


class Hit(NamedTuple):
    task: str
    line: Line
    # Where its line starts and ends in the file.
    start: int
    end: int


def task_of(row: jsonl.Row | None) -> str | None:
    try:
        return task_id((row or {}).get("taskId"))
    except ValueError:
        return None


def find(data: bytes, tasks: Container[str]) -> Iterator[Hit]:
    named = (found.start() for found in _TASK.finditer(data) if _named(found[1]) in tasks)
    escaped = (found.start() for found in _ESCAPED_LETTER.finditer(data))
    number, start, end = 1, 0, 0
    for place in heapq.merge(named, escaped):
        if place < end:
            continue
        previous, start = start, data.rfind(b"\n", 0, place) + 1
        end = data.find(b"\n", place) + 1 or len(data)
        number += data.count(b"\n", previous, start)
        text = jsonl.bare(data[start:end])
        if (task := task_of(jsonl.lenient(text))) and task in tasks:
            yield Hit(task, Line(number, text), start, end)


def _named(token: bytes) -> str:
    try:
        return task_id(json.loads(token) if b"\\" in token else token.strip(b'"').decode())
    except ValueError:
        return ""
