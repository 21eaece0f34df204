"""The `predictions` section of the policy, and where predictions and records are kept."""

from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Literal

from gatebook.formats.sections import Section, any_value, later_in, setting
from gatebook.git import paths
from gatebook.rows import records
from gatebook.rows.settings import READ_BY_NAME

PREDICTIONS = ".gatebook/predictions.jsonl"
CALIBRATION = ".gatebook/calibration.jsonl"
REFLECTIONS = ".gatebook/reflections.jsonl"
LEARNINGS = ".claude/context/memory/learnings.md"
# Names the records that `rollup` has noted in the learnings and the events, and has yet to fold.
NOTED = ".gatebook/noted.json"
# Gates read these, so an event line among their rows would block the next commit.
_READ_BY_GATES = (*READ_BY_NAME, *records.FOLDERS, NOTED, ".gatebook.yml", ".gatebook.yaml")


@dataclass(frozen=True)
class PredictionsSettings(Section):
    proof: Literal["optional", "required"] = setting(
        "optional",
        "Whether a record blocks when no earlier commit holds its prediction.",
        later_in(("optional", "required")),
    )
    events: str | None = setting(
        None, "A file of the repository to which `gatebook reflect` appends an event line.", any_value
    )

    def __post_init__(self) -> None:
        if self.events is not None:
            _checked_path(self.events)

    @property
    def events_path(self) -> str | None:
        """Return the events file's path from the repository's root, with forward slashes."""
        return None if self.events is None else _checked_path(self.events)


def _checked_path(written: str) -> str:
    path = PureWindowsPath(written.strip())
    if path.anchor or ".." in path.parts or written.strip().startswith("~"):
        raise ValueError(f"`events` must be a path inside the repository, not `{written}`")
    if not path.parts or written.strip().endswith(("/", "\\")) or not written.isprintable():
        raise ValueError("`events` must name a file, such as `logs/events.jsonl`")
    # Windows opens `.git` under these names too.
    if any(part.partition(":")[0].rstrip(". ").lower() in (".git", "git~1") for part in path.parts):
        raise ValueError("`events` must not be inside `.git`")
    joined = paths.join(*path.parts)
    if records.as_ledger(joined.lower()) in _READ_BY_GATES:
        raise ValueError(f"`events` needs a file of its own, not `{joined}`")
    return joined
