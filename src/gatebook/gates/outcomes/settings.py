"""The `outcomes` section of the policy, and where outcomes are kept."""

from dataclasses import dataclass, field

from gatebook.gates.ledger.settings import LedgerSettings
from gatebook.gates.settings import Section, any_value, setting

LEDGER = ".gatebook/effectiveness.jsonl"
SUPERVIBE_LEDGER = ".supervibe/memory/effectiveness.jsonl"
LEDGERS = (LEDGER, SUPERVIBE_LEDGER)


@dataclass(frozen=True)
class OutcomesSettings(Section):
    # A tag names a cause and can earn no success, so adding one is no loosening.
    blockers: tuple[str, ...] = setting((), "Blocker tags of your own, beside the built-in ones.", any_value)

    def __post_init__(self) -> None:
        if not all(tag.strip() for tag in self.blockers):
            raise ValueError("a tag in `blockers` is blank")


@dataclass(frozen=True)
class OutcomesPolicy:
    """The gate's own section, and the ledger settings that say where rows are archived."""

    section: OutcomesSettings = field(default_factory=OutcomesSettings)
    ledgers: LedgerSettings = field(default_factory=LedgerSettings)

    def holds_outcomes(self, path: str) -> bool:
        """Whether a file is one of the two ledgers, or an archive of one."""
        return path in LEDGERS or any(
            entry.archives(path) and any(map(entry.covers, LEDGERS)) for entry in self.ledgers.named
        )
