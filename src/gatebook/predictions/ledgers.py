"""The commands' access to the ledgers: reading a task's rows, and encoding new ones."""

import json
from collections.abc import Iterator, Mapping

from gatebook.engine.project import Project
from gatebook.files import tail
from gatebook.formats import jsonl
from gatebook.formats.errors import Unreadable
from gatebook.git.tree import Tree
from gatebook.model import CannotCheck
from gatebook.predictions.rows import PredictionRow, is_row_of, task_of, task_search
from gatebook.predictions.settings import PREDICTIONS
from gatebook.predictions.validation import Fault, read_prediction
from gatebook.rows.settings import archives_of
from gatebook.rows.store import content


def files(project: Project, path: str, tree: Tree | None = None) -> list[str]:
    """Return the ledger's archives and then the ledger, in `tree` or else on disk."""

    def on_disk(folder: str) -> Iterator[str]:
        found = (project.root / folder).rglob("*")
        return (file.relative_to(project.root).as_posix() for file in found if file.is_file())

    archives = archives_of(project.settings.ledgers, path, tree.files if tree else on_disk)
    return [*sorted(archives - {path}), path]


def task_rows(project: Project, path: str, task: str, tree: Tree | None = None) -> Iterator[jsonl.Row]:
    """Yield the task's rows, oldest first, whether or not they are valid."""
    wanted = task_search({task})
    for file in files(project, path, tree):
        if tree:
            texts = [encode_row.text for encode_row in wanted.lines(content(tree, file))]
        else:
            texts = list(tail.lines(project.root / file, wanted))[::-1]
        for row in filter(None, map(jsonl.lenient, texts)):
            if task_of(row) == task and (file == path or is_row_of(path, row)):
                yield row


def first_prediction(project: Project, task: str, tree: Tree | None = None) -> PredictionRow | Fault | None:
    """Return the task's first valid prediction, in `tree` or on disk, or else an invalid one's fault."""
    found = [read_prediction(row) for row in task_rows(project, PREDICTIONS, task, tree)]
    return min(found, key=lambda read: isinstance(read, Fault), default=None)


def encode_row(row: Mapping[str, object]) -> bytes:
    """Return a row as a line, or raise CannotCheck if the ledger gate would refuse it."""
    try:
        text = json.dumps(row, ensure_ascii=False).encode()
        jsonl.strict(text)
    except UnicodeEncodeError:
        raise CannotCheck("some of the text is not valid UTF-8", "Give it as UTF-8.") from None
    except Unreadable as error:
        raise CannotCheck(error.message, error.hint) from None
    return text


def without_empty(**fields: object) -> jsonl.Row:
    """Return the fields that have a value."""
    return {key: value for key, value in fields.items() if value not in (None, "", [])}
