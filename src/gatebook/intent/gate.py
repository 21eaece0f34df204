"""Whether a spec folder is gated, and its result."""

from collections.abc import Iterator
from functools import cached_property

from gatebook.engine.gate import Job
from gatebook.git import paths
from gatebook.intent import folders, material, offline, rules
from gatebook.intent.cards import reading, writing
from gatebook.intent.cards.accounting import Account
from gatebook.intent.departures import Departures
from gatebook.intent.folders import SpecFolder
from gatebook.intent.reading.spec import Spec
from gatebook.intent.settings import RISK_LEVELS, IntentSettings
from gatebook.model import Finding, Result

_AT_REST = ("draft", "closed", "compacted")


class Review:
    def __init__(self, job: Job[IntentSettings]) -> None:
        self.job = job
        self.base, self.head = job.change.base, job.change.head
        self.departures = Departures(job)

    @cached_property
    def moves(self) -> dict[str, str]:
        """Head's folder to base's, for each spec file that moved."""
        renames = self.job.change.renames(self.base).items()
        return {paths.parent(new): paths.parent(old) for new, old in renames if folders.is_spec_file(old)}

    def of(self, subject: str) -> Result | None:
        folder = folders.look(self.head, subject)
        is_searched = folders.is_searched(self.head, self.job.settings.spec_dir, subject)
        if folder.spec and folder.has_evals and not is_searched:
            findings = [self.departures.ungated(folder.spec, folder.spec)]
        elif folder.has_evals and folder.is_spec:
            return self.scored(folder)
        else:
            findings = [*unfinished(folder), *self.without_evals(folder)]
        if not findings:
            return None
        graded = self.job.graded(findings)
        inputs = (folder.spec,) if folder.spec else ()
        return Result("intent", subject, graded, writing.label(graded) if inputs else None, inputs=inputs)

    def without_evals(self, folder: SpecFolder) -> Iterator[Finding]:
        before = folders.look(self.base, folder.path)
        if not folder.spec:
            if before.spec and before.has_evals and (finding := self.departures.of(before)):
                yield finding
            return
        if not before.spec and folder.path in self.moves:
            before = folders.look(self.base, self.moves[folder.path])
        if before.has_evals:
            yield rules.EVALS_DELETED.finding(folder.spec, 1, "the spec's evals were deleted")
        elif self.job.settings.enabled:
            yield from self.demanded(folder.spec, before.spec)

    def demanded(self, path: str, path_before: str | None) -> Iterator[Finding]:
        now = material.read_spec(self.head, path)
        before = material.read_spec(self.base, path_before) if path_before else None
        if isinstance(now, Finding):
            yield now
            return
        # Base's risk level counts too, or a change could excuse itself by lowering it.
        risks = {each.word("risk_level") or "medium" for each in (now, before) if isinstance(each, Spec)}
        exempt = set(RISK_LEVELS) - set(self.job.settings.risk_levels)
        if now.word("status") in _AT_REST or risks <= exempt:
            return
        yield from material.header_faults(now)
        # The spec had no evals in base either, but changing it is what calls for them.
        is_same = isinstance(before, Spec) and (before.text, before.header) == (now.text, now.header)
        message = "the spec has no evals, and is neither a draft nor closed"
        yield rules.EVALS_REQUIRED.finding(path, 1, message, key="" if is_same else "changed")

    def scored(self, folder: SpecFolder) -> Result:
        job = self.job
        judged = offline.judge(job, folder)
        account = Account(job, judged)
        findings = (*job.graded(unfinished(folder)), *account.findings())
        card = writing.build(judged, judged.score, findings, job.settings, job.change.time)
        if account.card and account.override:
            card["override"] = account.card.data["override"]
        metrics = writing.metrics(judged.score) | {
            "ac_count": len(judged.material.spec.criteria),
            "eval_count": len(folder.evals),
            "model_overall": float(account.card.overall)
            if account.has_fresh_model_card and account.card
            else None,
        }
        committed = account.path if reading.exists(self.head, account.path) else None
        inputs = filter(None, (folder.spec, *folder.evals, *folder.markers, committed, *judged.system.inputs))
        documents = {reading.FILE_NAME: card}
        return Result(
            "intent", folder.path, findings, writing.label(findings), metrics, tuple(inputs), documents
        )


def unfinished(folder: SpecFolder) -> Iterator[Finding]:
    for path in folder.markers:
        yield rules.UNFINISHED.finding(path, None, "the marker of unfinished eval writing is in git")
