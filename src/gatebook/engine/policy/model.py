"""The format of `.gatebook.yml`, and the policy that a tree amounts to."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from gatebook.gates.intent.settings import IntentSettings
from gatebook.gates.judges.settings import JudgesSettings
from gatebook.gates.ledger.settings import LedgerEntry
from gatebook.gates.outcomes.settings import OutcomesSettings
from gatebook.gates.predictions.settings import PredictionsSettings
from gatebook.gates.settings import Section, described, later_in, setting
from gatebook.gates.skills.settings import SkillsSettings
from gatebook.git import patterns
from gatebook.model import Severity

POLICY_FILES = (".gatebook.yml", ".gatebook.yaml")
Level = Literal["off", "note", "warning", "approve", "error"]


@dataclass(frozen=True)
class Overrides(Section):
    approval: Literal["none", "required"] = setting(
        "required",
        "Whether a pull request's findings at the level `approve` need someone else's approval.",
        later_in(("none", "required")),
    )


@dataclass(frozen=True)
class Settings(Section):
    """gatebook's policy. Every key is optional."""

    ledgers: tuple[LedgerEntry, ...] = described(
        "Append-only JSONL files, beside the default ones.", default=()
    )
    skills: SkillsSettings = field(default_factory=SkillsSettings)
    intent: IntentSettings = field(default_factory=IntentSettings)
    outcomes: OutcomesSettings = field(default_factory=OutcomesSettings)
    predictions: PredictionsSettings = field(default_factory=PredictionsSettings)
    judges: JudgesSettings = field(default_factory=JudgesSettings)
    overrides: Overrides = field(default_factory=Overrides)
    rules: dict[str, Level] = field(default_factory=dict, metadata={"description": "Severities, by rule id."})
    exclude: tuple[str, ...] = described("Subjects to leave out, in the style of .gitignore.", default=())


@dataclass(frozen=True)
class Policy:
    settings: Settings = field(default_factory=Settings)
    # The schemas that the settings name, and the files that those refer to.
    schemas: Mapping[str, object] = field(default_factory=dict)
    # The policy file, where there is one.
    path: str | None = None

    @property
    def levels(self) -> dict[str, Severity | None]:
        return {
            rule: None if level == "off" else Severity(level) for rule, level in self.settings.rules.items()
        }

    def excludes(self, path: str) -> bool:
        """Whether a file or folder is left out. As in .gitignore, the last pattern that matches decides."""
        for pattern in map(patterns.tidy, reversed(self.settings.exclude)):
            wanted = [pattern.removeprefix("!")]
            if patterns.matches(wanted, path) or patterns.matches(wanted, f"{path}/"):
                return not pattern.startswith("!")
        return False

    @property
    def digest(self) -> str:
        """Names the effective settings, whatever the layout and comments of their files.

        Defaults are left out, so that a release which adds a setting still verifies older evidence.
        """
        canonical = json.dumps(
            [_unlike(asdict(Settings()), asdict(self.settings)), self.schemas], sort_keys=True, default=float
        )
        return "sha256:" + hashlib.sha256(canonical.encode()).hexdigest()


def _unlike(defaults: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _unlike(defaults.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in values.items()
        if value != defaults.get(key)
    }
