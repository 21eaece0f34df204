"""From skill folders to results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from gatebook.engine.gate import Job
from gatebook.git.tree import Kind
from gatebook.model import Result, Severity
from gatebook.parallel import map_in_processes
from gatebook.skills import conformance, discovery, links
from gatebook.skills.catalog import Catalog
from gatebook.skills.conformance.standards import cited
from gatebook.skills.proof import Proof, Prover
from gatebook.skills.quality import findings
from gatebook.skills.quality.analysis import Analysis, analyse
from gatebook.skills.quality.score import NO_METRICS, metrics, score
from gatebook.skills.settings import SkillsSettings
from gatebook.skills.skill import Skill


def judge(job: Job[SkillsSettings], folders: Sequence[str]) -> Iterator[Result]:
    unchecked = {folder: finding for folder in folders if (finding := links.unchecked(job.change, folder))}
    for folder, finding in unchecked.items():
        yield Result("skills", folder, (finding,), inputs=(finding.path,))
    read = _read(job, folders)
    trials = [analysis.trial for _, analysis in read if analysis.tests]
    prover: Prover | None = job.tool
    proofs: Mapping[str, Proof] = prover(job.change.head, trials) if prover and trials else {}
    for result, analysis in read:
        # A skill with no tests has had all of them run.
        proof = proofs.get(analysis.folder, Proof((), frozenset())) if prover else None
        yield _with_quality(job, result, analysis, proof)


def _read(job: Job[SkillsSettings], folders: Sequence[str]) -> list[tuple[Result, Analysis]]:
    tree = job.change.head
    catalog = Catalog(tree, job.is_excluded)
    real = {place: folder for place in folders if (folder := tree.resolve(place))}
    found = {place: path for place in real if (path := discovery.skill_file(tree, real[place], place))}
    packages = {place: tree.files(real[place]) for place in found}
    files = sorted({path for package in packages.values() for path in package})
    sizes = dict(zip(files, tree.sizes(files), strict=True))

    def read(place: str) -> tuple[Result, Analysis]:
        package = {file: sizes[file] for file in packages[place]}
        skill = Skill(catalog, real[place], found[place], package, place)
        return _conformance(job, skill), analyse(skill)

    return map_in_processes(
        read, list(found), on_progress=lambda done: job.progress("Checking skills", done, len(found))
    )


def _conformance(job: Job[SkillsSettings], skill: Skill) -> Result:
    found = job.graded(conformance.check(skill, job.settings.profile))
    label = "reject" if any(finding.severity is Severity.ERROR for finding in found) else "accept"
    return Result("skills", skill.place, found, label, NO_METRICS, _inputs(skill))


def _with_quality(
    job: Job[SkillsSettings], result: Result, analysis: Analysis, proof: Proof | None
) -> Result:
    found = [*findings.broken(analysis, proof), *findings.not_analysed(analysis)]
    if analysis.has_logic:
        earned = score(analysis, proof, job.settings)
        found = [
            *findings.verdict(analysis, earned, job.settings),
            *found,
            *findings.details(analysis, earned),
        ]
        label = earned.label if result.label == "accept" else result.label
        result = replace(result, label=label, metrics=metrics(analysis, earned, proof is not None))
    graded = job.graded(conformance.under_profile(found, job.settings.profile))
    return replace(result, findings=result.findings + graded)


def _inputs(skill: Skill) -> tuple[str, ...]:
    read = [skill.path, *skill.scripts]
    if cited(skill) and skill.catalog.standards is not None:
        read.append(discovery.STANDARDS_MAP)
    tree = skill.tree
    targets = [tree.resolve(path) for path in read if tree.kind(path) is Kind.SYMLINK]
    return tuple(sorted({*read, *(path for path in targets if path and tree.kind(path) is Kind.FILE)}))
