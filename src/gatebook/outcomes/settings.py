"""The `outcomes` section of the policy, and where outcomes are kept."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from gatebook.formats.sections import Section, any_value, later_in, setting
from gatebook.rows import records
from gatebook.rows.settings import LedgerSettings

LEDGER = ".gatebook/effectiveness.jsonl"
SUPERVIBE_LEDGER = ".supervibe/memory/effectiveness.jsonl"
LEDGERS = (LEDGER, SUPERVIBE_LEDGER)
# The block of an agent's file that holds its last task.
FRONTMATTER_KEY = "effectiveness"


def _no_more_commands(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    return not old or (bool(new) and set(new) <= set(old))


@dataclass(frozen=True)
class OutcomesSettings(Section):
    # A tag only names a cause and never makes a row a success, so adding one loosens nothing.
    blockers: tuple[str, ...] = setting((), "Blocker tags of your own, beside the built-in ones.", any_value)
    receipts: Literal["optional", "required"] = setting(
        "optional",
        "Whether a `success` needs the receipt of a command that passed under `gatebook run`.",
        later_in(("optional", "required")),
    )
    commands: tuple[str, ...] = setting(
        (),
        "The commands whose receipts verify a task, where `*` stands for any text. With none, all do.",
        _no_more_commands,
    )

    def __post_init__(self) -> None:
        if not all(tag.strip() for tag in self.blockers):
            raise ValueError("a tag in `blockers` is blank")
        if not all(command.strip() for command in self.commands):
            raise ValueError("a command in `commands` is blank")

    def counts(self, command: str) -> bool:
        """Return whether a passing run of the command verifies a task."""
        # Brackets are common in test ids, so only `*` is special.
        shapes = (" ".join(each.split()).replace("[", "[[]").replace("?", "[?]") for each in self.commands)
        return not self.commands or any(fnmatchcase(command, shape) for shape in shapes)


def holds_outcomes(ledgers: LedgerSettings, path: str) -> bool:
    """Return whether a file is one of the two ledgers, or a record or an archive of one."""
    return records.as_ledger(path) in LEDGERS or any(
        entry.archives(path) and any(map(entry.covers, LEDGERS)) for entry in ledgers.named
    )
