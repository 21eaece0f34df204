"""Every judgment on record, rotated ones too, oldest first."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from gatebook.formats import jsonl
from gatebook.git.tree import Tree
from gatebook.judges import rows
from gatebook.judges.layout import Layout
from gatebook.judges.rows import BadLine, Judgment
from gatebook.rows.settings import LedgerEntry, archives_of
from gatebook.rows.store import content

_BLOB_ID = re.compile(r"\s*[0-9a-fA-F]{40}(?:[0-9a-fA-F]{24})?\s*")


class Run(NamedTuple):
    path: str
    line: int
    judgment: Judgment
    # Where the line is malformed, and `judgment` is the unusable reply that stands in for it.
    fault: BadLine | None = None


def files(tree: Tree, layout: Layout, ledgers: Sequence[LedgerEntry]) -> list[str]:
    archives = archives_of(ledgers, layout.runs, tree.files)
    own = tree.resolve(layout.runs)
    return [*sorted(archives - {own}), *([own] if own else [])]


def read(tree: Tree, paths: Sequence[str], unplaced: tuple[str, str]) -> Iterator[Run]:
    """`unplaced` is the rubric and anchors of a malformed line that nothing says more about."""
    for path in paths:
        found = rows.judgments(content(tree, path))
        numbers, position = list(found.by_line), 0
        runs = [Run(path, number, judgment) for number, judgment in found.by_line.items()]
        for fault in found.bad:
            while position < len(numbers) and numbers[position] < fault.line.number:
                position += 1
            around = [found.by_line[number] for number in numbers[max(position - 1, 0) : position + 1]]
            # An archive may hold other ledgers' rows too.
            if around or not jsonl.is_row(fault.line.text) or path == paths[-1]:
                setups = dict.fromkeys(each.setup for each in around) or [(*unplaced, "unknown")]
                stand_ins = dict.fromkeys(_stand_in(fault, setup) for setup in setups)
                runs += (Run(path, fault.line.number, each, fault) for each in stand_ins)
        yield from sorted(runs, key=lambda run: run.line)


def _stand_in(fault: BadLine, setup: tuple[str, str, str]) -> Judgment:
    """It keeps each field of the line that is valid, and takes the rest from a line beside it."""
    fields = {"anchor": "?", "test": rows.ANCHOR, "order": rows.BETTER_FIRST, "replica": 0}
    fields |= dict(zip(("rubric", "anchors", "model"), setup, strict=True))
    judgment = Judgment.model_construct(choice=None, **fields)  # type: ignore[arg-type]
    written = jsonl.lenient(fault.line.text) or {}
    for name in fields.keys() & written.keys():
        if name not in ("rubric", "anchors") or _BLOB_ID.fullmatch(str(written[name])):
            with suppress(ValidationError):
                sample = {**fields, "rubric": "0", "anchors": "0", "choice": None, name: written[name]}
                judgment = judgment.model_copy(update={name: getattr(Judgment.model_validate(sample), name)})
    return judgment
