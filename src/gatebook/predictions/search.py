"""Finding a few tasks' rows in a large ledger, without parsing the others."""

from collections.abc import Iterator, Set
from typing import NamedTuple
from unicodedata import normalize

from gatebook.formats import jsonl
from gatebook.formats.jsonl import Line
from gatebook.predictions.rows import task_id
from gatebook.rows.search import Search


class Hit(NamedTuple):
    task: str
    line: Line
    # Where its line ends in the file.
    end: int


def task_of(row: jsonl.Row | None) -> str | None:
    try:
        return task_id((row or {}).get("taskId"))
    except ValueError:
        return None


def task_search(tasks: Set[str]) -> Search:
    return Search("taskId", tasks, lambda text: normalize("NFC", text.strip()))


def find(data: bytes, tasks: Set[str]) -> Iterator[Hit]:
    for line, end in task_search(tasks).lines_with_ends(data):
        if (task := task_of(jsonl.lenient(line.text))) and task in tasks:
            yield Hit(task, line, end)
