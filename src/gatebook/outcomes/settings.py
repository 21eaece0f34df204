"""The `outcomes` section of the policy, and where outcomes are kept."""

from dataclasses import dataclass

from gatebook.formats.sections import Section, any_value, setting
from gatebook.rows import records
from gatebook.rows.settings import LedgerSettings

LEDGER = ".gatebook/effectiveness.jsonl"
SUPERVIBE_LEDGER = ".supervibe/memory/effectiveness.jsonl"
LEDGERS = (LEDGER, SUPERVIBE_LEDGER)


@dataclass(frozen=True)
class OutcomesSettings(Section):
    # A tag only names a cause and never makes a row a success, so adding one loosens nothing.
    blockers: tuple[str, ...] = setting((), "Blocker tags of your own, beside the built-in ones.", any_value)

    def __post_init__(self) -> None:
        if not all(tag.strip() for tag in self.blockers):
            raise ValueError("a tag in `blockers` is blank")


def holds_outcomes(ledgers: LedgerSettings, path: str) -> bool:
    """Return whether a file is one of the two ledgers, or a record or an archive of one."""
    return records.as_ledger(path) in LEDGERS or any(
        entry.archives(path) and any(map(entry.covers, LEDGERS)) for entry in ledgers.named
    )
