"""Skills to test with, and the gate run on them without the engine."""

from gatebook.engine.gate import Job
from gatebook.git import changes
from gatebook.skills import GATE
from gatebook.skills.settings import SkillsSettings
from tests.support.repo import Folder

PATH = "skills/refund/SKILL.md"
DESCRIPTION = "Issues refunds. Use when a customer asks for money back."


def skill(body="", extra="", **fields):
    """Return a skill with no finding in either profile. A field set to None is left out."""
    fields = {"name": "refund", "description": DESCRIPTION, "license": "MIT", "standards": "[pci]"} | fields
    lines = "".join(f"{key}: {value}\n" for key, value in fields.items() if value is not None)
    return f"---\n{lines}{extra}---\n{body}"


def results(root, files, profile="agentskills", **options):
    Folder(root).write(files if isinstance(files, dict) else {PATH: files})
    job = Job(changes.folder(root), SkillsSettings(profile), **options)
    return {result.subject: result for result in GATE.check(job, list(GATE.subjects(job)))}


def findings(root, files, **options):
    return [finding for result in results(root, files, **options).values() for finding in result.findings]


def brief(found):
    return [(finding.rule.removeprefix("skills/"), finding.line) for finding in found]
