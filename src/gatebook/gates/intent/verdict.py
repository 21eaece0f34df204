"""Whether a spec folder is gated, and its result."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from gatebook.gates.base import Job
from gatebook.gates.intent import folders, rules, scorecard
from gatebook.gates.intent.folders import SpecFolder
from gatebook.gates.intent.reading import evals, spec
from gatebook.gates.intent.reading.evals import Eval
from gatebook.gates.intent.reading.spec import Spec
from gatebook.gates.intent.scoring import score
from gatebook.gates.intent.scoring.analysis import analyse
from gatebook.gates.intent.scoring.flags import Dimension
from gatebook.gates.intent.settings import RISK_LEVELS, IntentSettings
from gatebook.git import paths
from gatebook.git.tree import Tree
from gatebook.model import Finding, Metric, Result
from gatebook.readers.errors import Unreadable

_AT_REST = ("draft", "closed", "compacted")


class Review:
    def __init__(self, job: Job[IntentSettings]) -> None:
        self.job = job
        self.base, self.head = job.change.base, job.change.head

    @cached_property
    def moves(self) -> dict[str, str]:
        """Head's folder to base's, for each spec file that moved."""
        renames = self.job.change.renames(self.base).items()
        return {paths.parent(new): paths.parent(old) for new, old in renames if folders.is_spec_file(old)}

    def of(self, subject: str) -> Result | None:
        folder = folders.look(self.head, subject)
        if folder.has_evals and folder.is_spec:
            return self.scored(folder)
        findings = [*_unfinished(folder), *self.without_evals(folder)]
        if not findings:
            return None
        graded = self.job.graded(findings)
        inputs = (folder.spec,) if folder.spec else ()
        return Result("intent", subject, graded, scorecard.label(graded) if inputs else None, inputs=inputs)

    def without_evals(self, folder: SpecFolder) -> Iterator[Finding]:
        before = folders.look(self.base, folder.path)
        if not folder.spec:
            if before.spec and before.has_evals and folder.path not in self.moves.values():
                yield rules.SPEC_RETIRED.finding(before.spec, None, "the spec was deleted with its evals")
            return
        if not before.spec and folder.path in self.moves:
            before = folders.look(self.base, self.moves[folder.path])
        if before.has_evals:
            yield rules.EVALS_DELETED.finding(folder.spec, 1, "the spec's evals were deleted")
        elif self.job.settings.enabled:
            yield from self.demanded(folder.spec, before.spec)

    def demanded(self, path: str, path_before: str | None) -> Iterator[Finding]:
        now = _read_spec(self.head, path)
        before = _read_spec(self.base, path_before) if path_before else None
        if isinstance(now, Finding):
            yield now
            return
        # Base's risk level counts too, or a change could excuse itself by lowering it.
        risks = {each.word("risk_level") or "medium" for each in (now, before) if isinstance(each, Spec)}
        exempt = set(RISK_LEVELS) - set(self.job.settings.risk_levels)
        if now.word("status") in _AT_REST or risks <= exempt:
            return
        yield from _header_fault(now)
        # The spec had no evals in base either, but changing it is what calls for them.
        is_same = isinstance(before, Spec) and (before.text, before.header) == (now.text, now.header)
        message = "the spec has no evals, and is neither a draft nor closed"
        yield rules.EVALS_REQUIRED.finding(path, 1, message, key="" if is_same else "changed")

    def scored(self, folder: SpecFolder) -> Result:
        job, settings = self.job, self.job.settings
        read, unreadable = [], []
        for path in folder.evals:
            try:
                read.append(evals.read(path, self.head.text(path)))
            except Unreadable as error:
                unreadable.append(_unreadable(path, error))
        found = _read_spec(self.head, folder.spec) if folder.spec else _no_spec(folder)
        findings = list(_unfinished(folder))
        is_read = isinstance(found, Spec)
        each = found if isinstance(found, Spec) else Spec(folder.spec or paths.join(folder.path, "spec.md"))
        analysis = analyse(each, read, unreadable)
        # A rule that is switched off costs no points: every point lost has a finding.
        flags = [flag for flag in analysis.flags if job.graded([flag.finding])]
        if isinstance(found, Finding):
            findings += [found, *(f.finding for f in flags if f.finding.rule != rules.NO_CRITERIA.id)]
        else:
            findings += [*_header_fault(each), *(flag.finding for flag in flags)]
        findings = [_tied_to(read, finding) for finding in findings] if not each.criteria else findings
        total = score.tally(flags, analysis.units, settings.weights)
        shortfalls = score.shortfalls(total, settings, each.path) if is_read and each.criteria else ()
        graded = job.graded([*_in_order(findings), *shortfalls])
        card = scorecard.build(
            each, read, replace(analysis, flags=flags), total, graded, settings, job.change.time
        )
        metrics: dict[str, Metric] = {"overall": float(total.overall)}
        metrics |= {dimension.value: total.dimensions.get(dimension) for dimension in Dimension}
        metrics |= {"ac_count": len(each.criteria), "eval_count": len(folder.evals)}
        inputs = tuple(filter(None, (folder.spec, *folder.evals, *folder.markers)))
        documents = {scorecard.FILE_NAME: card}
        return Result("intent", folder.path, graded, scorecard.label(graded), metrics, inputs, documents)


def _read_spec(tree: Tree, path: str) -> Spec | Finding:
    try:
        return spec.read(path, tree.text(path))
    except Unreadable as error:
        return _unreadable(path, error)


def _unreadable(path: str, error: Unreadable) -> Finding:
    return rules.UNREADABLE.finding(path, error.line, error.message, hint=error.hint, key=paths.name(path))


def _tied_to(read: Sequence[Eval], finding: Finding) -> Finding:
    """Where nothing can be scored, that is old debt only for as long as the evals stay the same."""
    if finding.rule not in (rules.NO_CRITERIA.id, rules.UNREADABLE.id):
        return finding
    return replace(finding, key=f"{finding.key} {scorecard.digest(Spec(''), read)}")


def _header_fault(each: Spec) -> Iterator[Finding]:
    if each.header_fault:
        yield replace(_unreadable(each.path, each.header_fault), key="frontmatter")


def _no_spec(folder: SpecFolder) -> Finding:
    hint = "Restore `spec.md` beside `evals/`. To retire the feature, delete its evals too."
    return rules.NO_CRITERIA.finding(folder.evals[0], 1, "the evals have no spec", hint=hint, key="no spec")


def _unfinished(folder: SpecFolder) -> Iterator[Finding]:
    for path in folder.markers:
        yield rules.UNFINISHED.finding(path, None, "the marker of unfinished eval writing is in git")


def _in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (len(f.path), f.path, f.line or 0, f.rule, f.key))
