"""Finding a task's rows in the ledgers and their archives, and making the lines to add to them."""

import json
from collections.abc import Iterator, Mapping

from gatebook.engine.project import Project
from gatebook.files import tail
from gatebook.formats import jsonl
from gatebook.formats.errors import Unreadable
from gatebook.git.tree import Tree
from gatebook.model import CannotCheck
from gatebook.predictions import search
from gatebook.predictions.book import is_row_of
from gatebook.rows.settings import archives_of
from gatebook.rows.store import content


def files(project: Project, path: str, tree: Tree | None = None) -> list[str]:
    """The ledger's archives and then the ledger, in `tree` or else on disk."""

    def on_disk(folder: str) -> Iterator[str]:
        found = (project.root / folder).rglob("*")
        return (file.relative_to(project.root).as_posix() for file in found if file.is_file())

    archives = archives_of(project.settings.ledgers, path, tree.files if tree else on_disk)
    return [*sorted(archives - {path}), path]


def of_task(project: Project, path: str, task: str, tree: Tree | None = None) -> Iterator[jsonl.Row]:
    """The task's rows, oldest first, whether or not the rest of each is valid."""
    wanted = search.task_search({task})
    for file in files(project, path, tree):
        if tree:
            texts = [line.text for line in wanted.lines(content(tree, file))]
        else:
            texts = list(tail.lines(project.root / file, wanted))[::-1]
        for row in filter(None, map(jsonl.lenient, texts)):
            if search.task_of(row) == task and (file == path or is_row_of(path, row)):
                yield row


def line(row: Mapping[str, object]) -> bytes:
    """Raises CannotCheck for a row that the ledger gate would refuse."""
    try:
        text = json.dumps(row, ensure_ascii=False).encode()
        jsonl.strict(text)
    except UnicodeEncodeError:
        raise CannotCheck("some of the text is not valid UTF-8", "Give it as UTF-8.") from None
    except Unreadable as error:
        raise CannotCheck(error.message, error.hint) from None
    return text


def given(**fields: object) -> jsonl.Row:
    """The fields that say something."""
    return {key: value for key, value in fields.items() if value not in (None, "", [])}
