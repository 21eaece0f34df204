"""`surfaces/ID/capture.json`: one run of the agent, and the hashes of what it read and wrote."""

import codecs
import hashlib
import json
from collections.abc import Callable
from typing import Annotated

from pydantic import BaseModel, Field, StrictStr, ValidationError

from gatebook.formats import jsonl, values
from gatebook.formats.errors import Cause, Unreadable
from gatebook.formats.text import decode
from gatebook.formats.values import Text, choice

RECORD, OUTPUT, FETCHED = "capture.json", "output.txt", "fetched"
PLAIN = "plain"
AGAIN = "Restore the file from git, or run `gatebook judge capture` again with --replace."


def _plain(content: bytes) -> bytes:
    """The bytes themselves, but for what a checkout or an editor does to text."""
    if b"\0" in content:
        return content
    return b"\n".join(line.rstrip(b"\r") for line in content.removeprefix(codecs.BOM_UTF8).split(b"\n"))


def _json(content: bytes) -> bytes:
    try:
        return json.dumps(json.loads(content), sort_keys=True).encode()
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


# Records store these names and the hashes that they gave, so none may change.
PROJECTIONS: dict[str, Callable[[bytes], bytes]] = {
    PLAIN: _plain,
    "json": _json,
    "words": lambda content: b" ".join(_plain(content).split()),
}


def digest(content: bytes, projection: str = PLAIN) -> str:
    """Raises ValueError where the content has no such projection."""
    return hashlib.sha256(PROJECTIONS[projection](content)).hexdigest()


class Bound(BaseModel, frozen=True):
    path: Text
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    projection: Annotated[str, choice(*PROJECTIONS)] = PLAIN


class Capture(BaseModel, frozen=True):
    id: Text
    # The program's name alone, since its arguments may hold a key.
    program: StrictStr = ""
    captured_at: StrictStr = ""
    # These two have paths from the capture's folder.
    output: Bound
    surfaces: tuple[Bound, ...] = ()
    # The dataset's files, with paths from the repository's root.
    inputs: tuple[Bound, ...] = ()
    # The `seal` at the time of the run.
    run: StrictStr

    @property
    def seal(self) -> str:
        """One hash over all the others, so that no entry can be carried over from another run's record."""
        entries = [
            sorted((each.path, each.sha256, each.projection) for each in group)
            for group in ([self.output], self.surfaces, self.inputs)
        ]
        return hashlib.sha256(json.dumps([self.id, entries]).encode()).hexdigest()


def read(data: bytes) -> Capture:
    """Raises Unreadable."""
    text = decode(data)
    try:
        return Capture.model_validate(jsonl.strict(text.encode()))
    except ValidationError as error:
        raise Unreadable(Cause.SYNTAX, "; ".join(values.problems(error)), AGAIN) from None
