"""The judges gate's verdict on each judge, and on a registry that cannot be read."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from gatebook import digests
from gatebook.engine.gate import Job
from gatebook.formats.errors import Unreadable
from gatebook.git.tree import Kind, Tree
from gatebook.judges import (
    claims,
    deliverables,
    discovery,
    registry,
    report_findings,
    row_findings,
    rubric,
    rules,
    tables,
    target,
    wiring,
)
from gatebook.judges.assessment import Assessment, command, of_entry
from gatebook.judges.layout import AGENTS, REGISTRY, Layout
from gatebook.judges.parity import dataset_files
from gatebook.judges.registry import Entry
from gatebook.judges.settings import JudgesSettings
from gatebook.model import Finding, Result


def check(job: Job[JudgesSettings], subjects: Sequence[str]) -> Iterator[Result]:
    tree = job.change.head
    entries: dict[str, Entry] | None = None
    try:
        entries = registry.read(tree)
    except Unreadable as error:
        if not job.is_excluded(REGISTRY):
            yield _of_broken_registry(tree, error)
    names = {subject.removeprefix(f"{AGENTS}/") for subject in subjects if subject != REGISTRY}
    if REGISTRY in job.change.named:
        names.update(name for name in entries or () if not job.is_excluded(Layout(name).folder))
    for done, name in enumerate(sorted(names), 1):
        if _has_judge(tree, Layout(name), (entries or {}).get(name)):
            yield _of_judge(job, Layout(name), entries)
        job.progress("Assessing judges", done, len(names))


def _has_judge(tree: Tree, layout: Layout, entry: Entry | None) -> bool:
    """The registry also lists agents that a program scores, and claims no trust for them."""
    if discovery.is_judge(tree, layout):
        return True
    return entry is not None and not (entry.fault == registry.NO_TRUST and tree.resolve(layout.config))


def _of_broken_registry(tree: Tree, error: Unreadable) -> Result:
    file = tree.resolve(REGISTRY) or REGISTRY
    # An edit that leaves it unreadable may hold any claim, so it is never old debt.
    key = digests.of(tree.blob_id(file)) if tree.kind(file) is Kind.FILE else ""
    message = f"no claim of trust can be checked: {error.message}"
    finding = rules.INVALID_REGISTRY.finding(REGISTRY, error.line, message, hint=error.hint, key=key)
    return Result("judges", REGISTRY, (finding,), inputs=_present(tree, [REGISTRY]))


def _of_judge(job: Job[JudgesSettings], layout: Layout, entries: dict[str, Entry] | None) -> Result:
    tree, bounds, ledgers, entry = (
        job.change.head,
        job.settings,
        job.ledgers.named,
        (entries or {}).get(layout.name),
    )
    assessment = of_entry(tree, layout, entry, bounds, ledgers)
    found = list(claims.findings(assessment))
    if layout.name in discovery.names(tree):
        found += _of_files(tree, assessment, bounds)
    else:
        found.append(deliverables.no_folder(layout, entry.line if entry else None))
    if entries is not None and entry is None:
        message, hint = f"{REGISTRY} has no entry for this judge", f"Run {command('register', layout)}."
        found.append(rules.UNREGISTERED.finding(layout.folder, None, message, hint=hint))
    read = [REGISTRY, *tree.files(layout.folder), *assessment.evidence.files, *dataset_files(tree, layout)]
    return Result(
        "judges",
        layout.folder,
        tuple(found),
        label=assessment.level,
        metrics={"claimed": assessment.claimed, **asdict(assessment.stats)},
        inputs=_present(tree, read),
        tables=tuple(tables.of(assessment)),
    )


def _of_files(tree: Tree, assessment: Assessment, bounds: JudgesSettings) -> Iterator[Finding]:
    layout = assessment.layout
    texts, lacking = deliverables.read(tree, layout)
    yield from lacking
    if layout.config in texts:
        yield from wiring.findings(texts[layout.config], layout, texts.get(layout.rubric, ""))
    yield from assessment.parity
    yield from target.findings(tree, layout)
    if layout.rubric in texts:
        yield from rubric.findings(texts[layout.rubric], layout.rubric)
    yield from row_findings.of(assessment.evidence, layout)
    yield from assessment.sign_off.findings
    if layout.report in texts:
        yield from report_findings.findings(texts[layout.report], assessment, bounds)


def _present(tree: Tree, paths: Sequence[str]) -> tuple[str, ...]:
    files = filter(None, map(tree.resolve, paths))
    return tuple(sorted({file for file in files if tree.kind(file) is Kind.FILE}))
