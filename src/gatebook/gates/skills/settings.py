"""The `skills` section of the policy."""

from dataclasses import dataclass
from typing import Literal

from gatebook.gates.settings import Section, later_in, setting

Profile = Literal["agentskills", "sep2640"]


@dataclass(frozen=True)
class SkillsSettings(Section):
    profile: Profile = setting(
        "agentskills",
        "`agentskills` blocks only what breaks the Agent Skills format. `sep2640` also requires a trigger "
        "clause, a licence, standards, working file references and a package that MCP can deliver.",
        later_in(("agentskills", "sep2640")),
    )
