"""The `skills` section of the policy."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from gatebook.formats.sections import Section, higher, later_in, setting, unchanged

Profile = Literal["agentskills", "sep2640"]


@dataclass(frozen=True)
class SkillWeights(Section):
    contract: Decimal = setting(
        Decimal("0.30"), "The weight of a test that exercises the logic.", unchanged, ge=0, le=1
    )
    coverage: Decimal = setting(
        Decimal("0.30"), "The weight of the share of behaviours tested.", unchanged, ge=0, le=1
    )
    offline: Decimal = setting(Decimal("0.15"), "The weight of using no network.", unchanged, ge=0, le=1)
    stdlib_only: Decimal = setting(
        Decimal("0.15"), "The weight of needing no other package.", unchanged, ge=0, le=1
    )
    deterministic: Decimal = setting(
        Decimal("0.10"), "The weight of using no clock or chance.", unchanged, ge=0, le=1
    )

    def __post_init__(self) -> None:
        if (total := sum(vars(self).values())) != 1:
            raise ValueError(f"the five weights add up to {total}, not to 1")


@dataclass(frozen=True)
class SkillsSettings(Section):
    profile: Profile = setting(
        "agentskills",
        "`agentskills` blocks only what breaks the Agent Skills format. `sep2640` also requires a trigger "
        "clause, a licence, standards, working file references, a package that MCP can deliver and the "
        "label `accept`.",
        later_in(("agentskills", "sep2640")),
    )
    accept: Decimal = setting(
        Decimal("0.85"), "The lowest quality score labelled `accept`.", higher, ge=0, le=1
    )
    rework: Decimal = setting(
        Decimal("0.60"), "The lowest quality score labelled `rework`.", higher, ge=0, le=1
    )
    weights: SkillWeights = setting(
        SkillWeights(), "The weights of the five criteria; they add up to 1.", unchanged
    )

    def __post_init__(self) -> None:
        if self.rework > self.accept:
            raise ValueError(f"`rework` ({self.rework}) must not be above `accept` ({self.accept})")
