"""From skill folders to results."""

from collections.abc import Iterator, Sequence

from gatebook.gates.base import Job
from gatebook.gates.skills import conformance, discovery
from gatebook.gates.skills.catalog import Catalog
from gatebook.gates.skills.conformance.standards import cited
from gatebook.gates.skills.settings import SkillsSettings
from gatebook.gates.skills.skill import Skill
from gatebook.git.tree import Kind
from gatebook.model import Result, Severity


def judge(job: Job[SkillsSettings], folders: Sequence[str]) -> Iterator[Result]:
    tree = job.change.head
    catalog = Catalog(tree, job.is_excluded)
    found = {folder: path for folder in folders if (path := discovery.skill_file(tree, folder))}
    packages = {folder: tree.files(folder) for folder in found}
    files = sorted({path for package in packages.values() for path in package})
    sizes = dict(zip(files, tree.sizes(files), strict=True))
    for done, (folder, path) in enumerate(found.items(), 1):
        yield _result(job, Skill(catalog, folder, path, {file: sizes[file] for file in packages[folder]}))
        job.progress("Checking skills", done, len(found))


def _result(job: Job[SkillsSettings], skill: Skill) -> Result:
    findings = job.graded(conformance.check(skill, job.settings.profile))
    label = "reject" if any(finding.severity is Severity.ERROR for finding in findings) else "accept"
    return Result("skills", skill.folder, findings, label, {"score": None}, _inputs(skill))


def _inputs(skill: Skill) -> tuple[str, ...]:
    read = [skill.path, *skill.scripts]
    if cited(skill) and skill.catalog.standards is not None:
        read.append(discovery.STANDARDS_MAP)
    tree = skill.tree
    targets = [tree.resolve(path) for path in read if tree.kind(path) is Kind.SYMLINK]
    return tuple(sorted({*read, *(path for path in targets if path and tree.kind(path) is Kind.FILE)}))
