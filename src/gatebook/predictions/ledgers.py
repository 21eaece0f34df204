"""The commands' access to the ledgers: reading a task's rows, and encoding new ones."""

import json
from collections.abc import Mapping

from gatebook.engine.project import Project
from gatebook.formats import jsonl
from gatebook.formats.errors import Unreadable
from gatebook.git.tree import Tree
from gatebook.model import CannotCheck
from gatebook.predictions.rows import PredictionRow, is_row_of, task_of, task_search
from gatebook.predictions.settings import PREDICTIONS
from gatebook.predictions.validation import Fault, read_prediction
from gatebook.rows.reader import TreeReader


def task_rows(
    project: Project, path: str, task: str, tree: Tree | None = None
) -> list[tuple[str, jsonl.Row]]:
    """Return the task's rows with their files, oldest first, in `tree` or else on disk, valid or not."""
    ledger = TreeReader(tree, path, project.settings.ledgers) if tree else project.ledger(path)
    rows = ((file, jsonl.lenient(text) or {}) for file, text in ledger.newest_first(task_search({task})))
    own = ((file, row) for file, row in rows if task_of(row) == task)
    return [(file, row) for file, row in own if not ledger.is_archive(file) or is_row_of(path, row)][::-1]


def first_prediction(
    project: Project, task: str, tree: Tree | None = None
) -> tuple[str, PredictionRow | Fault | None]:
    """Return a file and the task's first valid prediction in it, or else an invalid one's fault."""
    found = [(file, read_prediction(row)) for file, row in task_rows(project, PREDICTIONS, task, tree)]
    return min(found, key=lambda each: isinstance(each[1], Fault)) if found else (PREDICTIONS, None)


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
